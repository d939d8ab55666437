//go:build race

package kernels_test

import (
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/kernels"
)

// Each case runs in a process of its own, beside a write to src[40] or dst[1].
func TestRaceDetectorSeesAssembly(t *testing.T) {
	dst, src, keys, bitmap := make([]float64, 64), make([]float64, 64), make([]int32, 64), make([]byte, 8)
	singles := make([]float32, 64)
	sum, stats := kernels.SumAs[float64, float64](), kernels.MeanVar[float64]()
	everyOther := func(first int) dtype.View[float64] {
		return dtype.NewView(src, first, 1, dtype.Vector(32, 1, 2, dtype.Elem()))
	}
	writeSrc, writeDst := func() { src[40] = 1 }, func() { dst[1] = 1 }
	// The detector remembers only four accesses to a word, so a write to one of its bytes could go unseen.
	writeBitmap := func() { copy(bitmap, "all of 8") }
	cases := map[string]struct {
		call, beside func()
		races        bool
	}{
		"Reduce":     {func() { kernels.Reduce(dst, src, src, sum.Op()) }, writeSrc, true},
		"sum":        {func() { kernels.Aggregate(src, sum) }, writeSrc, true},
		"conversion": {func() { kernels.Aggregate(src, kernels.SumAs[float32, float64]()) }, writeSrc, true},
		"widening":   {func() { kernels.Aggregate(singles, kernels.SumAs[float64, float32]()) }, func() { singles[40] = 1 }, true},
		"few rows":   {func() { kernels.TotalColumns(dst[:16], dtype.Slice(src), sum.Op()) }, writeSrc, true},
		"TotalView":  {func() { kernels.TotalView(everyOther(0), sum.Op()) }, writeSrc, true},
		"ReduceView": {func() { kernels.ReduceView(everyOther(1), everyOther(1), everyOther(0), sum.Op()) }, writeSrc, true},
		"SkipNaN":    {func() { kernels.Aggregate(src, sum, kernels.SkipNaN()) }, writeSrc, true},
		"Count":      {func() { kernels.Aggregate(src, kernels.Count[float64](), kernels.SkipNaN()) }, writeSrc, true},
		"MinMax":     {func() { kernels.Aggregate(src, kernels.MinMax[float64]()) }, writeSrc, true},
		"MeanVar":    {func() { kernels.Aggregate(src, stats) }, writeSrc, true},
		"bitmap":     {func() { kernels.Aggregate(src, sum, kernels.Valid(bitmap, 0)) }, writeBitmap, true},
		"stride":     {func() { kernels.AggregateView(everyOther(0), sum) }, writeSrc, true},
		"gaps":       {func() { kernels.AggregateView(everyOther(1), sum) }, writeSrc, false},
		"rows":       {func() { kernels.AggregateAxis(dst[:2], dtype.Slice(src), []int{2, 32}, 1, sum) }, writeDst, true},
		"columns":    {func() { kernels.AggregateAxis(dst[:32], dtype.Slice(src), []int{2, 32}, 0, sum) }, writeSrc, true},
		"keys":       {func() { kernels.AggregateByKey(dst, keys, dtype.Slice(src), sum) }, func() { keys[40] = 1 }, true},
		"groups":     {func() { kernels.AggregateByKey(dst[1:], keys, dtype.Slice(src), sum) }, writeDst, true},
		"Scan src":   {func() { kernels.Scan(dst, src, sum.Op()) }, writeSrc, true},
		"Scan dst":   {func() { kernels.Scan(dst, src, sum.Op()) }, writeDst, true},
	}
	if c, isChild := cases[os.Getenv("TEST_RACE_CHILD")]; isChild {
		var both sync.WaitGroup
		both.Go(c.call)
		both.Go(c.beside)
		both.Wait()
		return
	}
	for name, c := range cases {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "TEST_RACE_CHILD="+name, "GORACE=atexit_sleep_ms=0")
		out, err := child.CombinedOutput()
		if strings.Contains(string(out), "DATA RACE") != c.races || (err != nil) != c.races {
			t.Errorf("%s: want a race: %v; got %v:\n%s", name, c.races, err, out)
		}
	}
}

//go:build race

package kernels_test

import (
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/allfold/allfold/kernels"
)

func TestRaceDetectorSeesAssembly(t *testing.T) {
	if os.Getenv("TEST_RACE_CHILD") != "" {
		dst, src := make([]float64, 64), make([]float64, 64)
		var both sync.WaitGroup
		both.Go(func() { kernels.Reduce(dst, src, src, kernels.Sum[float64]()) })
		both.Go(func() { src[40] = 1 })
		both.Wait()
		return
	}
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "TEST_RACE_CHILD=1")
	if out, _ := child.CombinedOutput(); !strings.Contains(string(out), "DATA RACE") {
		t.Errorf("no race reported:\n%s", out)
	}
}

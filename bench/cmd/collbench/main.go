// Command collbench times a collective over a range of sizes.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"slices"
	"strconv"
	"strings"

	"github.com/allfold/allfold/bench/internal/layouts"
	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/kernels"
)

func main() {
	ranks := flag.Int("n", 2, "goroutine ranks")
	collective := flag.String("collective", "allreduce", "allreduce, or local for kernels.Reduce")
	opName := flag.String("op", "sum", "sum or max")
	sizes := flag.String("sizes", "16,1024,32768", "bytes of input on a rank")
	layout := flag.String("layout", "contiguous", "how the elements lie in memory")
	flag.Parse()
	op := map[string]kernels.Op[float64]{"sum": kernels.Sum[float64](), "max": kernels.Max[float64]()}[*opName]
	err := coll.Run(context.Background(), *ranks, func(ctx context.Context, c *coll.Comm) error {
		for size := range strings.SplitSeq(*sizes, ",") {
			bytes, err := strconv.ParseUint(size, 10, 40)
			if err != nil {
				return err
			}
			dst, src := make([]float64, bytes/8), make([]float64, bytes/8)
			for i := range src {
				dst[i], src[i] = 1, float64((i+c.Rank())%7)
			}
			call := func() error { return coll.Allreduce(ctx, c, dst, src, op) }
			if *collective == "local" {
				call = func() error { return kernels.Reduce(dst, src, dst, op) }
			}
			if *layout != "contiguous" {
				l := layouts.ByName[*layout](len(src))
				view := func() dtype.View[float64] { return dtype.NewView(slices.Repeat([]float64{1}, l.Extent()), 0, 1, l) }
				from := view()
				plan, packed := coll.PlanAllreduce(c, view(), from, op), dtype.Slice(dst[:l.Size()])
				call = func() error { return plan.Run(ctx) }
				if *collective == "pack" {
					call = func() error { return dtype.Copy(packed, from) }
				}
			}
			ns, err := medianCall(ctx, c, call)
			if err != nil {
				return err
			}
			if c.Rank() == 0 {
				fmt.Printf("%d %.2f\n", bytes, ns)
			}
		}
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
}

// Command collbench times a collective or a pattern of messages over a range of
// sizes, in the manner of the OSU micro-benchmarks, and checks its result.
//
// It runs on goroutines, or as processes under any launcher:
//
//	collbench -collective alltoall -sizes 1K,1M
//	allfoldrun -n 4 collbench -type float16 -layout stride2 -format benchstat
//
// Built with the tag mpi, it joins through coll/mpi, under that MPI's launcher.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/allfold/allfold/bench/internal/bytesize"
	"github.com/allfold/allfold/bench/internal/layouts"
	"github.com/allfold/allfold/bench/internal/start"
	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/kernels"
)

// options is the command line.
type options struct {
	collective, elem, op, layout, algorithm, format string
	sizes                                           []int
	ranks, offset                                   int
	inPlace, rewrite, sync                          bool
}

func choice(into *string, name, standard, usage string, known ...string) {
	*into = standard
	flag.Func(name, fmt.Sprintf("%s: %s (default %s)", usage, strings.Join(known, ", "), standard), func(s string) error {
		if *into = strings.ToLower(strings.TrimSpace(s)); !slices.Contains(known, *into) {
			return fmt.Errorf("want one of %s", strings.Join(known, ", "))
		}
		return nil
	})
}

func parseOptions() (o options) {
	choice(&o.collective, "collective", "allreduce", "what to time; pingpong is a round trip, stream is 32 sends and a reply, split is an Allreduce on a new communicator, inter- is between the even and the odd ranks, ghosts- is PlanHalo on a cube, local is kernels.Reduce and pack is dtype.Copy", collectives...)
	choice(&o.elem, "type", "float64", "the element type; those that start with op- have one generated op each", slices.Sorted(maps.Keys(benches))...)
	choice(&o.op, "op", "sum", "the op", "sum", "prod", "max", "min")
	choice(&o.layout, "layout", "contiguous", "how the elements lie in memory", append(slices.Sorted(maps.Keys(layouts.ByName)), "tensors")...)
	choice(&o.format, "format", "table", "the output", "table", "benchstat")
	flag.StringVar(&o.algorithm, "algorithm", "", "force an algorithm")
	flag.IntVar(&o.ranks, "n", 2, "goroutine ranks, without a launcher")
	flag.IntVar(&o.offset, "offset", 0, "start the buffers so many elements into their allocations")
	flag.BoolVar(&o.inPlace, "inplace", false, "run allreduce, scan or alltoall in place")
	flag.BoolVar(&o.rewrite, "rewrite", false, "write the input before every call, and count that time")
	flag.BoolVar(&o.sync, "sync", false, "time single calls, each after a barrier, so that none overlap")
	o.sizes, _ = bytesize.ParseList("16,128,1K,8K,64K,512K,4M,32M")
	flag.Func("sizes", "`bytes` in a rank's larger buffer, such as 16,32K,1M (default 16 B to 32 MiB)", func(s string) (err error) {
		o.sizes, err = bytesize.ParseList(s)
		return err
	})
	switch flag.Parse(); {
	case flag.NArg() > 0:
		log.Fatalf("unexpected argument %q", flag.Arg(0))
	case o.offset < 0 || o.offset > 1<<20:
		log.Fatalf("-offset is %d; want 0 to %d", o.offset, 1<<20)
	case o.inPlace && !slices.Contains([]string{"allreduce", "scan", "alltoall"}, o.collective):
		log.Fatalf("-inplace does not apply to %s", o.collective)
	case o.rewrite && strings.HasPrefix(o.collective, "ghosts-"):
		log.Fatalf("-rewrite does not apply to %s", o.collective)
	case o.layout != "contiguous" && slices.Contains([]string{"pingpong", "stream", "split", "allreduce-fresh", "ghosts-first", "ghosts-last"}, o.collective):
		log.Fatalf("-layout does not apply to %s", o.collective)
	case o.algorithm != "" && slices.Contains([]string{"pingpong", "stream", "halo", "ghosts-first", "ghosts-last"}, o.collective):
		log.Fatalf("-algorithm does not apply to %s", o.collective)
	}
	return o
}

func main() {
	log.SetFlags(0)
	o := parseOptions()
	start.Ranks(o.ranks, o.sweep)
}

func (o options) sweep(ctx context.Context, c *coll.Comm, _ int) error {
	speaks := c.Rank() == 0
	if speaks && o.format == "table" {
		fmt.Printf("# %s of %s, %s, on %d ranks with %s kernels\n%12s %12s %9s  %s\n", o.collective, o.elem, o.layout, c.Size(), kernels.ISA(), "bytes", "µs", "GB/s", "algorithm")
	}
	for i, bytes := range o.sizes {
		if speaks {
			fmt.Fprintf(os.Stderr, "[%d/%d]\r", i+1, len(o.sizes))
		}
		m, err := benches[o.elem](ctx, c, o, bytes)
		switch {
		case err != nil:
			return err
		case !speaks:
		case o.format == "table":
			fmt.Printf("%12d %12.3f %9.2f  %s\n", m.bytes, m.ns/1000, float64(m.bytes)/m.ns, m.algorithm)
		default:
			fmt.Printf("BenchmarkCollective/of=%s/type=%s/layout=%s/bytes=%d 1 %.2f ns/op\n", o.collective, o.elem, o.layout, bytes, m.ns)
		}
	}
	return nil
}

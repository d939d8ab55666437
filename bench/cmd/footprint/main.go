//go:build linux

// Command footprint shows the memory that an Allreduce needs beyond its buffers, and
// the CPU that a waiting rank uses. Under a launcher it reports the worst rank. Without
// one it runs on two goroutines, which share a heap, and reports their mean.
//
//	allfoldrun -n 3 footprint -nodes 0,0,1 -size 256M
package main

import (
	"flag"
	"fmt"
	"log"
	"strconv"
	"strings"

	"github.com/allfold/allfold/bench/internal/bytesize"
	"github.com/allfold/allfold/bench/internal/start"
)

// options is the command line.
type options struct {
	bytes int
	nodes []int
}

func parseNodes(list string) (nodes []int, err error) {
	for word := range strings.SplitSeq(list, ",") {
		node, err := strconv.Atoi(strings.TrimSpace(word))
		if err != nil || node < 0 {
			return nil, fmt.Errorf("%q is not a node's number", word)
		}
		nodes = append(nodes, node)
	}
	return nodes, nil
}

func main() {
	log.SetFlags(0)
	o := options{bytes: 1 << 30}
	flag.Func("size", "`bytes` in each of a rank's two buffers (default 1G)", func(s string) (err error) {
		o.bytes, err = bytesize.Parse(s)
		return err
	})
	flag.Func("nodes", "each rank's node, as a `list` such as 0,0,1; it needs a launcher (default: the real hosts)", func(s string) (err error) {
		o.nodes, err = parseNodes(s)
		return err
	})
	switch flag.Parse(); {
	case flag.NArg() > 0:
		log.Fatalf("unexpected argument %q", flag.Arg(0))
	case o.nodes == nil:
		start.Ranks(2, o.measure)
	default:
		start.OnNodes(o.nodes, o.measure)
	}
}

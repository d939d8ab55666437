// Command compare times allfold beside MPI libraries, in interleaved rounds, and
// prints the medians as Markdown. Run it in the bench directory, on an idle machine.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

func main() {
	log.SetFlags(0)
	var mpis []string
	flag.Func("mpi", "a library to compare with, as `MPICC,MPIEXEC`; repeat it for several", func(s string) error {
		mpis = append(mpis, s)
		return nil
	})
	rounds := flag.Int("rounds", 9, "runs of each program")
	only := flag.String("rows", "", "a `regexp` for the rows to run")
	chartDir := flag.String("charts", ".", "the `directory` for the SVG charts")
	flag.Parse()
	if err := compare(mpis, *rounds, *only, *chartDir); err != nil {
		log.Fatal(err)
	}
}

func compare(mpis []string, rounds int, only, chartDir string) error {
	wanted, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	if len(mpis) == 0 || rounds < 1 {
		return errors.New("want at least one -mpi and one round")
	}
	dir, err := os.MkdirTemp("", "allfold-compare")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if _, err := output(nil, "go", "build", "-o", dir, "./cmd/collbench", "github.com/allfold/allfold/coll/cmd/allfoldrun"); err != nil {
		return err
	}
	peers := make([]peer, len(mpis))
	for i, commands := range mpis {
		if peers[i], err = newPeer(commands, dir); err != nil {
			return err
		}
	}
	var results []result
	for _, r := range rows {
		if !wanted.MatchString(r.id) {
			continue
		}
		res := result{row: r, series: []series{{name: "allfold", command: func(r row) []string { return r.command(dir) }}}}
		for _, p := range peers {
			// MPICH spins without yielding, and takes milliseconds a call when ranks outnumber CPUs.
			if p.openMPI || r.ranks <= runtime.NumCPU() {
				res.series = append(res.series, series{name: p.name, command: p.command})
			}
		}
		if len(res.series) == 1 {
			continue
		}
		if err := res.measure(rounds); err != nil {
			return err
		}
		res.printTimes()
		results = append(results, res)
	}
	printSummary(results)
	return drawCharts(chartDir, results)
}

// A series is one program's times for a row.
type series struct {
	name    string
	command func(row) []string
	samples map[int][]float64 // nanoseconds in each round, by size
}

// A result has allfold's series first.
type result struct {
	row
	series []series
}

func (r result) measure(rounds int) error {
	for round := range rounds {
		log.Printf("%s: round %d of %d", r.id, round+1, rounds)
		// Few sizes at a time keep the times that are compared close together.
		part := r.row
		for part.sizes = range slices.Chunk(r.sizes, 2) {
			for i := range r.series {
				if err := r.series[i].sample(part); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (s *series) sample(r row) error {
	text, err := output(nil, s.command(r)...)
	if err != nil {
		return err
	}
	if s.samples == nil {
		s.samples = map[int][]float64{}
	}
	found := 0
	for line := range strings.Lines(text) {
		var size int
		var ns float64
		_, tail, _ := strings.Cut(line, "/bytes=")
		if _, err := fmt.Sscanf(tail, "%d 1 %f ns/op", &size, &ns); err == nil {
			s.samples[size] = append(s.samples[size], ns)
			found++
		}
	}
	if found != len(r.sizes) {
		return fmt.Errorf("%s printed %d times for %d sizes:\n%s", s.name, found, len(r.sizes), text)
	}
	return nil
}

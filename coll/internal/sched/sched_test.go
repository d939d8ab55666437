package sched

import (
	"fmt"
	"testing"

	"github.com/allfold/allfold/coll/internal/call"
)

// A setup is one call, on a group and perhaps a second. The root is in the first.
type setup struct {
	sizes           [2]int
	root            int
	nodeOf          func(rank int) int
	inPlace, serial bool
	long            bool
}

func (s setup) params(side, rank int, nodes *Nodes) Params {
	p := Params{Rank: rank, Size: s.sizes[side], Remote: s.sizes[1-side], Root: s.root, Nodes: nodes, InPlace: s.inPlace, Serial: s.serial, Long: s.long}
	if p.Remote > 0 && side == 0 {
		if p.Root = Bystander; rank == s.root {
			p.Root = IsRoot
		}
	}
	return p
}

func (s setup) check(a *Algorithm) error {
	labels := make([]int, s.sizes[0])
	for rank := range labels {
		labels[rank] = s.nodeOf(rank)
	}
	nodes, width := NewNodes(labels), max(s.sizes[0], s.sizes[1])
	facts := &Facts{Params: s.params(0, 0, nodes), Commutative: true, EqualCounts: true}
	if a.Unmet(facts) != "" {
		return nil
	}
	var machines []*machine
	for side, size := range s.sizes {
		for rank := range size {
			m := &machine{local: side * s.sizes[0], remote: (1 - side) * s.sizes[0]}
			p := s.params(side, rank, nodes)
			if !a.Collective.Rooted() {
				p.Root = 0
			}
			m.Build(a, p)
			for area, blocks := range [Areas]int{width, width, m.Temps[TempA], m.Temps[TempB]} {
				m.memory[area] = make([]term, blocks)
			}
			for block := range width {
				m.memory[Src][block] = input(len(machines), block)
			}
			if s.inPlace {
				m.memory[Dst] = m.memory[Src]
			}
			machines = append(machines, m)
		}
	}
	if err := simulate(machines); err != nil {
		return err
	}
	facts.Commutative = false
	return s.verify(a.Collective, machines, a.Unmet(facts) == "")
}

// verify compares each Dst with the definition of the collective.
func (s setup) verify(c call.Collective, machines []*machine, ordered bool) (err error) {
	for me, m := range machines {
		first, count := m.local, m.Size // whose inputs this rank gets
		if m.Remote > 0 {
			first, count = m.remote, m.Remote
		}
		all := input(first, 0)
		if c == call.Scan {
			count = m.Rank + 1
		} else if c == call.Exscan {
			count = m.Rank
		}
		for rank := first + 1; rank < first+count && c.Reduces(); rank++ {
			all = combine(all, input(rank, 0))
		}
		expect := func(at int, want term, block int) {
			got := m.memory[Dst][at]
			if int(got.block) != block || got.count != want.count || got.sum != want.sum || ordered && !got.ordered || s.serial && !got.serial ||
				c == call.Allreduce && got != machines[m.local].memory[Dst][at] {
				err = fmt.Errorf("rank %d has %+v in block %d; want block %d of %+v", me, got, at, block, want)
			}
		}
		receives := m.Remote == 0 || m.local > 0
		switch {
		case c == call.Allreduce, c == call.Reduce && me == s.root, c == call.Scan, c == call.Exscan && me > 0:
			for block := range m.Blocks {
				expect(block, all, block)
			}
		case c == call.ReduceScatter:
			expect(m.Rank, all, m.Rank)
		case c == call.Bcast && receives && me != s.root:
			for block := range m.Blocks {
				expect(block, input(s.root, 0), block)
			}
		case (c == call.Scatter || c == call.Scatterv) && receives:
			expect(0, input(s.root, 0), m.Rank)
		case (c == call.Gather || c == call.Gatherv) && me == s.root, c == call.Allgather, c == call.Allgatherv:
			for i := range count {
				expect(i, input(first+i, 0), 0)
			}
		case c == call.Alltoall, c == call.Alltoallv:
			for i := range count {
				expect(i, input(first+i, 0), m.Rank)
			}
		}
	}
	return err
}

func setups(a *Algorithm) (all []setup) {
	var sizes [][2]int
	for p := 1; p <= 33; p++ {
		for remote := range 8 {
			if a.Inter == (remote > 0) && (!a.Inter || p < 8) {
				sizes = append(sizes, [2]int{p, remote})
			}
		}
	}
	switch {
	case testing.Short():
	case a.Inter:
		sizes = append(sizes, [2]int{424, 600})
	default:
		sizes = append(sizes, [2]int{250}, [2]int{1024})
	}
	sharesLayout := a.Collective.Reduces() || a.Collective == call.Alltoall || a.Collective == call.Alltoallv
	for _, size := range sizes {
		roots, variants := 1, 8
		if a.Collective.Rooted() {
			roots = size[0]
		}
		if size[0] > 100 {
			roots, variants = 1, 1
		}
		for root := range roots {
			for v := range variants {
				all = append(all, setup{
					sizes: size, root: (root + size[0]*2/3) % size[0], long: v&1 == 0, serial: v == 7, inPlace: v&2 != 0 && sharesLayout && !a.Inter,
					nodeOf: []func(int) int{func(r int) int { return r / 5 }, func(r int) int { return r % 3 }}[v/4],
				})
			}
		}
	}
	return all
}

// Every send has its receive, nothing deadlocks although sends wait, and each
// result has each contribution once, in rank order where that is promised.
func TestSchedulesSymbolically(t *testing.T) {
	for i := range table {
		a := &table[i]
		t.Run(fmt.Sprint(a.Collective, "/", a.Name), func(t *testing.T) {
			for _, s := range setups(a) {
				if err := s.check(a); err != nil {
					t.Fatalf("%+v: %v", s, err)
				}
			}
		})
	}
}

package sched

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/allfold/allfold/coll/internal/call"
)

// A setup is one call, on a group and perhaps a second. The root is in the first.
type setup struct {
	sizes                  [2]int
	root, bytes, placement int
	inPlace, serial        bool
	commutative            bool
	wide, average          bool
	shared                 uint // by node, modulo 8
}

var placements = []func(rank int) int{
	func(r int) int { return r / 5 },
	func(r int) int { return r % 3 },
	func(r int) int { return bits.Len(uint(r)) },
	func(r int) int { return r * r % 7 },
	func(r int) int { return r / 2 },
	func(r int) int { return r },
	func(int) int { return 0 },
}

func (s setup) facts(a *Algorithm, side, rank int, nodes [2]*Nodes) *Facts {
	p := Params{
		Rank: rank, Size: s.sizes[side], Remote: s.sizes[1-side], Root: s.root, Nodes: nodes[side], InPlace: s.inPlace, Serial: s.serial,
		Commutative: s.commutative, Average: s.average, Shared: s.shared>>(nodes[side].Of[rank]%8)&1 != 0,
	}
	switch {
	case !a.Collective.Rooted():
		p.Root = 0
	case p.Remote > 0 && side == 0 && rank == s.root:
		p.Root = IsRoot
	case p.Remote > 0 && side == 0:
		p.Root = Bystander
	}
	return &Facts{Params: p, Bytes: s.bytes, Wide: s.wide, EqualCounts: true, LongReduceScatter: 512 << 10, Consecutive: nodes[0].Consecutive && nodes[1].Consecutive}
}

func (s setup) check(a *Algorithm) error {
	var nodes [2]*Nodes
	for side, size := range s.sizes {
		labels := make([]int, size)
		for rank := range labels {
			labels[rank] = placements[s.placement](rank)
		}
		nodes[side] = NewNodes(labels)
	}
	if a.Unmet(s.facts(a, 0, 0, nodes)) != "" {
		return nil
	}
	var machines []*machine
	width := max(s.sizes[0], s.sizes[1])
	for side, size := range s.sizes {
		for rank := range size {
			m := &machine{local: side * s.sizes[0], remote: (1 - side) * s.sizes[0]}
			m.Build(a, a.Choice(s.facts(a, side, rank, nodes)).Params)
			if err := m.cutsLike(machines); err != nil {
				return err
			}
			for area, blocks := range m.Temps {
				m.memory[area] = make([]term, blocks)
			}
			m.memory[Src], m.memory[Dst] = make([]term, max(width, m.Blocks)), make([]term, max(width, m.Blocks))
			for block := range m.memory[Src] {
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
	return s.verify(a.Collective, machines, !s.commutative)
}

// cutsLike checks that m bounds its temporaries, and segments its data as the last machine of its group does.
func (m *machine) cutsLike(earlier []*machine) error {
	if slices.Max(m.Temps[:]) > m.Held {
		return fmt.Errorf("rank %d holds %v blocks, and declares %d", m.Rank, m.Temps, m.Held)
	}
	for _, bytes := range []int{1 << 16, 1 << 20, 1 << 30} {
		if m.Rank == 0 || m.Root < 0 {
			break
		}
		if last := earlier[len(earlier)-1]; last.Blocks != m.Blocks || last.Segment(bytes, 1<<18) != m.Segment(bytes, 1<<18) {
			return fmt.Errorf("ranks %d and %d cut different segments", last.Rank, m.Rank)
		}
	}
	return nil
}

// mostRoundings returns how often a Wide sum may be rounded.
func (m *machine) mostRoundings() int8 {
	if m.Precision == Accumulating && m.Nodes.Most > 1 && len(m.Nodes.Leaders) > 1 {
		return 2
	}
	return 1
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
			got, divisor := m.memory[Dst][at], float32(1)
			if s.average {
				divisor = float32(count)
			}
			if got.divisor != divisor || s.wide && got.roundings > m.mostRoundings() || int(got.block) != block || got.count != want.count || got.sum != want.sum || ordered && !got.ordered || s.serial && !got.serial ||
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
			if a.Inter == (remote > 0) && (!a.Inter || p < 8) && (!testing.Short() || p+remote < 10 || p == 17) {
				sizes = append(sizes, [2]int{p, remote})
			}
		}
	}
	switch {
	case testing.Short():
	case a.Inter:
		sizes = append(sizes, [2]int{424, 600})
	case os.Getenv("CI") == "":
		sizes = append(sizes, [2]int{250})
	default:
		sizes = append(sizes, [2]int{250}, [2]int{1024})
	}
	sharesLayout := a.Collective.Reduces() || a.Collective == call.Alltoall || a.Collective == call.Alltoallv
	random := rand.New(rand.NewPCG(1, 2))
	oneIn := func(n int) bool { return random.IntN(n) == 0 }
	for _, size := range sizes {
		count := 8
		switch {
		case size[0] > 100:
			count = 1
		case a.Name == NodeAware && !a.Inter:
			count = 60
		case a.Collective.Rooted():
			count = max(count, 2*size[0])
		}
		for i := range count {
			s := setup{
				sizes: size, root: (i + size[0]*2/3) % size[0], bytes: 1 << (13 + random.IntN(14)), placement: random.IntN(len(placements)), shared: uint(random.Uint32()),
				serial: i%8 == 7 && a.needs&regrouping == 0, inPlace: oneIn(2) && sharesLayout && !a.Inter, commutative: a.needs&commutativeOp != 0 || oneIn(2),
			}
			if a.Collective.Reduces() && s.commutative {
				s.wide, s.average = !s.serial && oneIn(2), oneIn(2)
			}
			all = append(all, s)
		}
	}
	return all
}

// Every send has its receive, nothing deadlocks although sends wait, an op sees only ranks'
// data, and each result has each contribution once, in rank order where that is promised.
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

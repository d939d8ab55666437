package sched

import (
	"fmt"
	"slices"

	"github.com/allfold/allfold/coll/internal/call"
)

// A term stands for a block's data: which block of whose inputs, and how they were combined.
type term struct {
	block, count int32
	first, last  int32  // the ranks of its outermost operands
	sum          uint64 // of a random weight for each operand
	grouping     uint64 // equal only for terms that give the same bits
	ordered      bool   // the operands are consecutive ranks, ascending
	serial       bool   // and grouped from the left
	divisor      float32
	roundings    int8 // the most that an operand has been through, if the elements are halves
	unrounded    bool // a half cannot hold it
}

func input(rank, block int) term {
	weight := call.Mix(call.Mix(1, uint64(rank)), 2)
	return term{int32(block), 1, int32(rank), int32(rank), weight, weight, true, true, 1, 0, false}
}

// A violation is what the checker panics with, deep in a step.
type violation struct{ error }

func combine(l, r term) term {
	if l.count == 0 || r.count == 0 || l.block != r.block || l.divisor != r.divisor {
		panic(violation{fmt.Errorf("the op gets %+v and %+v: memory that no rank wrote, or operands that do not belong together", l, r)})
	}
	ordered := l.ordered && r.ordered && l.last+1 == r.first
	return term{l.block, l.count + r.count, l.first, r.last, l.sum + r.sum, call.Mix(call.Mix(l.grouping, 3), r.grouping), ordered, ordered && l.serial && r.count == 1,
		l.divisor, max(l.roundings, r.roundings), true}
}

func (t term) dividedBy(divisor float32) term {
	t.divisor, t.unrounded = t.divisor*divisor, true
	return t
}

// write stores a term as block i of s.
func (m *machine) write(s Span, i int, t term) {
	if t.unrounded && !m.Wide[s.Area] {
		t.roundings, t.unrounded = t.roundings+1, false
	}
	m.cells(s)[i] = t
}

// runPhase has all machines of a node, which are at one, take it together.
func runPhase(node []*machine) error {
	phase := func(m *machine) *Phase { return &m.Phases[m.Steps[m.pc].Peer] }
	first := phase(node[0])
	results := make([][]term, len(node))
	for local, m := range node {
		p := phase(m)
		if p.Collective != first.Collective || p.Root != first.Root || p.Yields != first.Yields || p.Divisor != first.Divisor ||
			!slices.EqualFunc(p.Parts, first.Parts, func(a, b Span) bool { return a.Count == b.Count && (a.Count == 0 || a.First == b.First) }) {
			return fmt.Errorf("local ranks 0 and %d are in different phases: %+v and %+v", local, first, p)
		}
		if p.Collective != call.ReduceScatterv {
			results[local] = slices.Clone(m.cells(p.Parts[local]))
			continue
		}
		results[local] = slices.Clone(node[0].cells(first.Parts[local]))
		for i := range results[local] {
			sum := &results[local][i]
			for _, other := range node[1:] {
				*sum = combine(*sum, other.cells(phase(other).Parts[local])[i])
			}
			if p.Divisor != 0 {
				*sum = sum.dividedBy(p.Divisor)
			}
		}
	}
	for local, m := range node {
		p := phase(m)
		for from, result := range results {
			into := p.Parts[from]
			if p.Collective == call.ReduceScatterv {
				into = p.Into
			}
			if (p.Collective == call.ReduceScatterv) != (from == local) || p.Collective == call.Gatherv && local != p.Root {
				continue
			}
			if into.Count > 0 && into.Area == Src || m.conflict(Step{Dst: into}) {
				return fmt.Errorf("local rank %d: phase %+v writes Src, or races with a transfer", local, p)
			}
			for i, t := range result {
				m.write(into, i, t)
			}
		}
	}
	return nil
}

// A machine runs one rank's schedule on terms.
type machine struct {
	Builder
	local, remote int // the indices of the two groups' first machines
	memory        [Areas][]term
	pc            int
	inPhase       bool
	open          []Step // sends and receives that have not met their partner
	round         []Step // all since the last Wait
}

func offset(s Span) int32 { return s.Slot + s.First - s.Base }

func (m *machine) cells(s Span) []term {
	if s.Count == 0 {
		return nil
	}
	return m.memory[s.Area][offset(s):][:s.Count]
}

func (m *machine) peer(s Step) int {
	if int(s.Peer) < m.Size {
		return m.local + int(s.Peer)
	}
	return m.remote + int(s.Peer) - m.Size
}

func (m *machine) overlap(a, b Span) bool {
	oneArea := a.Area == b.Area || m.InPlace && a.Area <= Dst && b.Area <= Dst
	return oneArea && a.Count > 0 && b.Count > 0 && offset(a) < offset(b)+b.Count && offset(b) < offset(a)+a.Count
}

// conflict reports whether s touches memory that a transfer of this round may be using.
func (m *machine) conflict(s Step) bool {
	return len(m.round) < 40 && slices.ContainsFunc(m.round, func(t Step) bool {
		return m.overlap(s.Dst, t.Dst) || m.overlap(s.Dst, t.Left) || m.overlap(s.Left, t.Dst) || m.overlap(s.Right, t.Dst)
	})
}

// simulate runs all machines to their end. A send completes only when it meets its receive.
func simulate(machines []*machine) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = cause.(violation)
		}
	}()
	ready := make([]int, len(machines))
	for i := range ready {
		ready[i] = i
	}
	for ; len(ready) > 0; ready = ready[1:] {
		me := ready[0]
		for m := machines[me]; !m.inPhase && m.pc < len(m.Steps) && (m.Steps[m.pc].Kind != Wait || len(m.open) == 0); m.pc++ {
			s := m.Steps[m.pc]
			if s.Dst.Count > 0 && s.Dst.Area == Src || m.conflict(s) {
				return fmt.Errorf("rank %d: step %+v writes Src, or races with a transfer", me, s)
			}
			switch s.Kind {
			case Wait:
				m.round = m.round[:0]
			case Copy:
				for i, t := range slices.Clone(m.cells(s.Left)) {
					m.write(s.Dst, i, t)
				}
			case Reduce:
				for i := range m.cells(s.Dst) {
					m.write(s.Dst, i, combine(m.cells(s.Left)[i], m.cells(s.Right)[i]))
				}
			case Divide:
				for i, t := range m.cells(s.Dst) {
					m.write(s.Dst, i, t.dividedBy(s.Divisor))
				}
			case OnNode:
				woken, err := m.enterPhase(machines)
				ready = append(ready, woken...)
				if err != nil {
					return err
				}
				m.pc-- // it is still at the phase, or else past it already
			default:
				if m.Precision == Accumulating && (m.Wide[s.Dst.Area] || m.Wide[s.Left.Area]) {
					return fmt.Errorf("rank %d: step %+v sends float32", me, s)
				}
				m.round = append(m.round, s)
				other := machines[m.peer(s)]
				i := slices.IndexFunc(other.open, func(t Step) bool { return t.Kind != s.Kind && other.peer(t) == me })
				if i < 0 {
					m.open = append(m.open, s)
					continue
				}
				to, from := m.cells(s.Dst), other.cells(other.open[i].Left)
				if s.Kind == Send {
					to, from = other.cells(other.open[i].Dst), m.cells(s.Left)
				}
				if err := transfer(to, from, m.Vector && m.Remote > 0); err != nil {
					return fmt.Errorf("rank %d: step %+v: %w", me, s, err)
				}
				other.open, ready = slices.Delete(other.open, i, i+1), append(ready, m.peer(s))
			}
		}
	}
	for rank, m := range machines {
		if m.pc < len(m.Steps) || len(m.open) > 0 {
			return fmt.Errorf("rank %d is stuck at %+v", rank, m.open)
		}
	}
	return nil
}

// enterPhase runs a phase if m is the last of its node to come, and then returns the node's machines.
func (m *machine) enterPhase(machines []*machine) (woken []int, err error) {
	var node []*machine
	m.inPhase = true
	for _, rank := range m.node().ranks {
		woken, node = append(woken, m.local+rank), append(node, machines[m.local+rank])
		if !machines[m.local+rank].inPhase {
			return nil, nil
		}
	}
	err = runPhase(node)
	for _, other := range node {
		other.inPhase, other.pc = false, other.pc+1
	}
	return woken, err
}

// transfer moves terms. Between two groups, a whole vector may arrive in other parts than it left.
func transfer(to, from []term, mayRecut bool) error {
	if len(to) == len(from) {
		copy(to, from)
		return nil
	}
	for i, t := range from {
		t.block -= int32(i)
		if !mayRecut || t != from[0] {
			return fmt.Errorf("%d blocks sent, %d expected", len(from), len(to))
		}
	}
	for i := range to {
		to[i], to[i].block = from[0], int32(i)
	}
	return nil
}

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
}

func input(rank, block int) term {
	weight := call.Mix(call.Mix(1, uint64(rank)), 2)
	return term{int32(block), 1, int32(rank), int32(rank), weight, weight, true, true}
}

func combine(l, r term) term {
	if l.count == 0 || r.count == 0 || l.block != r.block {
		return term{}
	}
	ordered := l.ordered && r.ordered && l.last+1 == r.first
	return term{l.block, l.count + r.count, l.first, r.last, l.sum + r.sum, call.Mix(call.Mix(l.grouping, 3), r.grouping), ordered, ordered && l.serial && r.count == 1}
}

// A machine runs one rank's schedule on terms.
type machine struct {
	Builder
	local, remote int // the indices of the two groups' first machines
	memory        [Areas][]term
	pc            int
	open          []Step // sends and receives that have not met their partner
	round         []Step // all since the last Wait
}

func (m *machine) cells(s Span) []term { return m.memory[s.Area][s.First-s.Base:][:s.Count] }

func (m *machine) peer(s Step) int {
	if int(s.Peer) < m.Size {
		return m.local + int(s.Peer)
	}
	return m.remote + int(s.Peer) - m.Size
}

func (m *machine) overlap(a, b Span) bool {
	oneArea := a.Area == b.Area || m.InPlace && a.Area <= Dst && b.Area <= Dst
	return oneArea && a.First-a.Base < b.First-b.Base+b.Count && b.First-b.Base < a.First-a.Base+a.Count
}

// conflict reports whether s touches memory that a transfer of this round may be using.
func (m *machine) conflict(s Step) bool {
	return len(m.round) < 40 && slices.ContainsFunc(m.round, func(t Step) bool {
		return m.overlap(s.Dst, t.Dst) || m.overlap(s.Dst, t.Left) || m.overlap(s.Left, t.Dst) || m.overlap(s.Right, t.Dst)
	})
}

// simulate runs all machines to their end. A send completes only when it meets its receive.
func simulate(machines []*machine) error {
	ready := make([]int, len(machines))
	for i := range ready {
		ready[i] = i
	}
	for ; len(ready) > 0; ready = ready[1:] {
		me := ready[0]
		for m := machines[me]; m.pc < len(m.Steps) && (m.Steps[m.pc].Kind != Wait || len(m.open) == 0); m.pc++ {
			s := m.Steps[m.pc]
			if s.Dst.Count > 0 && s.Dst.Area == Src || m.conflict(s) {
				return fmt.Errorf("rank %d: step %+v writes Src, or races with a transfer", me, s)
			}
			switch s.Kind {
			case Wait:
				m.round = m.round[:0]
			case Copy:
				copy(m.cells(s.Dst), m.cells(s.Left))
			case Reduce:
				for i := range m.cells(s.Dst) {
					m.cells(s.Dst)[i] = combine(m.cells(s.Left)[i], m.cells(s.Right)[i])
				}
			default:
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

// transfer moves terms. Between two groups, a whole vector may arrive in other parts than it left.
func transfer(to, from []term, mayRecut bool) error {
	if len(to) == len(from) {
		copy(to, from)
		return nil
	}
	for i, t := range from {
		if t.block -= int32(i); !mayRecut || t != from[0] {
			return fmt.Errorf("%d blocks sent, %d expected", len(from), len(to))
		}
	}
	for i := range to {
		to[i], to[i].block = from[0], int32(i)
	}
	return nil
}

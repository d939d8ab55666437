package main

import (
	"slices"

	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/sched"
)

// An action is a step without its addresses, so that thousands of schedules fit in memory.
type action struct {
	peer   int16 // of a phase: the blocks of its longest part
	blocks uint16
	kind   sched.Kind
	flags  uint8
}

const (
	waits   = 1 << iota // for its lane's transfers, afterwards
	reduces             // a phase
	yields              // a phase
)

// A program is the schedules of all ranks, and how they are segmented.
type program struct {
	actions    [][]action
	passes     int
	blockBytes float64 // in one pass
	scattered  bool    // each block is a message of its own
}

// compile returns nil if some rank alone would take longer than limit.
func compile(a *sched.Algorithm, f sched.Facts, limit float64) *program {
	var b sched.Builder
	p := new(program)
	for f.Rank = range f.Size {
		if b.Build(a, a.Choice(&f).Params); f.Rank == 0 {
			p.segment(&b.Schedule, &f)
		}
		actions := actionsOf(&b.Schedule)
		if p.actions = append(p.actions, actions); p.leastTime(actions) > limit {
			return nil
		}
	}
	return p
}

func (p *program) segment(s *sched.Schedule, f *sched.Facts) {
	blocks := f.Size
	if s.Vector {
		blocks = s.Blocks
	}
	block := max(1, f.Bytes/blocks)
	p.passes = (block-1)/max(1, s.Segment(block, segmentBytes)) + 1
	p.blockBytes, p.scattered = float64(f.Bytes)/float64(blocks*p.passes), !s.Vector && p.passes > 1
}

// leastTime is a bound from below: a rank's core has to post every message.
func (p *program) leastTime(actions []action) (time float64) {
	for _, a := range actions {
		if a.kind == sched.Send {
			time += messageOverhead * float64(p.passes)
		}
	}
	return time
}

func actionsOf(s *sched.Schedule) (actions []action) {
	for _, step := range s.Steps {
		a := action{peer: int16(step.Peer), blocks: uint16(max(step.Dst.Count, step.Left.Count)), kind: step.Kind}
		switch step.Kind {
		case sched.Wait:
			actions[len(actions)-1].flags |= waits
			continue
		case sched.OnNode:
			a = phaseAction(&s.Phases[step.Peer])
		}
		actions = append(actions, a)
	}
	return slices.Clone(actions)
}

func phaseAction(p *sched.Phase) action {
	a := action{kind: sched.OnNode}
	for _, part := range p.Parts {
		a.peer, a.blocks = max(a.peer, int16(part.Count)), a.blocks+uint16(part.Count)
	}
	if p.Collective == call.ReduceScatterv {
		a.flags |= reduces
	}
	if p.Yields {
		a.flags |= yields
	}
	return a
}

package executor

import (
	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/node"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/coll/internal/sched"
)

// A phase is a sched.Phase of one pass, as a job for package node.
type phase struct {
	job     *call.Job
	plan    node.Plan
	running bool
	block   int32 // of each part, if they are scattered
}

func (p *phase) end() {
	p.running = false
	p.job.Release()
}

// runPhase returns nil once the phase has ended.
func (x *Executor) runPhase(l *lane, s *sched.Phase, effort progress.Effort) error {
	if x.turn != l.index {
		return errNotYet
	}
	calls := int32(1)
	for i := 0; i < len(s.Parts) && x.scattered; i++ {
		calls = max(calls, s.Parts[i].Count)
	}
	for p := &x.phase; p.block < calls; p.block++ {
		if !p.running {
			x.beginPhase(l, s)
			p.plan = x.Node.PlanPhase(p.job)
		}
		if err := x.Node.Advance(p.job, &p.plan, effort); err != nil {
			return err
		}
		p.end()
	}
	x.phase.block = 0
	if s.Yields {
		x.yieldTurn()
	}
	return nil
}

// beginPhase gives the phase the call's hash, so the node's ranks compare their calls as usual.
func (x *Executor) beginPhase(l *lane, s *sched.Phase) {
	p := &x.phase
	me := x.route.Nodes.Local[x.route.Rank]
	resolve := func(span sched.Span) buffer.Buffer {
		if x.scattered {
			span = nth(span, p.block)
		}
		return l.resolve(span)
	}
	p.running = true
	if p.job == nil {
		p.job = new(call.Job)
	}
	job := p.job
	all := call.Range{Size: len(s.Parts)}
	dsts, srcs := job.Dsts[:0], job.Srcs[:0]
	*job = call.Job{
		Signature: call.Signature{Collective: s.Collective, Len: call.Varies, Root: s.Root, Counts: x.job.Counts, Wide: x.job.Wide},
		Digest:    x.job.Digest, Seq: x.job.Seq, Element: x.job.Element, Reducer: x.job.Reducer,
		Local: all, Peers: all, Float: x.job.Float, Divisor: s.Divisor, Dsts: dsts, Srcs: srcs,
	}
	if x.wide[sched.WideSrc] {
		job.Element, job.Reducer = buffer.Single, buffer.SingleSum
		job.Wide = false
	}
	switch {
	case s.Collective == call.ReduceScatterv:
		for _, part := range s.Parts {
			job.Srcs = append(job.Srcs, resolve(part))
		}
		job.Dst = resolve(s.Into)
		job.InPlace = job.Dst == job.Srcs[me]
	case s.Collective == call.Gatherv && me != s.Root:
		job.Src = resolve(s.Parts[me])
	default:
		for _, part := range s.Parts {
			job.Dsts = append(job.Dsts, resolve(part))
		}
		job.Src = job.Dsts[me]
		job.InPlace = true
	}
}

package executor

import (
	"errors"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/match"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/coll/internal/sched"
)

// A lane runs one pass after another.
type lane struct {
	pass
	index int
	next  int // among the schedule's steps
}

var errNotYet = errors.New("the lane waits for another")

func (l *lane) begin(number int) {
	l.next = 0
	l.moveTo(number)
}

// run returns nil once l's pass has ended.
func (x *Executor) run(l *lane, effort progress.Effort) (err error) {
	// In place, a ReduceScatter's dst may be a part of src that an earlier pass has yet to read.
	mayWrite := l.number == x.oldest || !x.job.InPlace || x.job.Collective != call.ReduceScatter
	for steps := x.schedule.Steps; l.next < len(steps); l.next++ {
		switch s := &steps[l.next]; {
		case s.Kind == sched.Wait:
			err = x.batch.Wait(l.index)
		case s.Kind == sched.OnNode:
			err = x.runPhase(l, &x.schedule.Phases[s.Peer], effort)
		case s.Kind == sched.Reduce && effort == progress.Post:
			err = progress.Preempted
		case s.Dst.Area == sched.Dst && !mayWrite:
			err = errNotYet
		case x.scattered:
			err = x.actOnEach(l, s)
		default:
			err = x.act(l, s)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (x *Executor) actOnEach(l *lane, s *sched.Step) error {
	one := *s
	for i := range max(s.Dst.Count, s.Left.Count) {
		one.Dst, one.Left, one.Right = nth(s.Dst, i), nth(s.Left, i), nth(s.Right, i)
		if err := x.act(l, &one); err != nil {
			return err
		}
	}
	return nil
}

// nth returns one block of s, or none.
func nth(s sched.Span, i int32) sched.Span {
	if i >= s.Count {
		return sched.Span{}
	}
	s.First, s.Count = s.First+i, 1
	return s
}

func (x *Executor) act(l *lane, s *sched.Step) error {
	switch job := x.job; {
	case s.Kind == sched.Copy && job.Wide:
		return job.Float.Convert(l.resolve(s.Dst), l.resolve(s.Left))
	case s.Kind == sched.Copy:
		return buffer.Copy(l.resolve(s.Dst), l.resolve(s.Left))
	case s.Kind == sched.Divide:
		return job.Float.Divide(l.resolve(s.Dst), s.Divisor)
	case s.Kind == sched.Reduce && x.wide[s.Dst.Area]:
		return job.Float.Accumulate(l.resolve(s.Dst), l.resolve(s.Left), l.resolve(s.Right))
	case s.Kind == sched.Reduce:
		return job.Element.Reduce(l.resolve(s.Dst), l.resolve(s.Left), l.resolve(s.Right), job.Reducer)
	}
	x.transfer(l, s)
	return nil
}

func (x *Executor) transfer(l *lane, s *sched.Step) {
	job, r := x.job, x.route
	span := s.Left
	if s.Kind == sched.Recv {
		span = s.Dst
	}
	// Only the first pass sends empty messages, so that every length gets compared.
	data := l.resolve(span)
	first := l.number == 0
	if data.Len() == 0 && !first {
		return
	}
	member := job.Local.First + int(s.Peer)
	envelope := match.Envelope{Hash: job.Hash(), Total: x.blockLen(span.Area, int(span.First))}
	switch {
	case r.Members != nil:
		member = r.Members[s.Peer]
	case int(s.Peer) >= r.Size:
		member = job.Peers.First + int(s.Peer) - r.Size
		envelope.Hash = job.RemoteHash()
	}
	if s.Kind == sched.Recv {
		x.batch.Recv(l.index, member, envelope, data)
	} else {
		// A sender that will hear nothing back would never learn of a disagreement.
		mayHearNothing := job.Collective.OneWay() || r.Remote > 0
		x.batch.Send(l.index, member, envelope, data, first && mayHearNothing)
	}
}

// Package executor runs schedules.
//
// Long data takes several passes through one schedule, each over a segment of
// every block. That bounds the temporaries, keeps a segment in cache from its
// arrival to its reduction, and lets segments follow each other through the ranks.
package executor

import (
	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/match"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/coll/internal/sched"
)

// An Executor runs one communicator's schedules, one at a time.
type Executor struct {
	batch        *progress.Batch
	segmentBytes int
	cache        []*cached // most recently used first

	running *sched.Schedule
	next    int // among its steps
	pass    pass
}

// New returns an executor whose messages are at most about segmentBytes a block.
func New(batch *progress.Batch, segmentBytes int) *Executor {
	return &Executor{batch: batch, segmentBytes: segmentBytes}
}

// A Route is an algorithm with its parameters, and where its peers are among the members.
type Route struct {
	Algorithm *sched.Algorithm
	sched.Params
	FirstLocal, FirstRemote int
}

type cached struct {
	algorithm *sched.Algorithm
	sched.Builder
}

// schedule builds a schedule unless it is among the last few, in the memory of the oldest.
func (x *Executor) schedule(r *Route) *sched.Schedule {
	const kept = 8
	i := 0
	for i < len(x.cache) && (x.cache[i].algorithm != r.Algorithm || x.cache[i].Params != r.Params) {
		i++
	}
	if i == len(x.cache) {
		if i < kept {
			x.cache = append(x.cache, new(cached))
		}
		i = len(x.cache) - 1
		x.cache[i].algorithm = r.Algorithm
		x.cache[i].Build(r.Algorithm, r.Params)
	}
	found := x.cache[i]
	copy(x.cache[1:], x.cache[:i])
	x.cache[0] = found
	return &found.Schedule
}

// Advance begins a job, or goes on with it. It returns a progress.Pause until the
// job has ended. End follows any other error.
func (x *Executor) Advance(job *call.Job, r *Route, effort progress.Effort) error {
	p := &x.pass
	if x.running == nil {
		x.running, x.next = x.schedule(r), 0
		p.begin(job, x.running, r.Rank, x.segmentBytes)
	}
	for steps := x.running.Steps; x.next < len(steps); x.next++ {
		if effort == progress.Post && steps[x.next].Kind == sched.Reduce {
			return progress.Preempted
		}
		if err := x.step(r, &steps[x.next]); err != nil {
			return err
		}
	}
	if x.next = 0; p.next() {
		return progress.Preempted
	}
	x.End()
	return nil
}

// End lets go of the job. The context's Batch must have done so.
func (x *Executor) End() {
	x.running = nil
	x.pass.end()
}

func (x *Executor) step(r *Route, s *sched.Step) error {
	count := max(s.Dst.Count, s.Left.Count)
	switch {
	case s.Kind == sched.Wait:
		return x.batch.Wait(0)
	case count == 1 || !x.pass.scattered:
		return x.act(r, s)
	}
	one := *s
	one.Dst.Count, one.Left.Count, one.Right.Count = 1, 1, 1
	for range count {
		if err := x.act(r, &one); err != nil {
			return err
		}
		one.Dst.First, one.Left.First, one.Right.First = one.Dst.First+1, one.Left.First+1, one.Right.First+1
	}
	return nil
}

func (x *Executor) act(r *Route, s *sched.Step) error {
	p, job := &x.pass, x.pass.job
	switch s.Kind {
	case sched.Copy:
		return buffer.Copy(p.resolve(s.Dst), p.resolve(s.Left))
	case sched.Reduce:
		return job.Element.Reduce(p.resolve(s.Dst), p.resolve(s.Left), p.resolve(s.Right), job.Reducer)
	}
	span := s.Left
	if s.Kind == sched.Recv {
		span = s.Dst
	}
	// Only the first pass sends empty messages, so that every length gets compared.
	data, first := p.resolve(span), p.from == 0
	if data.Len() == 0 && !first {
		return nil
	}
	member, envelope := r.FirstLocal+int(s.Peer), match.Envelope{Tag: match.CollectiveTag, Hash: job.Hash(), Total: p.blockLen(span.Area, int(span.First))}
	if int(s.Peer) >= r.Size {
		member, envelope.Hash = r.FirstRemote+int(s.Peer)-r.Size, job.RemoteHash()
	}
	if s.Kind == sched.Recv {
		x.batch.Recv(0, member, envelope, data)
	} else {
		// A sender that will hear nothing back would never learn of a disagreement.
		x.batch.Send(0, member, envelope, data, first && (job.Collective.OneWay() || r.Remote > 0))
	}
	return nil
}

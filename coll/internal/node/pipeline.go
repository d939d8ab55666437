package node

import (
	"encoding/binary"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/cache"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/meeting"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/coll/internal/sched"
	"github.com/allfold/allfold/coll/internal/threshold"
	"github.com/allfold/allfold/coll/internal/tuner"
)

// A long job is a few meetings, and an algorithm's work around each. A member offers its next step
// before it waits for the last, so the others' delays and the flags' travel hide behind that copy:
//
//	offer(0)  arrive  offer(1)  await  take(0)  arrive  offer(2)  await  take(1)  ...
type algorithm interface {
	// begin returns the number of meetings. For a negotiated job that is how many this member needs.
	begin(p *pipeline) (meetings int)
	// offer does what needs no other member. It is called once more than there are meetings.
	offer(step int) error
	// take follows a meeting.
	take(step int) error
}

// A pipeline runs the algorithm of a long job.
type pipeline struct {
	*Comm
	job       *call.Job
	plan      *Plan
	algorithm algorithm

	first    uint64 // the number of the first meeting
	meetings int
	step     int
	stage    stage

	// rest is a copy within this member that ends the job. An algorithm may do some of it sooner, while it would wait.
	rest     struct{ dst, src buffer.Buffer }
	borrowed *buffer.Scratch // for a result that has to wait until then

	budget int                   // bytes to work on before pausing
	move   func(dst, src []byte) // for store

	tuner tuner.Tuner

	vector        vector // of either kind of shares
	stagedShares  stagedShares
	exposedShares exposedShares
	stagedBlocks  stagedBlocks
	exposedBlocks exposedBlocks
}

// A stage is what a pipeline does next.
type stage uint8

const (
	starting stage = iota
	arriving
	offering
	taking
	finishing
)

func (p *pipeline) begin(job *call.Job, plan *Plan) {
	p.running = true
	p.job, p.plan = job, plan
	p.first, p.step, p.stage = p.sync.Number()+1, 0, starting
	staged, inBlocks := p.segment.staged(), plan.algorithm == sched.Blocks || plan.algorithm == sched.ShortOrBlocks
	// Beyond the caches no core has the lines. Members must agree on that, though only some may be in place.
	if bytes := job.Len * job.Element.Size; plan.algorithm == sched.TunedShares && !cache.Outgrow(2*bytes, p.sync.Members) {
		staged = p.tuner.Begin(bytes)
	}
	switch {
	case p.plan.streams:
		p.move = cache.Stream
	case staged:
		p.move = cache.Fetch
	default:
		p.move = nil
	}
	switch {
	case staged && inBlocks:
		p.algorithm = &p.stagedBlocks
	case staged:
		p.algorithm = &p.stagedShares
	case inBlocks:
		p.algorithm = &p.exposedBlocks
	default:
		p.algorithm = &p.exposedShares
	}
	if staged {
		p.ring.hold()
	}
	p.meetings = p.algorithm.begin(p)
	if p.ring.borrowed != nil { // it goes back only once all are done with it
		p.meetings++
	}
}

func (p *pipeline) advance(job *call.Job, plan *Plan, effort progress.Effort) error {
	if p.job == nil {
		p.begin(job, plan)
	}
	p.budget = threshold.Slice
	endsAtOnce := p.ahead && p.meetings == 1
	onlyPosts := effort == progress.Post && !endsAtOnce
	for p.stage != finishing {
		if err := p.runStage(); err != nil {
			return err
		}
		if p.stage == offering && (p.budget <= 0 || onlyPosts) {
			return progress.Preempted
		}
	}
	for p.rest.dst.Len() > 0 {
		if p.budget <= 0 {
			return progress.Preempted
		}
		if err := p.copyRest(threshold.Slice); err != nil {
			return err
		}
	}
	p.fence()
	p.ring.release()
	p.exposures.withdraw()
	p.tuner.End()
	p.forget()
	return nil
}

// runStage moves on to the next stage, unless it returns an error or a pause.
func (p *pipeline) runStage() (err error) {
	next := p.stage + 1
	switch p.stage {
	case starting:
		err = p.algorithm.offer(0)
	case arriving:
		err = p.arrive()
	case offering:
		err = p.algorithm.offer(p.step + 1)
	case taking:
		err = p.take()
		if err == nil && p.step+1 < p.meetings {
			p.step++
			next = arriving
		}
	}
	if err == nil {
		p.stage = next
	}
	return err
}

// negotiates reports whether the current meeting settles how many there are: the most that any member needs.
func (p *pipeline) negotiates() bool { return p.step == 0 && p.plan.blocks.lengths > 0 }

func (p *pipeline) arrive() error {
	p.exposures.checkUnpinned()
	data, err := p.sync.Open()
	if err != nil {
		return err
	}
	p.fence()
	var c meeting.Combiner
	if p.negotiates() {
		putCount(data, p.meetings)
		c = p
	} else if p.tuner.Tuning() {
		p.tuner.Post(data)
	}
	err = p.sync.Arrive(p.job.Hash(), c)
	p.sync.ClaimNextCell(0)
	return err
}

func (p *pipeline) Combine(into []byte, g meeting.Group) error {
	most := 0
	for sibling := g.First; sibling < g.End; sibling++ {
		most = max(most, countIn(p.sync.Combined(g.Level, sibling)))
	}
	putCount(into, most)
	return nil
}

func (p *pipeline) take() error {
	if p.ahead {
		return nil
	}
	p.exposures.checkUnpinned()
	if err := p.sync.Await(); err != nil {
		return err
	}
	switch {
	case p.tuner.Tuning():
		p.tuner.Hear(p.sync.Posted(0))
	case !p.negotiates():
	case p.sync.Flat():
		for member := range p.sync.Members {
			if member != p.sync.Me {
				p.meetings = max(p.meetings, countIn(p.sync.Posted(member)))
			}
		}
	default:
		p.meetings = countIn(p.sync.Result())
	}
	return p.algorithm.take(p.step)
}

// countBytes is the size of a count in shared memory.
const countBytes = 8

func putCount(memory []byte, n int) { binary.NativeEndian.PutUint64(memory, uint64(n)) }
func countIn(memory []byte) int     { return int(binary.NativeEndian.Uint64(memory)) }

// meeting returns the number of a step's meeting.
func (p *pipeline) meeting(step int) uint64 { return p.first + uint64(step) }

// copyWith copies, and counts that against the budget. move may be nil.
func (p *pipeline) copyWith(move func(dst, src []byte), dst, src buffer.Buffer) error {
	p.budget -= dst.Bytes()
	return buffer.CopyWith(move, dst, src)
}

// store writes results.
func (p *pipeline) store(dst, src buffer.Buffer) error { return p.copyWith(p.move, dst, src) }

// copyRest copies up to so many bytes of the rest.
func (p *pipeline) copyRest(bytes int) error {
	dst, src := p.rest.dst, p.rest.src
	if dst.Len() == 0 {
		return nil
	}
	n := dst.Fitting(bytes)
	p.rest.dst, p.rest.src = dst.Sub(n, dst.Len()-n), src.Sub(n, dst.Len()-n)
	return p.store(dst.Sub(0, n), src.Sub(0, n))
}

// fence comes before another core may read what store has written.
func (p *pipeline) fence() {
	if p.plan.streams {
		cache.Fence()
	}
}

// forget lets go of the user's memory.
func (p *pipeline) forget() {
	p.job, p.plan = nil, nil
	p.rest.dst, p.rest.src, p.vector.dst = buffer.Buffer{}, buffer.Buffer{}, buffer.Buffer{}
	p.borrowed.Return()
	p.borrowed = nil
}

// Package executor runs schedules.
//
// Long data takes several passes through one schedule, each over a segment of
// every block. That bounds the temporaries, and keeps a segment in cache from its
// arrival to its reduction. A few passes are in flight at once, each in a lane of its
// own, so one can be on the network while another is in a phase on the node.
package executor

import (
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/match"
	"github.com/allfold/allfold/coll/internal/node"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/coll/internal/sched"
)

// An Executor runs one communicator's schedules, one at a time.
type Executor struct {
	// Node runs their Phases. It is nil unless this rank shares memory with the rest of its node.
	Node *node.Comm

	batch        *progress.Batch
	segmentBytes int
	cache        []*cached // most recently used first

	// Of the running job:
	route    *Route
	schedule *sched.Schedule // nil if there is none
	segments
	lanes  []*lane // lane i has passes i, i + match.Lanes...; they are kept for the next job
	used   int     // lanes that this job uses
	active int     // lanes that have passes left
	oldest int     // the first pass that has not ended
	turn   int     // the lane that may use Node
	phase  phase
}

// New returns an executor whose messages are at most about segmentBytes a block.
func New(batch *progress.Batch, segmentBytes int) *Executor {
	return &Executor{batch: batch, segmentBytes: segmentBytes}
}

// A Route is an algorithm with its parameters, and where its peers are among the members.
type Route struct {
	Algorithm *sched.Algorithm
	sched.Params
	// Members, unless it is nil, lists those of a subgroup that runs it alone.
	Members []int
}

type cached struct {
	algorithm *sched.Algorithm
	sched.Builder
}

// build returns r's schedule. If that is not cached, it replaces the least recently used one.
func (x *Executor) build(r *Route) *sched.Schedule {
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

func (x *Executor) begin(job *call.Job, r *Route) {
	x.route = r
	x.schedule = x.build(r)
	x.oldest, x.turn = 0, 0
	x.cut(job, x.schedule, r.Rank, x.segmentBytes)
	x.used = min(x.passes, match.Lanes)
	for x.active = 0; x.active < x.used; x.active++ {
		if x.active == len(x.lanes) {
			x.lanes = append(x.lanes, &lane{index: x.active, pass: pass{segments: &x.segments}})
		}
		l := x.lanes[x.active]
		l.borrow(x.schedule)
		l.begin(l.index)
	}
}

// Advance begins a job, or goes on with it. It returns a progress.Pause until the
// job has ended. Abort follows any other error.
func (x *Executor) Advance(job *call.Job, r *Route, effort progress.Effort) error {
	if x.schedule == nil {
		x.begin(job, r)
	}
	if x.active > 1 {
		effort = min(effort, progress.Try) // another lane may be ready sooner
	}
	pause := progress.OnTransfers
	first, turn := x.oldest, x.turn // as they were before any lane ran
	for i := range x.window() {
		index := (first + i) % match.Lanes
		if index >= x.used || x.lanes[index].number >= x.passes {
			continue
		}
		switch err := x.run(x.lanes[index], effort); err {
		case nil:
			x.endPass(x.lanes[index])
			pause = progress.Preempted
		case progress.Preempted, progress.OnFlag:
			pause = min(pause, err.(progress.Pause))
		case progress.OnTransfers, errNotYet:
		default:
			return err
		}
		if x.turn != turn { // a lane that was skipped may have the turn now
			pause = progress.Preempted
		}
	}
	if x.active > 0 {
		return pause
	}
	x.end()
	return nil
}

// window returns how many passes may be in flight. Within a node there is no latency to hide, and more only crowd the caches.
func (x *Executor) window() int {
	if r := x.route; r.Remote == 0 && len(r.Nodes.Leaders) == 1 && len(x.schedule.Phases) == 0 {
		return 1
	}
	return match.Lanes
}

func (x *Executor) endPass(l *lane) {
	l.begin(l.number + match.Lanes)
	if l.number >= x.passes {
		x.active--
		if x.turn == l.index {
			x.yieldTurn()
		}
	}
	for x.oldest < x.passes && x.lanes[x.oldest%match.Lanes].number > x.oldest {
		x.oldest++
	}
}

func (x *Executor) yieldTurn() {
	for range x.used {
		x.turn = (x.turn + 1) % x.used
		if x.lanes[x.turn].number < x.passes {
			return
		}
	}
}

// Abort releases a job that has failed. The context's Batch must have been aborted first.
func (x *Executor) Abort() {
	if x.phase.running {
		x.Node.Abort()
		x.phase.end()
	}
	x.phase.block = 0
	x.end()
}

func (x *Executor) end() {
	for _, l := range x.lanes[:x.used] {
		l.release()
	}
	x.route, x.schedule, x.job = nil, nil, nil
	x.used = 0
}

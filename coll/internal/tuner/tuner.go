// Package tuner chooses whether goroutines expose their buffers for a long Allreduce, or stage them.
//
// If the program has just used its buffers, a single copy must take their lines from the other members' caches.
// Between far cores staging is then twice as fast, and otherwise half as fast. So member 0 times both on the
// program's own calls, and its cell tells the others what it has found.
package tuner

import (
	"math"
	"math/bits"
	"time"

	"github.com/allfold/allfold/coll/internal/force"
)

const (
	// A trial is trialCalls of one size each way.
	trialCalls = 4
	// So many calls lie between two trials. The number doubles each time, since the first
	// trials are the likeliest to be wrong: a program that starts is collecting and faulting in pages.
	leastInterval, mostInterval = 32, 1024
	// A single copy also slows the program's next write to src, which no timing of the call shows.
	singleCopyHandicap = 1.25
)

// A trial is the timing of the calls whose bytes have one magnitude.
type trial struct {
	calls           int     // since it began
	interval        int     // from its end to the next
	exposed, staged float64 // the least ns for a byte, which leaves out waits for late members
	stages          bool    // the verdict that all members have heard
}

// A Tuner chooses between exposing and staging. Members make the same calls, so they hold their trials together.
type Tuner struct {
	trials map[int]*trial

	// Of the running call, if it is tuned:
	current *trial
	least   *float64 // where its time counts, or nil
	start   time.Time
	bytes   int
}

// Begin counts a call, and reports whether it is to be staged.
func (t *Tuner) Begin(bytes int) (stages bool) {
	magnitude := bits.Len(uint(bytes))
	if t.trials == nil {
		t.trials = map[int]*trial{}
	}
	if t.trials[magnitude] == nil {
		t.trials[magnitude] = &trial{interval: leastInterval}
	}
	r := t.trials[magnitude]
	t.current = r
	turn := r.calls
	r.calls++
	if r.calls == 2*trialCalls+r.interval {
		r.calls, r.interval = 0, min(2*r.interval, mostInterval)
	}
	if turn >= 2*trialCalls {
		return !force.SingleCopy.Or(!r.stages)
	}
	// The first call each way finds the caches as the other way has left them, and is not timed.
	switch {
	case turn == 0:
		r.exposed, r.staged = math.Inf(1), math.Inf(1)
	case turn < trialCalls:
		t.least = &r.exposed
	case turn > trialCalls:
		t.least = &r.staged
	}
	t.start, t.bytes = time.Now(), bytes
	return !force.SingleCopy.Or(turn < trialCalls)
}

// Tuning reports whether a call has begun.
func (t *Tuner) Tuning() bool { return t.current != nil }

// Post puts what this member has found in its cell.
func (t *Tuner) Post(data []byte) {
	data[0] = 0
	if r := t.current; r.staged < r.exposed*singleCopyHandicap {
		data[0] = 1
	}
}

// Hear takes the verdict from the cell of member 0, for the calls that follow.
func (t *Tuner) Hear(data []byte) { t.current.stages = data[0] == 1 }

// End follows a call that has succeeded.
func (t *Tuner) End() {
	if t.least != nil {
		*t.least = min(*t.least, float64(time.Since(t.start))/float64(t.bytes))
	}
	t.current, t.least = nil, nil
}

package node

import (
	"math"
	"math/bits"
	"time"

	"github.com/allfold/allfold/coll/internal/call"
)

// Whether one direct copy beats the rings' two depends on the CPU, the kernel, and on
// where the program leaves its data. So a member times both on the program's own calls.

const (
	// A trial is trialCalls direct calls of a kind, and then at least as many that stage.
	trialCalls = 4
	// So many calls lie between two trials. The number doubles each time, since the first
	// trials are the likeliest to be wrong: a program that starts is collecting and faulting in pages.
	leastInterval, mostInterval = 32, 1024
)

// A callKind is a collective, and the bits in the bytes of its longest part.
type callKind struct {
	collective call.Collective
	magnitude  uint8
}

type trial struct {
	calls          int     // since it began
	length         int     // in calls
	interval       int     // from its end to the next
	direct, staged float64 // the least ns for a byte, which leaves out waits for late members
}

// A tuner chooses between a direct copy and staging. Members that make the same calls hold their trials together.
type tuner struct {
	trials map[callKind]*trial

	// Of the running call:
	current *trial
	least   *float64 // where its time counts, or nil
	start   time.Time
	bytes   int
}

// prefersDirect counts a call. Staging is at its usual speed only once it has passed warmUpBytes.
func (t *tuner) prefersDirect(collective call.Collective, bytes, warmUpBytes int) bool {
	kind := callKind{collective, uint8(bits.Len(uint(bytes)))}
	if t.current = t.trials[kind]; t.current == nil {
		if t.trials == nil {
			t.trials = map[callKind]*trial{}
		}
		t.current = &trial{length: 2*trialCalls + warmUpBytes>>(kind.magnitude-1), interval: leastInterval}
		t.trials[kind] = t.current
	}
	r := t.current
	turn := r.calls
	if r.calls++; r.calls == r.length+r.interval {
		r.calls, r.interval = 0, min(2*r.interval, mostInterval)
	}
	switch {
	case turn >= r.length:
		return r.direct < r.staged
	case turn == 0:
		r.direct, r.staged = math.Inf(1), math.Inf(1)
	case turn < trialCalls:
		t.least = &r.direct
	case turn > r.length-trialCalls: // as many of either way, without the first, which finds the caches as the other left them
		t.least = &r.staged
	}
	t.start, t.bytes = time.Now(), bytes
	return turn < trialCalls
}

// concludes reports whether the running call is the first after a trial.
func (t *tuner) concludes() bool { return t.current != nil && t.current.calls == t.current.length+1 }

func (r *trial) encode(b []byte) {
	order.PutUint64(b, math.Float64bits(r.direct))
	order.PutUint64(b[8:], math.Float64bits(r.staged))
}

func (r *trial) decode(b []byte) {
	r.direct, r.staged = math.Float64frombits(order.Uint64(b)), math.Float64frombits(order.Uint64(b[8:]))
}

// end follows a call that has succeeded.
func (t *tuner) end() {
	if t.least != nil {
		*t.least = min(*t.least, float64(time.Since(t.start))/float64(t.bytes))
	}
	t.current, t.least = nil, nil
}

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
	// Of every trialInterval calls of a kind, the first trialCalls are direct, and as many after them stage.
	trialInterval, trialCalls = 1024, 4
)

// A callKind is a collective, and the bits in the bytes of its longest part.
type callKind struct {
	collective call.Collective
	magnitude  uint8
}

type trial struct {
	calls          int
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

func (t *tuner) prefersDirect(collective call.Collective, bytes int) bool {
	kind := callKind{collective, uint8(bits.Len(uint(bytes)))}
	if t.current = t.trials[kind]; t.current == nil {
		if t.current = new(trial); t.trials == nil {
			t.trials = map[callKind]*trial{}
		}
		t.trials[kind] = t.current
	}
	r := t.current
	turn := r.calls
	r.calls = (turn + 1) % trialInterval
	switch {
	case turn >= 2*trialCalls:
		return r.direct < r.staged
	case turn == 0:
		r.direct, r.staged = math.Inf(1), math.Inf(1)
	case turn < trialCalls:
		t.least = &r.direct
	case turn > trialCalls: // the first call of either way finds the caches as the other left them
		t.least = &r.staged
	}
	t.start, t.bytes = time.Now(), bytes
	return turn < trialCalls
}

// concludes reports whether the running call is the first after a trial.
func (t *tuner) concludes() bool { return t.current != nil && t.current.calls == 2*trialCalls+1 }

func (r *trial) encode(b []byte) {
	order.PutUint64(b, math.Float64bits(r.direct))
	order.PutUint64(b[8:], math.Float64bits(r.staged))
}

func (r *trial) decode(b []byte) {
	r.direct, r.staged = math.Float64frombits(order.Uint64(b)), math.Float64frombits(order.Uint64(b[8:]))
}

// overruled has a member stage until the next trial, since another does, and a mixed call costs a round more.
func (t *tuner) overruled() {
	if t.current != nil {
		t.current.direct, t.least = math.Inf(1), nil
	}
}

// end follows a call that has succeeded.
func (t *tuner) end() {
	if t.least != nil {
		*t.least = min(*t.least, float64(time.Since(t.start))/float64(t.bytes))
	}
	t.current, t.least = nil, nil
}

package node

import (
	"math"
	"math/bits"
	"time"

	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/sched"
)

// Whether the kernel's one copy beats the rings' two depends on the CPU, the kernel, and on
// where the program leaves its data. So a member times both on the program's own calls.

const (
	// Of every trialInterval calls of a kind, the first trialCalls pull, and as many after them stage.
	trialInterval, trialCalls = 512, 4
)

// A callKind is a collective, and the bits in the bytes of its longest part.
type callKind struct {
	collective call.Collective
	magnitude  uint8
}

type trial struct {
	calls          int
	pulled, staged float64 // the least ns for a byte, which leaves out waits for late members
}

// A tuner chooses between pulling and staging. Members that make the same calls hold their trials together.
type tuner struct {
	trials map[callKind]*trial

	// Of the running call:
	current *trial
	least   *float64 // where its time counts, or nil
	start   time.Time
	bytes   int
}

func (t *tuner) prefersPull(collective call.Collective, bytes int) bool {
	if bytes < sched.LeastPulled {
		return false
	}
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
		return r.pulled < r.staged
	case turn == 0:
		r.pulled, r.staged = math.Inf(1), math.Inf(1)
	case turn < trialCalls:
		t.least = &r.pulled
	case turn > trialCalls: // the first call of either way finds the caches as the other left them
		t.least = &r.staged
	}
	t.start, t.bytes = time.Now(), bytes
	return turn < trialCalls
}

// overruled has a member stage until the next trial, since another does, and a mixed call costs a round more.
func (t *tuner) overruled() {
	if t.current != nil {
		t.current.pulled, t.least = math.Inf(1), nil
	}
}

// end follows a call that has succeeded.
func (t *tuner) end() {
	if t.least != nil {
		*t.least = min(*t.least, float64(time.Since(t.start))/float64(t.bytes))
	}
	t.current, t.least = nil, nil
}

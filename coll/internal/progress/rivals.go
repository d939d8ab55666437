package progress

import (
	"sync/atomic"
	"time"
)

// Ranks that share a CPU pass it on by yielding. But a busy program that gets it
// keeps it for a time slice, and every call would take milliseconds. Where that
// happens often, waits park instead.

const (
	slowYield = 500 * time.Microsecond
	// A wait with a slow yield outweighs so many without.
	slowWeight = 4
	// A rank that is late now and then does not add up to this.
	enoughEvidence = 5 * slowWeight
	// Yields are tried again after this.
	shyTime = 50 * time.Millisecond
)

var epoch = time.Now()

// rivals tells whether busy programs share a process's CPU. Times count from epoch.
type rivals struct{ evidence, until atomic.Int64 }

func (r *rivals) present(now time.Duration) bool { return int64(now) < r.until.Load() }

// weigh takes the slowest yield of a wait, or 0 if none was timed.
func (r *rivals) weigh(slowest time.Duration) {
	switch evidence := r.evidence.Load(); {
	case slowest >= slowYield:
		r.evidence.Store(min(evidence+slowWeight, enoughEvidence))
		if evidence+slowWeight >= enoughEvidence {
			r.until.Store(int64(time.Since(epoch) + shyTime))
		}
	case slowest > 0 && evidence > 0:
		r.evidence.Store(evidence - 1)
	}
}

package progress

import "time"

// Ranks that share a CPU pass it on by yielding. But a busy program or goroutine that
// gets it keeps it for a time slice, and every call would take milliseconds. Where
// that happens often, waits park instead.

const (
	slowYield = 500 * time.Microsecond
	// A wait with a slow yield outweighs so many without.
	slowWeight = 4
	// A rank that is late now and then does not add up to this.
	enoughEvidence = 5 * slowWeight
	// Yields are tried again after this.
	contentionTime = 50 * time.Millisecond
)

var epoch = time.Now()

// clock returns the time since the process started.
func clock() time.Duration { return time.Since(epoch) }

// contention tells whether busy programs or goroutines share a rank's CPU.
type contention struct {
	evidence int
	until    time.Duration
}

func (c *contention) present(now time.Duration) bool { return now < c.until }

// record takes the slowest yield of a wait, or 0 if none was timed.
func (c *contention) record(slowest time.Duration) {
	switch {
	case slowest >= slowYield:
		if c.evidence = min(c.evidence+slowWeight, enoughEvidence); c.evidence == enoughEvidence {
			c.until = clock() + contentionTime
		}
	case slowest > 0 && c.evidence > 0:
		c.evidence--
	}
}

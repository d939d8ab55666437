package node

import (
	"time"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/cache"
)

// Cores that share no cache pass data faster through memory than from cache to
// cache. No table says which cores a process has, least of all in a virtual
// machine, so members measure it. Only the way of writing a slot depends on the
// answer, and they need not agree.

const (
	probeBytes = 8 << 10
	// Every probeInterval steps, a member writes its probe, and times a cached and a streamed read of the furthest member's.
	probeInterval = 64
	// Single timings are noisy. It takes so many in a row to overturn a firm answer.
	mostVotes = 3
)

// A probe is a sample of each way to fill a slot.
type probe struct{ cached, streamed [probeBytes]byte }

func hasProbe(step uint64) bool { return step%probeInterval == 1 && cache.CanStream }

func (c *Comm) writeProbe() {
	mine, sample := &c.rings[c.me].probe, c.scratchBytes(1, probeBytes)
	copy(mine.cached[:], sample)
	cache.Stream(mine.streamed[:], sample)
}

// timeProbe times the samples of the member that is likely to be furthest away.
func (c *Comm) timeProbe() {
	theirs, into := &c.rings[(c.me+len(c.rings)/2)%len(c.rings)].probe, c.scratchBytes(1, probeBytes)
	clear(into)
	timed := func(sample []byte) time.Duration {
		into[0] = sample[0] // the page is looked up before the clock starts
		start := time.Now()
		copy(into, sample)
		return time.Since(start)
	}
	// A far cache is slow to write over too, so it has to be clearly the faster to read.
	if 4*timed(theirs.cached[:]) > 3*timed(theirs.streamed[:]) {
		c.farVotes = min(c.farVotes+1, mostVotes)
	} else {
		c.farVotes = max(c.farVotes-1, 1-mostVotes)
	}
}

// fill writes data into a slot, for other members to read once.
func (c *Comm) fill(slot, data buffer.Buffer) error {
	if c.farVotes > 0 {
		return buffer.CopyWith(cache.Stream, slot, data)
	}
	return buffer.CopyWith(cache.Fetch, slot, data)
}

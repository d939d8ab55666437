package progress

import "time"

// A rank that does not answer in time is passed over as a deputy, or blamed. The times grow with
// the number of ranks that one has to serve, so that a busy host gives a late error, not a wrong one.
const (
	leastDeputyTime, leastQuietTime = 40 * time.Millisecond, 100 * time.Millisecond
	timePerRank, mostTime           = 4 * time.Millisecond, 2 * time.Second
	// An election lasts for so many times deputyTime, and a term for so many.
	deputiesPerElection, deputiesPerTerm = 3, 16
)

func timeFor(ranks int, least time.Duration) time.Duration {
	return min(max(least, time.Duration(ranks)*timePerRank), mostTime)
}

func (c *Context) deputyTime() time.Duration { return timeFor(len(c.Members()), leastDeputyTime) }

// awaitRollCall returns when this process has called the roll, or c is revoked.
func (c *Context) awaitRollCall() {
	for c.diagnosing && c.Revoked() == nil {
		c.linger(mostTime, never)
	}
	c.diagnosing = true
	for term := 1; c.Revoked() == nil; term++ {
		if start := clock(); c.elect(term) {
			c.callRoll(term, start)
			return
		}
	}
}

// elect reports whether this process is to call the roll. If no deputy answers, it is.
func (c *Context) elect(term int) bool {
	var won, settled bool
	if c.Deputy(0) != c.Address() { // the deputy's own deadline may be as near, and then no claim need dial it
		c.linger(c.deputyTime()/8, func() bool {
			_, settled = c.Elected(term)
			return settled
		})
	}
	for n, start := 0, clock(); !settled && c.Revoked() == nil; n++ {
		left := deputiesPerElection*c.deputyTime() - (clock() - start)
		if left <= 0 || n == len(c.Members()) {
			return true
		}
		deputy := c.Deputy(n)
		c.Claim(deputy, term)
		c.engine.Network.Check(deputy.Rank)
		c.linger(min(left, c.deputyTime()), func() bool {
			won, settled = c.Elected(term)
			return settled || c.HasLeft(deputy.Rank)
		})
	}
	c.linger(deputiesPerTerm*c.deputyTime(), func() bool { // an earlier deputy may yet grant it
		won, _ = c.Elected(term)
		return won
	})
	return won && c.Revoked() == nil
}

// callRoll waits for the rest of AnswerTime, and then for as long as answers come.
func (c *Context) callRoll(term int, start time.Duration) {
	c.CallRoll(term)
	answers, lastAnswer, complete := 0, clock(), false
	for !complete && c.Revoked() == nil {
		silent := 0
		for _, m := range c.Members() {
			if c.Unanswered(m.Rank) {
				c.engine.Network.Check(m.Rank)
				silent++
			}
		}
		left := max(start+AnswerTime-firstInquiry/2, lastAnswer+timeFor(silent, leastQuietTime)) - clock()
		before := answers
		c.linger(min(left, firstInquiry), func() bool {
			answers, complete = c.Answers()
			return complete
		})
		if answers != before {
			lastAnswer = clock()
		} else if left <= 0 {
			return
		}
	}
}

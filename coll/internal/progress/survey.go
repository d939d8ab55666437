package progress

import "time"

// A rank that does not answer in time is passed over as a candidate, or blamed. The times grow with
// the number of ranks that one has to serve, so that a busy host gives a late error, not a wrong one.
const (
	leastCandidateTime, leastQuietTime = 40 * time.Millisecond, 100 * time.Millisecond
	timePerRank, mostTime              = 4 * time.Millisecond, 2 * time.Second
	// An election lasts for so many times candidateTime, and a term for so many.
	candidatesPerElection, candidatesPerTerm = 3, 16
)

func timeFor(ranks int, least time.Duration) time.Duration {
	return min(max(least, time.Duration(ranks)*timePerRank), mostTime)
}

func (c *Context) candidateTime() time.Duration { return timeFor(len(c.Members()), leastCandidateTime) }

// awaitSurvey returns when this process has run the survey, or c is revoked.
func (c *Context) awaitSurvey() {
	for c.diagnosing && c.Revoked() == nil {
		c.linger(mostTime, never)
	}
	c.diagnosing = true
	for term := 1; c.Revoked() == nil; term++ {
		if start := clock(); c.elect(term) {
			c.runSurvey(term, start)
			return
		}
	}
}

// elect reports whether this process is to run the survey. If no candidate answers, it is.
func (c *Context) elect(term int) bool {
	var won, settled bool
	if c.Candidate(0) != c.Address() { // the candidate's own deadline may be as near, and then no claim need dial it
		c.linger(c.candidateTime()/8, func() bool {
			_, settled = c.Elected(term)
			return settled
		})
	}
	for n, start := 0, clock(); !settled && c.Revoked() == nil; n++ {
		left := candidatesPerElection*c.candidateTime() - (clock() - start)
		if left <= 0 || n == len(c.Members()) {
			return true
		}
		candidate := c.Candidate(n)
		c.Claim(candidate, term)
		c.engine.Network.Check(candidate.Rank)
		c.linger(min(left, c.candidateTime()), func() bool {
			won, settled = c.Elected(term)
			return settled || c.HasLeft(candidate.Rank)
		})
	}
	c.linger(candidatesPerTerm*c.candidateTime(), func() bool { // an earlier candidate may yet grant it
		won, _ = c.Elected(term)
		return won
	})
	return won && c.Revoked() == nil
}

// runSurvey waits for the rest of AnswerTime, and then for as long as answers come.
func (c *Context) runSurvey(term int, start time.Duration) {
	c.BeginSurvey(term)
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

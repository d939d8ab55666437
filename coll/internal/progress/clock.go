package progress

import "time"

// epoch lies a century back. That keeps clock positive in a synctest bubble too, where the year is 2000.
var epoch = time.Now().Add(-100 * 365 * 24 * time.Hour)

// clock returns the monotonic time since epoch. It is never 0.
func clock() time.Duration { return time.Since(epoch) }

// leastPollTime is less than a poll and its pause take.
const leastPollTime = 10 * time.Nanosecond

// A stopwatch times a spin. It counts polls as well, since a clock may be coarse, and
// that of a synctest bubble stands still while anything spins. The zero value has not started.
type stopwatch struct {
	start time.Duration
	polls int
}

func (s *stopwatch) started() bool { return s.start != 0 }

// after counts so many polls, and returns the time since its first call.
func (s *stopwatch) after(polls int) time.Duration {
	now := clock()
	if !s.started() {
		s.start = now
		return 0
	}
	s.polls += polls
	return max(now-s.start, time.Duration(s.polls)*leastPollTime)
}

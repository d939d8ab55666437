package failure

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/allfold/allfold/coll/internal/fault"
)

// Stuck returns why the running collective will wait for some members in vain, or nil.
func (s *State) Stuck(members []int) *fault.Fault {
	for _, member := range members {
		rank := s.members[member].Rank
		if s.Inquiries.passed[rank] > s.ended() {
			return Disagreement(s.detector.Rank, s.Reveal().String(), rank, "a different call, long ago")
		}
		if f := s.Gone(rank); f != nil {
			return f
		}
	}
	return nil
}

// HasEnded reports whether a rank is known to have ended the running collective. All that it sent for that came before the news.
func (s *State) HasEnded(rank int) bool { return s.Inquiries.endedBy[rank] > s.ended() }

// MayBeStuck reports whether Stuck could return a fault.
func (s *State) MayBeStuck() bool { return s.Troubled() || len(s.Inquiries.passed) > 0 }

// GaveUp is the error of a wait whose context ended.
type GaveUp struct {
	Cause   error
	Awaited []int // ranks
}

func (g *GaveUp) Error() string { return g.Cause.Error() }
func (g *GaveUp) Unwrap() error { return g.Cause }

// Blame turns the failure of something that this rank was doing into a fault. At a
// deadline it names the ranks that were awaited, and adds the hint. It needs no lock.
func (s *State) Blame(doing string, err error, hint string) *fault.Fault {
	if wait, ok := err.(*GaveUp); ok && len(wait.Awaited) > 0 && errors.Is(err, context.DeadlineExceeded) {
		return s.BlameRanks(doing, err, slices.Compact(slices.Sorted(slices.Values(wait.Awaited))), "had yet to act"+hint)
	}
	if _, known := err.(*fault.Fault); !known && hint != "" {
		err = fmt.Errorf("%w%s", err, hint)
	}
	return fault.At(s.detector.Rank, doing, err)
}

// BlameRanks returns a fault that says what some ranks did. It needs no lock.
func (s *State) BlameRanks(doing string, err error, ranks []int, what string) *fault.Fault {
	f := fault.At(s.detector.Rank, doing, fmt.Errorf("%w: %s %s", err, fault.List(ranks), what))
	f.Ranks = ranks
	return f
}

// Diagnose returns the fault of collective seq, which has failed with err. It waits for reports that would improve it.
func (s *State) Diagnose(doing string, seq uint64, err error) *fault.Fault {
	switch cause := err.(type) {
	case *fault.Fault:
		if s.flood.mayExplain(cause) {
			s.Linger(AnswerTime, never)
		}
		return cause
	case *Mismatch:
		if cause.isOfCalls() { // the member's report will show its call, and revoke s
			s.Reveal()
			s.tell(s.members[cause.Member], Notice{Ask: true})
			s.Linger(AnswerTime, never)
		}
		return cause.explain(s.Reveal(), s.detector.Rank, s.members[cause.Member].Rank)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return s.medium.diagnose(s, doing, seq, err)
	}
	return s.Blame(doing, err, "")
}

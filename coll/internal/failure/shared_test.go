package failure

import (
	"testing"

	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/fault"
)

// twoGoroutines hear each other's notices at once.
func twoGoroutines() (states [2]*State) {
	members, shared := []Address{{Rank: 0}, {Rank: 1}}, NewShared(2, 0)
	tell := func(to int, n *Notice) { states[to].detector.Hear(n, states[to]) }
	for rank := range states {
		states[rank] = new(State)
		states[rank].Open(&Detector{Rank: rank, Tell: tell}, 0, func() {})
		states[rank].SetGroup(Group{Members: members, Member: rank, Shared: shared})
	}
	return states
}

func waitIn(s *State, collective call.Collective) {
	job := call.Job{Signature: call.Signature{Collective: collective}}
	job.Seq, job.Digest = s.Enter(), job.Checksum()
	s.Record(&job)
	s.Reveal()
}

func TestGoroutineAsksAgainOnlyForNews(t *testing.T) {
	for name, test := range map[string]struct {
		meanwhile func(other *State)
		notices   int
		mismatch  bool
	}{
		"nothing":          {func(*State) {}, 0, false},
		"the same call":    {func(s *State) { waitIn(s, call.Barrier) }, 0, false},
		"its end":          {func(s *State) { waitIn(s, call.Barrier); s.Exit() }, 1, false},
		"a different call": {func(s *State) { waitIn(s, call.Bcast) }, 1, true},
	} {
		states := twoGoroutines()
		s := states[0]
		if waitIn(s, call.Barrier); s.Inquire(1) != 1 {
			t.Fatal("the first inquiry sent no notice, so the member will not say when it closes")
		}
		test.meanwhile(states[1])
		notices, f := s.Inquire(1), s.Revoked()
		if mismatch := f != nil && f.Kind == fault.Mismatch; notices != test.notices || mismatch != test.mismatch {
			t.Errorf("after %s: %d notices and fault %v; want %d, and a mismatch: %v", name, notices, f, test.notices, test.mismatch)
		}
	}
}

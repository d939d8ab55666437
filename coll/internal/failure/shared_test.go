package failure

import (
	"slices"
	"testing"

	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/fault"
)

// twoGoroutines hear each other's notices at once.
func twoGoroutines() (states [2]*State) {
	members, shared := []Address{{Rank: 0}, {Rank: 1}}, NewShared(2, 0)
	tell := func(to int, n *Notice) { states[to].detector.Hear(n) }
	for rank := range states {
		states[rank] = new(State)
		states[rank].Open(&Detector{Rank: rank, Engine: teller(tell)}, 0, noWaiter{})
		states[rank].SetGroup(members, Group{Member: rank, Shared: shared})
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
		waitIn(s, call.Barrier)
		if s.Inquiries.Ask(1) != 1 {
			t.Fatal("the first inquiry sent no notice, so the member will not say when it closes")
		}
		test.meanwhile(states[1])
		notices, f := s.Inquiries.Ask(1), s.Revoked()
		if mismatch := f != nil && f.Kind == fault.Mismatch; notices != test.notices || mismatch != test.mismatch {
			t.Errorf("after %s: %d notices and fault %v; want %d, and a mismatch: %v", name, notices, f, test.notices, test.mismatch)
		}
	}
}

func newGoroutines(t *testing.T, size, seed int) *network {
	n := newSharingNetwork(t, size, seed, NewShared(size, 0))
	for _, s := range n.states {
		s.revoked.Store(cause)
	}
	return n
}

// leave is a goroutine's end, after which it still answers.
func leave(s *State, died bool) {
	s.detector.Died = died
	s.Close()
	s.Retire()
}

func TestGoroutinesAgreeInTwoNoticesEach(t *testing.T) {
	const size = 50
	n := newGoroutines(t, size, 0)
	leave(n.states[0], true)
	for _, s := range n.states[1:] {
		s.joinAgreement().begin(ContextIDs{}, nil)
	}
	n.settle()
	if survivors, err := n.states[size-1].agreement.outcome(); len(survivors) != size-1 || n.notices > 2*(size-1) {
		t.Errorf("%d notices to agree on %v, %v", n.notices, survivors, err)
	}
}

// Candidates die or are evicted at any moment, so that two may lead at once. Ranks that have decided close.
func TestGoroutinesAgree(t *testing.T) {
	for seed := range 1000 {
		n := newGoroutines(t, 2+seed%7, seed)
		size, outcomes, spared := len(n.states), map[int][]Survivor{}, map[int]bool{}
		collect := func() {
			for _, s := range n.states {
				if s.agreement == nil || !s.agreement.begun || s.closed {
					continue
				}
				survivors, err := s.agreement.outcome()
				if survivors != nil {
					outcomes[s.member] = survivors
				}
				if survivors != nil || err != nil {
					leave(s, err != nil)
				}
			}
		}
		for _, rank := range n.random.Perm(size) {
			n.states[rank].joinAgreement().begin(ContextIDs{uint64(rank)}, nil)
			spared[rank] = true
			n.steps(2)
		}
		for candidate := range n.random.IntN(size) {
			n.steps(size)
			collect()
			victim, accuser := n.states[n.states[0].election.candidate(candidate)], n.states[n.random.IntN(size)]
			delete(spared, victim.member)
			if !accuser.closed && !accuser.agreement.hasDecided() && n.random.IntN(2) == 0 {
				accuser.flood.evict([]int{victim.member})
			} else if !victim.closed {
				leave(victim, true)
			}
		}
		for range size {
			n.settle()
			collect()
		}
		for rank := range spared {
			for other, theirs := range outcomes {
				if mine := outcomes[rank]; !slices.Equal(mine, theirs) || !slices.Contains(mine, Survivor{other, ContextIDs{uint64(other)}}) {
					t.Fatalf("seed %d: rank %d has %v, and rank %d %v", seed, rank, mine, other, theirs)
				}
			}
			if outcomes[rank] == nil {
				t.Fatalf("seed %d: rank %d never decides", seed, rank)
			}
		}
	}
}

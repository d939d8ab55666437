package failure

import (
	"testing"

	"github.com/allfold/allfold/coll/internal/fault"
)

// connect returns two ranks' ends of a communicator, whose notices arrive at once.
func connect() (states [2]*State) {
	for rank := range states {
		states[rank] = new(State)
		states[rank].Open(&Detector{Rank: rank, Engine: teller(func(to int, n *Notice) { states[to].detector.Hear(n) })}, 0, noWaiter{})
		states[rank].SetGroup([]Address{{Rank: 0}, {Rank: 1}}, Group{Member: rank})
	}
	return states
}

// The rank that revoked a communicator may die, or lose a connection, before it has told everyone.
func TestRevocationReachesThoseWhoWereNotTold(t *testing.T) {
	cause := fault.New(fault.PeerLost, []int{2}, "rank 2 failed")
	for _, watchesFirst := range []bool{false, true} {
		states := connect()
		waiter, told := states[0], states[1]
		if watchesFirst {
			waiter.Inquiries.Watch(told.Address())
		}
		told.detector.Hear(&Notice{Revoke: cause})
		waiter.Inquiries.Watch(told.Address())
		if waiter.Revoked() != cause {
			t.Errorf("watching first %v: got %v", watchesFirst, waiter.Revoked())
		}
	}
}

func TestSurvivorsMustAscendAndBeMembers(t *testing.T) {
	text, _ := survivors{{Member: 1}, {Member: 1}}.MarshalText()
	if err := new(survivors).UnmarshalText(text); err == nil {
		t.Error("a member that is listed twice was taken")
	}
	a := connect()[0].joinAgreement()
	a.decision = &Proposal{Survivors: survivors{{Member: 0}, {Member: 2}}}
	if all, err := a.outcome(); err == nil {
		t.Errorf("of two members, %v have survived", all)
	}
}

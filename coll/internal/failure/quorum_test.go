package failure

import (
	"slices"
	"strings"
	"testing"
)

// prevails is the rule, for a side and all the ranks that are not known to be dead. Both ascend.
func prevails(side, all []int) bool {
	return 2*len(side) > len(all) || 2*len(side) == len(all) && side[0] == all[0]
}

func (n *network) drawSides(count int) []int {
	sides := make([]int, len(n.states))
	for rank := range sides {
		sides[rank] = n.random.IntN(count)
	}
	return sides
}

// expectQuorum checks that the living on the side that prevails go on together, and that all others are told why not.
func (n *network) expectQuorum(seed int, sides []int, anySide bool) {
	n.Helper()
	var all []int
	for _, s := range n.living() {
		all = append(all, s.member)
	}
	for _, rank := range all {
		side := slices.DeleteFunc(slices.Clone(all), func(other int) bool { return sides[other] != sides[rank] })
		survivors, err := n.states[rank].agreement.outcome()
		right := err != nil && strings.Contains(err.Error(), "no quorum")
		if anySide || prevails(side, all) {
			right = slices.EqualFunc(survivors, side, func(s Survivor, rank int) bool { return s.Member == rank })
		}
		if !right {
			n.Fatalf("seed %d: rank %d has %v, %v; the sides are %v, and the living %v", seed, rank, survivors, err, sides, all)
		}
	}
}

func TestOnlyTheSideWithAQuorumGoesOn(t *testing.T) {
	for seed := range 1500 {
		n := newNetwork(t, 2+seed%9, seed)
		for _, victim := range n.random.Perm(len(n.states))[:n.random.IntN(len(n.states))] {
			n.kill(victim)
			for rank := range n.states {
				n.hangUp(link{victim, rank})
			}
		}
		n.settle()
		sides, anySide := n.drawSides(2+seed%2), seed%5 == 0
		n.partition(sides)
		for _, s := range n.living() {
			s.detector.NoQuorum = anySide
			s.joinAgreement().begin(ContextIDs{}, nil)
			n.steps(5)
		}
		n.settle()
		n.expectQuorum(seed, sides, anySide)
	}
}

// A deadline can pass on both sides before any connection times out.
func TestSidesThatEvictEachOtherNeedAQuorum(t *testing.T) {
	for seed := range 500 {
		n := newNetwork(t, 2+seed%9, seed)
		sides := n.drawSides(2)
		for rank, s := range n.states {
			var others []int
			for other := range sides {
				if sides[other] != sides[rank] {
					n.cut[link{rank, other}] = true
					others = append(others, other)
				}
			}
			s.joinAgreement().begin(ContextIDs{}, others)
		}
		n.settle()
		n.expectQuorum(seed, sides, false)
	}
}

func TestPartitionsDuringAnAgreementLeaveOneDecision(t *testing.T) {
	for seed := range 3000 {
		n := newNetwork(t, 2+seed%7, seed)
		for _, s := range n.states {
			s.revoked.Store(cause)
			s.joinAgreement().begin(ContextIDs{}, nil)
		}
		for range 1 + seed%3 {
			n.steps(5 * len(n.states))
			if seed%2 == 0 {
				n.partition(n.drawSides(2))
				continue
			}
			for range len(n.states) { // not all who reach one rank reach each other
				ends := n.random.Perm(len(n.states))
				for _, l := range []link{{ends[0], ends[1]}, {ends[1], ends[0]}} {
					n.silent[l] = true
					n.hangUp(l)
				}
			}
		}
		n.settle()
		var first []Survivor
		for rank, s := range n.states {
			survivors, err := s.agreement.outcome()
			if first == nil {
				first = survivors
			}
			if survivors == nil && err == nil && seed%2 == 0 || survivors != nil && !slices.Equal(survivors, first) {
				t.Fatalf("seed %d: rank %d has %v, %v; another has %v", seed, rank, survivors, err, first)
			}
		}
	}
}

// Rank 0 reaches the others again once they have gone on, and hears in some way that they have closed.
func TestRanksThatWentOnDoNotCountAsEnded(t *testing.T) {
	for name, contact := range map[string]func(leftOut, other *State){
		"a watch":      func(leftOut, other *State) { leftOut.Inquiries.Watch(other.Address()) },
		"its vote":     func(_, _ *State) {},
		"a message":    func(_, other *State) { other.detector.RejectMessage(0, other.id) },
		"their ending": func(_, other *State) { other.detector.SendLastReports(0) },
	} {
		for _, closedSince := range []uint64{0, 2 * remembered} {
			n := newNetwork(t, 3, 0)
			leftOut, others := n.states[0], n.states[1:]
			leftOut.revoked.Store(cause)
			for _, s := range others {
				s.detector.Suspect(0)
				s.detector.Lose(0, "is out of reach", true)
				s.joinAgreement().begin(ContextIDs{}, nil)
			}
			n.settle()
			for _, s := range others {
				leave(s, false)
				for id := range closedSince {
					later := new(State)
					later.Open(s.detector, 1+id, noWaiter{})
					leave(later, false)
				}
				contact(leftOut, s)
			}
			n.settle()
			leftOut.joinAgreement().begin(ContextIDs{}, nil)
			n.settle()
			if survivors, err := leftOut.agreement.outcome(); err == nil {
				t.Errorf("after %s, with %d more communicators closed: rank 0 goes on with %v", name, closedSince, survivors)
			}
		}
	}
}

package failure

import (
	"math/bits"
	"slices"
	"testing"

	"github.com/allfold/allfold/coll/internal/fault"
)

var cause = fault.New(fault.Canceled, []int{0}, "rank 0 gave up")

func TestRevocationGetsRoundTheDead(t *testing.T) {
	for seed := range 200 {
		n := newNetwork(t, 2+seed%40, seed)
		victims := n.random.Perm(len(n.states))
		origin := n.states[victims[0]]
		victims = victims[1 : 1+n.random.IntN(len(victims))]
		for _, victim := range victims[:len(victims)*3/4] {
			n.kill(victim)
		}
		origin.Revoke(cause)
		for _, victim := range victims[len(victims)*3/4:] {
			n.steps(10)
			n.kill(victim)
		}
		n.settle()
		for _, s := range n.living() {
			if f := s.Revoked(); f == nil || f.Text != cause.Text {
				t.Fatalf("seed %d: rank %d got %v", seed, s.member, f)
			}
		}
	}
}

func TestNoticesGrowNoFasterThanPLogP(t *testing.T) {
	const size = 256
	n := newNetwork(t, size, 0)
	for _, s := range n.states {
		s.Revoke(cause)
	}
	n.settle()
	if n.notices > 2*size*bits.Len(size-1) {
		t.Errorf("%d notices when all revoke", n.notices)
	}

	n.notices = 0
	winners := 0
	for _, s := range n.states {
		s.tell(s.election.leader(), Notice{Claim: 1})
	}
	n.settle()
	for _, s := range n.states {
		if s.election.hasWon(1) {
			winners++
			s.survey.begin(1)
		}
	}
	n.settle()
	if winners != 1 || n.notices > 4*size {
		t.Errorf("%d surveys and %d notices when all reach a deadline", winners, n.notices)
	}

	for rank := range size / 2 {
		n.kill(rank)
	}
	n.settle()
	n.notices = 0
	for _, s := range n.living() {
		s.joinAgreement().begin(ContextIDs{}, nil)
	}
	n.settle()
	if n.notices > 4*size || len(n.states[size-1].agreement.decision.Survivors) != size/2 {
		t.Errorf("%d notices to agree on %v", n.notices, n.states[size-1].agreement.decision)
	}
}

// Candidates die at any moment, and ranks that have decided close or exit.
func TestSurvivorsAgree(t *testing.T) {
	for seed := range 600 {
		n := newNetwork(t, 2+seed%7, seed)
		size, outcomes := len(n.states), map[int][]Survivor{}
		collect := func() {
			for _, s := range n.living() {
				if s.agreement == nil || !s.agreement.begun || s.closed {
					continue
				}
				if survivors, err := s.agreement.outcome(); err != nil {
					t.Fatalf("seed %d: %v", seed, err)
				} else if survivors != nil {
					outcomes[s.member] = survivors
					s.Close()
					if n.random.IntN(2) == 0 {
						n.kill(s.member)
					}
					s.closed = true
				}
			}
		}
		for _, s := range n.states {
			s.revoked.Store(cause)
		}
		for _, rank := range n.random.Perm(size) {
			n.states[rank].joinAgreement().begin(ContextIDs{uint64(rank), 1 << 40}, nil)
			n.steps(3)
		}
		for candidate := range n.random.IntN(size) {
			n.steps(4 * size)
			collect()
			n.kill(n.states[0].election.candidate(candidate))
		}
		n.settle()
		collect()
		for _, s := range n.living() {
			if outcomes[s.member] == nil {
				t.Fatalf("seed %d: rank %d never decides", seed, s.member)
			}
		}
		for rank, mine := range outcomes {
			for other, theirs := range outcomes {
				if !slices.Equal(mine, theirs) || !slices.Contains(mine, Survivor{other, ContextIDs{uint64(other), 1 << 40}}) {
					t.Fatalf("seed %d: rank %d has %v, and rank %d %v", seed, rank, mine, other, theirs)
				}
			}
		}
	}
}

func TestLostConnectionLeavesOutOneOfItsRanks(t *testing.T) {
	for seed := range 300 {
		n := newNetwork(t, 3+seed%5, seed)
		ends := n.random.Perm(len(n.states))[:2]
		n.hangUp(link{ends[0], ends[1]})
		n.hangUp(link{ends[1], ends[0]})
		n.settle()
		for _, s := range n.states {
			s.joinAgreement().begin(ContextIDs{}, nil)
		}
		n.settle()
		var decisions [][]Survivor
		for rank, s := range n.states {
			if survivors, err := s.agreement.outcome(); survivors != nil {
				decisions = append(decisions, survivors)
			} else if err == nil || !slices.Contains(ends, rank) {
				t.Fatalf("seed %d: rank %d has no survivors, and %v; the ends are %v", seed, rank, err, ends)
			}
		}
		for _, d := range decisions {
			if !slices.Equal(d, decisions[0]) || len(d) != len(decisions) || len(d) == len(n.states) {
				t.Fatalf("seed %d: %v; the ends are %v", seed, decisions, ends)
			}
		}
	}
}

// Each rank that hangs is named by one survivor, or by all.
func TestSurvivorsEvictTheUnionOfTheirLists(t *testing.T) {
	for seed := range 1000 {
		n := newNetwork(t, 2+seed%20, seed)
		for _, s := range n.states {
			s.detector.NoQuorum = true
		}
		ranks := n.random.Perm(len(n.states))
		hung, alive := ranks[:n.random.IntN(len(ranks))], ranks
		alive = alive[len(hung):]
		lists := map[int][]int{}
		for _, victim := range hung {
			for _, rank := range alive {
				n.cut[link{rank, victim}] = true
			}
			accuser := alive[n.random.IntN(len(alive))]
			lists[accuser] = append(lists[accuser], victim)
		}
		for _, rank := range alive {
			if seed%3 == 0 {
				lists[rank] = hung
			}
			n.states[rank].joinAgreement().begin(ContextIDs{}, lists[rank])
			n.steps(5)
		}
		n.settle()
		slices.Sort(alive)
		for _, rank := range alive {
			survivors, err := n.states[rank].agreement.outcome()
			if !slices.EqualFunc(survivors, alive, func(s Survivor, rank int) bool { return s.Member == rank }) {
				t.Fatalf("seed %d: rank %d has %v, %v; want %v. The lists are %v", seed, rank, survivors, err, alive, lists)
			}
		}
	}
}

func TestEvictionsShareTheFloodOfTheirRevocation(t *testing.T) {
	const size = 256
	n := newNetwork(t, size, 0)
	for _, victim := range []int{100, 200} {
		n.notices = 0
		n.states[7].flood.evict([]int{victim})
		n.settle()
		if n.notices > 2*size*bits.Len(size-1) {
			t.Errorf("%d notices to evict rank %d", n.notices, victim)
		}
		for _, s := range n.states {
			if s.member != 100 && (s.Revoked() == nil || !s.flood.evicted[victim]) {
				t.Fatalf("rank %d has %v, and the evictions %v; want rank %d among them", s.member, s.Revoked(), s.flood.evictions, victim)
			}
		}
	}
}

func TestEvictionGetsRoundTheDead(t *testing.T) {
	for seed := range 200 {
		n := newNetwork(t, 3+seed%40, seed)
		ranks := n.random.Perm(len(n.states))
		origin, evicted, rest := n.states[ranks[0]], ranks[1], ranks[2:]
		for _, victim := range rest[:n.random.IntN(len(rest))] {
			n.kill(victim)
		}
		origin.flood.evict([]int{evicted})
		n.settle()
		for _, s := range n.living() {
			if s.member != evicted && !s.flood.evicted[evicted] {
				t.Fatalf("seed %d: rank %d has not heard that rank %d is evicted", seed, s.member, evicted)
			}
		}
	}
}

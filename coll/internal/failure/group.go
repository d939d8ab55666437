package failure

import "slices"

// lookAhead bounds the rounds of a search for a member that is still there, since each
// may take a timeout. Having found n gone, it tries up to so many times n at once.
const lookAhead = 4

// A Group is who takes part in a communicator.
type Group struct {
	Members []Address
	Member  int // this rank
	// MemberOf, which may be nil, finds a member without a scan. It may return any for a rank that is none.
	MemberOf func(rank int) int
	Shared   *Shared // nil unless the members are goroutines
}

// SetGroup is called once, before the first call. It keeps the slice.
func (s *State) SetGroup(g Group) {
	s.members, s.member, s.index, s.shared = g.Members, g.Member, g.MemberOf, g.Shared
	if s.lossBefore = s.detector.lastLoss; s.shared != nil {
		s.shared.members[s.member].state.Store(s)
	}
	if s.floods() { // a member that was quicker has revoked it already
		s.spread()
		s.changed()
	}
}

// Members returns those given to SetGroup. It needs no lock.
func (s *State) Members() []Address { return s.members }

// memberOf returns -1 for a rank that is no member.
func (s *State) memberOf(rank int) int {
	if s.index == nil {
		return slices.IndexFunc(s.members, func(m Address) bool { return m.Rank == rank })
	}
	if member := s.index(rank); s.members[member].Rank == rank {
		return member
	}
	return -1
}

// Candidate returns the member that acts for all when n before it are gone. Every member comes once,
// starting with member 0. They are far apart, because neighbours share hosts and fail together.
func (s *State) Candidate(n int) Address { return s.members[s.candidateMember(n)] }

func (s *State) candidateMember(n int) int {
	if n == 0 {
		return 0
	}
	size := uint64(len(s.members))
	stride := size * 618 / 1000
	for gcd(stride, size) != 1 {
		stride++
	}
	return int(uint64(n) * stride % size)
}

func gcd(a, b uint64) uint64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

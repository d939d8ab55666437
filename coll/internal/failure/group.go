package failure

import "slices"

// A Group is a rank's place among the members of a communicator.
type Group struct {
	Member int // this rank
	// Point-to-point calls name the members from FirstPeer on, so many of them.
	FirstPeer, Peers int
	// MemberOf, which may be nil, finds a member without a scan. It may return any for a rank that is none.
	MemberOf func(rank int) int
	// Shared is what the members share if they are goroutines. Processes leave it out.
	Shared *Shared
}

func (g Group) medium() medium {
	if g.Shared == nil {
		return distributed{}
	}
	return g.Shared
}

// A roster is the members of a communicator. It never changes after SetGroup.
type roster struct {
	members []Address
	member  int // this rank
	index   func(rank int) int
}

// Members returns those given to SetGroup. It needs no lock.
func (r *roster) Members() []Address { return r.members }

// memberOf returns -1 for a rank that is no member.
func (r *roster) memberOf(rank int) int {
	if r.index == nil {
		return slices.IndexFunc(r.members, func(m Address) bool { return m.Rank == rank })
	}
	if member := r.index(rank); r.members[member].Rank == rank {
		return member
	}
	return -1
}

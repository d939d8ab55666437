package coll

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/allfold/allfold/coll/internal/failure"
)

// A candidate is a rank's entry for a new communicator. The rank opens its contexts
// before it sends that, so a message never arrives before its context exists.
type candidate struct {
	Color, Side, Key int64
	Rank             int64 // in the world
	Contexts         failure.ContextIDs
}

// A formation is the groups of a new communicator.
type formation struct {
	whole *group
	sides [2]*group // of an intercommunicator
}

// form sorts some candidates, and makes their groups. It returns nil if a side is empty.
func (c *Comm) form(all []candidate, inter bool) *formation {
	slices.SortStableFunc(all, func(a, b candidate) int { return cmp.Or(cmp.Compare(a.Side, b.Side), cmp.Compare(a.Key, b.Key)) })
	boundary := slices.IndexFunc(all, func(a candidate) bool { return a.Side == 1 })
	return c.formInOrder(len(all), inter, boundary, func(i int) (int, failure.ContextIDs) { return int(all[i].Rank), all[i].Contexts })
}

// formInOrder is form for n members. Side 1 of an intercommunicator starts at boundary, which is -1 if it is empty.
func (c *Comm) formInOrder(n int, inter bool, boundary int, member func(int) (rank int, _ failure.ContextIDs)) *formation {
	groupOf := func(first, end, which, boundary int) *group {
		members := make([]failure.Address, end-first)
		for i := range members {
			rank, contexts := member(first + i)
			members[i] = failure.Address{Rank: rank, Context: contexts[which]}
		}
		return c.deriveGroup(members, boundary)
	}
	switch {
	case !inter:
		return &formation{whole: groupOf(0, n, 0, 0)}
	case boundary <= 0:
		return nil
	}
	return &formation{groupOf(0, n, 0, boundary), [2]*group{groupOf(0, boundary, 1, 0), groupOf(boundary, n, 1, 0)}}
}

// deriveGroup shares c's placement with a group whose members lie on the same nodes, as those of a Dup do.
func (c *Comm) deriveGroup(members []failure.Address, boundary int) *group {
	w := c.world
	sameNode := func(a, b failure.Address) bool { return w.nodeOf(a.Rank) == w.nodeOf(b.Rank) }
	if boundary == c.boundary && slices.EqualFunc(members, c.members, sameNode) {
		return w.groupWith(c.placement, members, boundary)
	}
	return w.newGroup(members, boundary)
}

// successors is where goroutines that share a group find the groups that are derived from it.
type successors struct {
	mu      sync.Mutex
	filling *candidateTable

	formed map[candidate]*sharedFormation
}

// A sharedFormation is one that some ranks have yet to take.
type sharedFormation struct {
	*formation
	users int
}

// share returns the same formation to all users of a key. The first calls form. The last
// deletes the entry, or the oldest communicator would keep all later ones alive.
func (s *successors) share(key candidate, users int, form func() *formation) *formation {
	s.mu.Lock()
	defer s.mu.Unlock()
	shared := s.formed[key]
	if shared == nil {
		shared = &sharedFormation{form(), users}
		if s.formed == nil {
			s.formed = map[candidate]*sharedFormation{}
		}
		s.formed[key] = shared
	}
	shared.users--
	if shared.users == 0 {
		delete(s.formed, key)
	}
	return shared.formation
}

// A candidateTable is the candidates of one Dup or Split on goroutines.
type candidateTable struct {
	entries []tableEntry // by member
	missing atomic.Int32
	once    sync.Once
}

type tableEntry struct {
	candidate
	entered   bool
	formation *formation // of its color, or nil
}

// enter puts a member in the table that is being filled. A barrier follows, so only one table fills at a time.
// If the barrier fails the member may enter again; its first entry stays, since others may be reading it.
func (s *successors) enter(members, member int, a candidate) *candidateTable {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.filling == nil {
		s.filling = &candidateTable{entries: make([]tableEntry, members)}
		s.filling.missing.Store(int32(members))
	}
	t := s.filling
	if !t.entries[member].entered {
		t.entries[member] = tableEntry{candidate: a, entered: true}
		if t.missing.Add(-1) == 0 {
			s.filling = nil
		}
	}
	return t
}

// form gives each entry of a full table its formation.
func (t *candidateTable) form(c *Comm, inter bool) {
	t.once.Do(func() {
		parts := map[int64][]candidate{}
		for _, e := range t.entries {
			if e.Color != Undefined {
				parts[e.Color] = append(parts[e.Color], e.candidate)
			}
		}
		byColor := map[int64]*formation{}
		for color, part := range parts {
			byColor[color] = c.form(part, inter)
		}
		for i := range t.entries {
			t.entries[i].formation = byColor[t.entries[i].Color]
		}
	})
}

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
func (w *world) form(all []candidate, inter bool) *formation {
	slices.SortStableFunc(all, func(a, b candidate) int { return cmp.Or(cmp.Compare(a.Side, b.Side), cmp.Compare(a.Key, b.Key)) })
	boundary := slices.IndexFunc(all, func(a candidate) bool { return a.Side == 1 })
	return w.formInOrder(len(all), inter, boundary, func(i int) (int, failure.ContextIDs) { return int(all[i].Rank), all[i].Contexts })
}

// formInOrder is form for n members. Side 1 of an intercommunicator starts at boundary, which is -1 if it is empty.
func (w *world) formInOrder(n int, inter bool, boundary int, member func(int) (rank int, _ failure.ContextIDs)) *formation {
	groupOf := func(first, end, which, boundary int) *group {
		members := make([]failure.Address, end-first)
		for i := range members {
			rank, contexts := member(first + i)
			members[i] = failure.Address{Rank: rank, Context: contexts[which]}
		}
		return w.newGroup(members, boundary)
	}
	switch {
	case !inter:
		return &formation{whole: groupOf(0, n, 0, 0)}
	case boundary <= 0:
		return nil
	}
	return &formation{groupOf(0, n, 0, boundary), [2]*group{groupOf(0, boundary, 1, 0), groupOf(boundary, n, 1, 0)}}
}

// successors is where the ranks that share a group find those that are made from it.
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

// share returns what form makes for the first of so many users with one key. The last
// lets go of it, or the oldest communicator would keep all later ones alive.
func (s *successors) share(key candidate, users int, form func() *formation) *formation {
	s.mu.Lock()
	defer s.mu.Unlock()
	shared := s.formed[key]
	if shared == nil {
		if shared = (&sharedFormation{form(), users}); s.formed == nil {
			s.formed = map[candidate]*sharedFormation{}
		}
		s.formed[key] = shared
	}
	if shared.users--; shared.users == 0 {
		delete(s.formed, key)
	}
	return shared.formation
}

// A candidateTable is the candidates of one Dup or Split on goroutines.
type candidateTable struct {
	candidates []candidate // by member
	entered    []bool
	missing    atomic.Int32

	once    sync.Once
	byColor map[int64]*formation
}

// enter puts a member in the table that is being filled. A barrier follows, so there is only
// one. If that fails the member may come again, while others still use its first entry.
func (s *successors) enter(members, member int, a candidate) *candidateTable {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.filling == nil {
		s.filling = &candidateTable{candidates: make([]candidate, members), entered: make([]bool, members)}
		s.filling.missing.Store(int32(members))
	}
	t := s.filling
	if !t.entered[member] {
		if t.candidates[member], t.entered[member] = a, true; t.missing.Add(-1) == 0 {
			s.filling = nil
		}
	}
	return t
}

// formations returns those of a full table, by color.
func (t *candidateTable) formations(w *world, inter bool) map[int64]*formation {
	t.once.Do(func() {
		parts := map[int64][]candidate{}
		for _, a := range t.candidates {
			if a.Color != Undefined {
				parts[a.Color] = append(parts[a.Color], a)
			}
		}
		t.byColor = make(map[int64]*formation, len(parts))
		for color, part := range parts {
			t.byColor[color] = w.form(part, inter)
		}
	})
	return t.byColor
}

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
	filling *roster

	formed map[candidate]*handout
}

// A handout is a formation that some ranks have yet to come for.
type handout struct {
	*formation
	takers int
}

// share returns what form makes for the first of so many takers with one key. The last
// lets go of it, or the oldest communicator would keep all later ones alive.
func (s *successors) share(key candidate, takers int, form func() *formation) *formation {
	s.mu.Lock()
	defer s.mu.Unlock()
	h := s.formed[key]
	if h == nil {
		if h = (&handout{form(), takers}); s.formed == nil {
			s.formed = map[candidate]*handout{}
		}
		s.formed[key] = h
	}
	if h.takers--; h.takers == 0 {
		delete(s.formed, key)
	}
	return h.formation
}

// A roster is the candidates of one Dup or Split on goroutines.
type roster struct {
	candidates []candidate // by member
	enrolled   []bool
	missing    atomic.Int32

	once    sync.Once
	byColor map[int64]*formation
}

// enrol enters a member in the roster that is being filled. A barrier follows, so there is only
// one. If that fails the member may come again, while others still use its first entry.
func (s *successors) enrol(members, member int, a candidate) *roster {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.filling == nil {
		s.filling = &roster{candidates: make([]candidate, members), enrolled: make([]bool, members)}
		s.filling.missing.Store(int32(members))
	}
	r := s.filling
	if !r.enrolled[member] {
		if r.candidates[member], r.enrolled[member] = a, true; r.missing.Add(-1) == 0 {
			s.filling = nil
		}
	}
	return r
}

// formations returns those of a full roster, by color.
func (r *roster) formations(w *world, inter bool) map[int64]*formation {
	r.once.Do(func() {
		parts := map[int64][]candidate{}
		for _, a := range r.candidates {
			if a.Color != Undefined {
				parts[a.Color] = append(parts[a.Color], a)
			}
		}
		r.byColor = make(map[int64]*formation, len(parts))
		for color, part := range parts {
			r.byColor[color] = w.form(part, inter)
		}
	})
	return r.byColor
}

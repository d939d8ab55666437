// Package match holds a communicator's posted receives and unexpected messages,
// and pairs them by MPI's rule: the oldest that fits. Every operation takes
// constant time, with wildcards too. Nothing here locks.
package match

import (
	"cmp"
	"slices"

	"github.com/allfold/allfold/coll/internal/table"
)

// Special tags and sources. The user's tags are not negative.
const (
	Any           = -1
	CollectiveTag = -2 // less the lane; Any matches neither these nor the following
	NeighborTag   = CollectiveTag - Lanes
	SubsetTag     = NeighborTag - 1
	SparseTag     = SubsetTag - 1 // and the one below it; a receive takes these from any source
	LeastTag      = SparseTag - 1
)

// Lanes is how many segments of a collective can be in flight. Each has a tag of its own.
const Lanes = 4

// IsCollective reports whether a tag is the library's own.
func IsCollective(tag int) bool { return tag <= CollectiveTag }

// An Envelope describes a message.
type Envelope struct {
	From  int // a world rank
	Tag   int
	Hash  uint64 // a collective's signature hash, or else the structure of the element type
	Len   int    // elements
	Total int    // of a collective: elements in the block that this is a segment of
}

// keyOf files the messages and receives of a sparse exchange as if all were of one source.
func keyOf(from, tag int) table.Key {
	if tag <= SparseTag {
		from = 0
	}
	return table.Key{Source: from, Number: int64(tag)}
}

// wildcards returns the other keys that match a message of the user's.
func wildcards(k table.Key) [3]table.Key {
	return [...]table.Key{{Source: Any, Number: k.Number}, {Source: k.Source, Number: Any}, {Source: Any, Number: Any}}
}

func isWild(k table.Key) bool { return k.Source == Any || k.Number == Any }

// A Receive is a place among the Posted, for an owner of type T.
type Receive[T any] struct {
	node  table.Node[Receive[T]]
	owner *T
	later *Receive[T] // while it is not in the table
	order uint64
}

// Posted is the receives that wait for a message. Most messages come in the order of their
// receives, so those wait in a queue, and move to the table only once one is out of turn.
type Posted[T any] struct {
	first, last *Receive[T] // of the queue, whose receives are newer than the table's
	table       table.Table[Receive[T]]
	count       uint64
	wild        int
}

// Post adds a receive.
func (p *Posted[T]) Post(r *Receive[T], owner *T, from, tag int) {
	r.owner, r.node.Key = owner, keyOf(from, tag)
	if p.first == nil {
		p.first = r
	} else {
		p.last.later = r
	}
	p.last = r
}

// dequeue removes the first receive, and keeps no pointer to it.
func (p *Posted[T]) dequeue(first *Receive[T]) {
	p.first, first.later = first.later, nil
	if first == p.last {
		p.last = nil
	}
}

// index moves the queue to the table.
func (p *Posted[T]) index() {
	for r := p.first; r != nil; r = p.first {
		p.dequeue(r)
		p.count++
		r.order = p.count
		if isWild(r.node.Key) {
			p.wild++
		}
		p.table.Push(&r.node, r)
	}
}

// Remove takes back a receive that is posted.
func (p *Posted[T]) Remove(r *Receive[T]) {
	if r == p.first {
		p.dequeue(r)
	} else {
		p.removeIndexed(r)
	}
}

func (p *Posted[T]) removeIndexed(r *Receive[T]) {
	p.index()
	p.table.Remove(&r.node)
	if isWild(r.node.Key) {
		p.wild--
	}
}

// Next is the short way for Find, and may return nil where that would not.
func (p *Posted[T]) Next(from, tag int) *T {
	if r := p.first; r != nil && p.table.Keys() == 0 && r.node.Source == from && r.node.Number == int64(tag) {
		return r.owner
	}
	return nil
}

// Find returns the owner of the oldest receive that matches a message, or nil.
func (p *Posted[T]) Find(from, tag int) *T {
	if owner := p.Next(from, tag); owner != nil {
		return owner
	}
	p.index()
	key := keyOf(from, tag)
	best := p.table.Oldest(key)
	if p.wild > 0 && !IsCollective(tag) {
		for _, k := range wildcards(key) {
			if r := p.table.Oldest(k); r != nil && (best == nil || r.order < best.order) {
				best = r
			}
		}
	}
	if best == nil {
		return nil
	}
	return best.owner
}

// A Message is a place among the Unexpected, for an owner of type T.
type Message[T any] struct {
	exact table.Node[Message[T]]
	wild  *[3]table.Node[Message[T]]
	owner *T
	order uint64
}

// Unexpected is the messages that wait for a receive.
type Unexpected[T any] struct {
	exact, wild table.Table[Message[T]]
	count       uint64
	// The wild table costs three more nodes for each message, so it starts at the first receive that needs it.
	indexed bool
}

// Add queues a message.
func (u *Unexpected[T]) Add(m *Message[T], owner *T, from, tag int) {
	u.count++
	m.owner, m.order = owner, u.count
	m.exact.Key = keyOf(from, tag)
	u.exact.Push(&m.exact, m)
	if u.indexed {
		u.index(m)
	}
}

func (u *Unexpected[T]) index(m *Message[T]) {
	if IsCollective(int(m.exact.Number)) {
		return
	}
	if m.wild == nil {
		m.wild = new([3]table.Node[Message[T]])
	}
	for i, k := range wildcards(m.exact.Key) {
		m.wild[i].Key = k
		u.wild.Push(&m.wild[i], m)
	}
}

// Remove takes out a message that is queued.
func (u *Unexpected[T]) Remove(m *Message[T]) {
	u.exact.Remove(&m.exact)
	if u.indexed && !IsCollective(int(m.exact.Number)) {
		for i := range m.wild {
			u.wild.Remove(&m.wild[i])
		}
	}
}

// Empty reports whether no message waits.
func (u *Unexpected[T]) Empty() bool { return u.exact.Keys() == 0 }

// Find returns the owner of the oldest message that matches a receive, or nil.
func (u *Unexpected[T]) Find(from, tag int) *T {
	if u.Empty() {
		return nil
	}
	messages, key := &u.exact, keyOf(from, tag)
	if isWild(key) {
		u.startIndex()
		messages = &u.wild
	}
	if m := messages.Oldest(key); m != nil {
		return m.owner
	}
	return nil
}

func (u *Unexpected[T]) startIndex() {
	if !u.indexed {
		u.indexed = true
		for _, m := range u.inOrder() {
			u.index(m)
		}
	}
}

func (u *Unexpected[T]) inOrder() []*Message[T] {
	return slices.SortedFunc(u.exact.All, func(a, b *Message[T]) int { return cmp.Compare(a.order, b.order) })
}

// Clear removes all the messages, and returns their owners, oldest first.
func (u *Unexpected[T]) Clear() (owners []*T) {
	for _, m := range u.inOrder() {
		u.Remove(m)
		owners = append(owners, m.owner)
	}
	*u = Unexpected[T]{}
	return owners
}

// Package match holds a communicator's posted receives and unexpected messages,
// and pairs them by MPI's rule: the oldest that fits. Every operation takes
// constant time, with wildcards too. Nothing here locks.
package match

import (
	"cmp"
	"slices"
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
func keyOf(from, tag int) key {
	if tag <= SparseTag {
		from = 0
	}
	return key{from, tag}
}

// wildcards returns the other keys that match a message of the user's.
func wildcards(from, tag int) [3]key { return [...]key{{Any, tag}, {from, Any}, {Any, Any}} }

// A Receive is a place among the Posted, for an owner of type T.
type Receive[T any] struct {
	node  node[Receive[T]]
	owner *T
	later *Receive[T] // while it is not in the table
	order uint64
}

func (r *Receive[T]) isWild() bool { return r.node.from == Any || r.node.tag == Any }

// Posted is the receives that wait for a message. Most messages come in the order of their
// receives, so those wait in a queue, and move to the table only once one is out of turn.
type Posted[T any] struct {
	first, last *Receive[T] // of the queue, whose receives are newer than the table's
	table       table[Receive[T]]
	count       uint64
	wild        int
}

// Post adds a receive.
func (p *Posted[T]) Post(r *Receive[T], owner *T, from, tag int) {
	if r.owner, r.node.key = owner, keyOf(from, tag); p.first == nil {
		p.first = r
	} else {
		p.last.later = r
	}
	p.last = r
}

// dequeue removes the first receive, and keeps no pointer to it.
func (p *Posted[T]) dequeue(first *Receive[T]) {
	if p.first, first.later = first.later, nil; first == p.last {
		p.last = nil
	}
}

// index moves the queue to the table.
func (p *Posted[T]) index() {
	for r := p.first; r != nil; r = p.first {
		p.dequeue(r)
		p.count++
		if r.order = p.count; r.isWild() {
			p.wild++
		}
		p.table.push(&r.node, r.node.key, r)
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
	if p.table.remove(&r.node); r.isWild() {
		p.wild--
	}
}

// Next is the short way for Find, and may return nil where that would not.
func (p *Posted[T]) Next(from, tag int) *T {
	if r := p.first; r != nil && p.table.keys == 0 && r.node.key == (key{from, tag}) {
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
	best := p.table.oldest(keyOf(from, tag))
	if p.wild > 0 && !IsCollective(tag) {
		for _, k := range wildcards(from, tag) {
			if n := p.table.oldest(k); n != nil && (best == nil || n.owner.order < best.owner.order) {
				best = n
			}
		}
	}
	if best == nil {
		return nil
	}
	return best.owner.owner
}

// A Message is a place among the Unexpected, for an owner of type T.
type Message[T any] struct {
	exact node[Message[T]]
	wild  *[3]node[Message[T]]
	owner *T
	order uint64
}

// Unexpected is the messages that wait for a receive.
type Unexpected[T any] struct {
	exact, wild table[Message[T]]
	count       uint64
	// The wild table costs three more nodes for each message, so it starts at the first receive that needs it.
	indexed bool
}

// Add queues a message.
func (u *Unexpected[T]) Add(m *Message[T], owner *T, from, tag int) {
	u.count++
	m.owner, m.order = owner, u.count
	if u.exact.push(&m.exact, keyOf(from, tag), m); u.indexed {
		u.index(m)
	}
}

func (u *Unexpected[T]) index(m *Message[T]) {
	if IsCollective(m.exact.tag) {
		return
	}
	if m.wild == nil {
		m.wild = new([3]node[Message[T]])
	}
	for i, k := range wildcards(m.exact.from, m.exact.tag) {
		u.wild.push(&m.wild[i], k, m)
	}
}

// Remove takes out a message that is queued.
func (u *Unexpected[T]) Remove(m *Message[T]) {
	if u.exact.remove(&m.exact); u.indexed && !IsCollective(m.exact.tag) {
		for i := range m.wild {
			u.wild.remove(&m.wild[i])
		}
	}
}

// Empty reports whether no message waits.
func (u *Unexpected[T]) Empty() bool { return u.exact.keys == 0 }

// Find returns the owner of the oldest message that matches a receive, or nil.
func (u *Unexpected[T]) Find(from, tag int) *T {
	if u.Empty() {
		return nil
	}
	table, k := &u.exact, keyOf(from, tag)
	if k.from == Any || tag == Any {
		if table = &u.wild; !u.indexed {
			u.indexed = true
			for _, m := range u.inOrder() {
				u.index(m)
			}
		}
	}
	if n := table.oldest(k); n != nil {
		return n.owner.owner
	}
	return nil
}

func (u *Unexpected[T]) inOrder() (messages []*Message[T]) {
	for n := range u.exact.all {
		messages = append(messages, n.owner)
	}
	slices.SortFunc(messages, func(a, b *Message[T]) int { return cmp.Compare(a.order, b.order) })
	return messages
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

// Package table is an intrusive hash table of queues: nodes lie in their elements, so adding one allocates nothing.
package table

// A Key is a message's source and its tag, or its number on a link.
type Key struct {
	Source int
	Number int64
}

// hash keeps each run of 64 numbers in adjacent buckets, which saves a cache miss for each.
// All the other bits decide where the run lies, so that no stride fills one bucket.
func (k Key) hash() uint {
	const odd = 0x9e3779b97f4a7c15
	run := (uint64(k.Number>>6) + uint64(k.Source)*odd) * odd
	run = (run ^ run>>32) * odd
	return uint(k.Number) + uint(run>>32)
}

// A Node is an element's place in a Table. Those of one key form a circular list.
type Node[T any] struct {
	Key        // it must not change while the node is listed
	element    *T
	next, prev *Node[T]
	chain      *Node[T] // of a key's oldest node: the oldest of the bucket's next key
}

// Listed reports whether n is in a table.
func (n *Node[T]) Listed() bool { return n.next != nil }

// A Table is a queue for each key. The zero value is empty.
type Table[T any] struct {
	buckets []*Node[T] // a power of two
	keys    int
}

// Keys returns how many keys have an element.
func (t *Table[T]) Keys() int { return t.keys }

// slot returns the pointer to the oldest node of a key, which is nil if there is none.
func (t *Table[T]) slot(k Key) **Node[T] {
	slot := &t.buckets[k.hash()&uint(len(t.buckets)-1)]
	for *slot != nil && (*slot).Key != k {
		slot = &(*slot).chain
	}
	return slot
}

// Oldest returns the first element of a key's queue, or nil.
func (t *Table[T]) Oldest(k Key) *T {
	if t.keys == 0 {
		return nil
	}
	if n := *t.slot(k); n != nil {
		return n.element
	}
	return nil
}

// Push appends an element to the queue of n's key.
func (t *Table[T]) Push(n *Node[T], element *T) {
	if 4*t.keys >= len(t.buckets) {
		t.grow()
	}
	n.element = element
	slot := t.slot(n.Key)
	if oldest := *slot; oldest != nil {
		n.next, n.prev = oldest, oldest.prev
		oldest.prev.next, oldest.prev = n, n
		return
	}
	n.next, n.prev = n, n
	*slot = n
	t.keys++
}

// Remove takes n out, if it is listed.
func (t *Table[T]) Remove(n *Node[T]) {
	if !n.Listed() {
		return
	}
	switch slot := t.slot(n.Key); {
	case n.next == n:
		*slot = n.chain
		t.keys--
	case *slot == n:
		*slot = n.next
		n.next.chain = n.chain
	}
	n.prev.next, n.next.prev = n.next, n.prev
	n.next, n.prev, n.chain = nil, nil, nil
}

func (t *Table[T]) grow() {
	old := t.buckets
	t.buckets = make([]*Node[T], max(16, 2*len(old)))
	for _, n := range old {
		for n != nil {
			chain := n.chain
			n.chain = nil
			*t.slot(n.Key) = n
			n = chain
		}
	}
}

// All yields every element, in no order.
func (t *Table[T]) All(yield func(*T) bool) {
	for _, oldest := range t.buckets {
		for ; oldest != nil; oldest = oldest.chain {
			for n, more := oldest, true; more; n, more = n.next, n.next != oldest {
				if !yield(n.element) {
					return
				}
			}
		}
	}
}

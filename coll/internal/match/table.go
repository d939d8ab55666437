package match

// A key is a source and a tag. Either may be Any.
type key struct{ from, tag int }

func (k key) hash() uint {
	const odd = 0x9e3779b97f4a7c15
	return uint((uint64(k.from)<<32 + uint64(k.tag)) * odd >> 32)
}

// A node is in a circular list of those with its key, oldest first.
type node[T any] struct {
	key
	owner      *T
	next, prev *node[T]
	chain      *node[T] // of the oldest: the oldest of the bucket's next key
}

// A table is a queue for each key. Its nodes lie in their owners, so a push allocates nothing.
type table[T any] struct {
	buckets []*node[T] // a power of two
	keys    int
}

// slot returns the pointer to the oldest node of a key, which is nil if there is none.
func (t *table[T]) slot(k key) **node[T] {
	slot := &t.buckets[k.hash()&uint(len(t.buckets)-1)]
	for *slot != nil && (*slot).key != k {
		slot = &(*slot).chain
	}
	return slot
}

func (t *table[T]) oldest(k key) *node[T] {
	if t.keys == 0 {
		return nil
	}
	return *t.slot(k)
}

func (t *table[T]) push(n *node[T], k key, owner *T) {
	if 4*t.keys >= len(t.buckets) {
		t.grow()
	}
	n.key, n.owner = k, owner
	slot := t.slot(k)
	if oldest := *slot; oldest != nil {
		n.next, n.prev = oldest, oldest.prev
		oldest.prev.next, oldest.prev = n, n
		return
	}
	n.next, n.prev, *slot = n, n, n
	t.keys++
}

func (t *table[T]) remove(n *node[T]) {
	switch slot := t.slot(n.key); {
	case n.next == n:
		*slot = n.chain
		t.keys--
	case *slot == n:
		*slot, n.next.chain = n.next, n.chain
		fallthrough
	default:
		n.prev.next, n.next.prev = n.next, n.prev
	}
	n.next, n.prev, n.chain = nil, nil, nil
}

func (t *table[T]) grow() {
	old := t.buckets
	t.buckets = make([]*node[T], max(16, 2*len(old)))
	for _, n := range old {
		for n != nil {
			chain := n.chain
			n.chain = nil
			*t.slot(n.key), n = n, chain
		}
	}
}

// all yields every node, in no order.
func (t *table[T]) all(yield func(*node[T]) bool) {
	for _, oldest := range t.buckets {
		for ; oldest != nil; oldest = oldest.chain {
			for n, more := oldest, true; more; n, more = n.next, n.next != oldest {
				if !yield(n) {
					return
				}
			}
		}
	}
}

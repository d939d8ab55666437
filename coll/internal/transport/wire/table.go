package wire

// A table finds messages by number. Consecutive numbers are adjacent in it, where a map would miss the cache for each.
type table[T any] struct {
	buckets []*entry[T] // a power of two
	len     int
}

// An entry lies in its owner.
type entry[T any] struct {
	number uint64
	owner  *T // nil unless it is in a table
	chain  *entry[T]
}

// bucket shifts each run of 64 numbers by a hash, so that no stride puts all in one bucket.
func (t *table[T]) bucket(number uint64) **entry[T] {
	const odd = 0x9e3779b97f4a7c15
	return &t.buckets[(number+number>>6*odd>>32)&uint64(len(t.buckets)-1)]
}

func (t *table[T]) add(e *entry[T], owner *T) {
	if t.len++; t.len > len(t.buckets) {
		old := t.buckets
		t.buckets = make([]*entry[T], max(16, 2*len(old)))
		for _, moved := range old {
			for moved != nil {
				b, next := t.bucket(moved.number), moved.chain
				moved.chain, *b = *b, moved
				moved = next
			}
		}
	}
	b := t.bucket(e.number)
	e.owner, e.chain, *b = owner, *b, e
}

// find returns nil if there is no such message.
func (t *table[T]) find(number uint64) *T {
	if t.len > 0 {
		for e := *t.bucket(number); e != nil; e = e.chain {
			if e.number == number {
				return e.owner
			}
		}
	}
	return nil
}

// remove takes e out, if it is in.
func (t *table[T]) remove(e *entry[T]) {
	if e.owner == nil {
		return
	}
	link := t.bucket(e.number)
	for *link != e {
		link = &(*link).chain
	}
	*link, e.owner, e.chain = e.chain, nil, nil
	t.len--
}

func (e *entry[T]) listed() bool { return e.owner != nil }

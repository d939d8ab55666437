// Package list is an intrusive queue: links lie in their elements, so adding one allocates nothing.
package list

// A Link is an element's place in a List.
type Link[T any] struct {
	next, prev *Link[T]
	element    *T
}

// Listed reports whether l is in a list.
func (l *Link[T]) Listed() bool { return l.next != nil }

// Remove takes l out of its list, if it is in one.
func (l *Link[T]) Remove() {
	next, prev := l.next, l.prev
	if next != nil {
		prev.next, next.prev = next, prev
		l.next, l.prev = nil, nil
	}
}

// A List is a queue. The zero value is empty, and must not be copied once used.
type List[T any] struct{ root Link[T] }

// Push appends an element, by one of its links that is in no list.
func (q *List[T]) Push(l *Link[T], element *T) {
	last := q.root.prev
	if last == nil {
		last = &q.root
	}
	l.element = element
	l.next, l.prev = &q.root, last
	q.root.prev, last.next = l, l
}

// PushFront is Push at the other end.
func (q *List[T]) PushFront(l *Link[T], element *T) {
	first := q.root.next
	if first == nil {
		first = &q.root
	}
	l.element = element
	l.next, l.prev = first, &q.root
	q.root.next, first.prev = l, l
}

// First returns the oldest element, or nil.
func (q *List[T]) First() *T {
	if q.root.next == nil {
		return nil
	}
	return q.root.next.element
}

// All yields the elements, oldest first. The loop may remove only the one that it is given.
func (q *List[T]) All(yield func(*T) bool) {
	for l := q.root.next; l != nil && l != &q.root; {
		next := l.next
		if !yield(l.element) {
			return
		}
		l = next
	}
}

// Snapshot returns the elements, for a loop that may remove any of them.
func (q *List[T]) Snapshot() (elements []*T) {
	for element := range q.All {
		elements = append(elements, element)
	}
	return elements
}

package dtype

import (
	"fmt"
	"sync/atomic"
)

// mostPieces keeps a Concat of Concats from doubling without bound.
const mostPieces = 1 << 22

// Concat returns the elements of some views, one after another. They may lie in separate
// allocations, such as a model's tensors, which it keeps alive. It works wherever a view
// does. Its cost follows the number of views, of which there may be 2^22, counting those in a nested Concat.
func Concat[T any](views ...View[T]) View[T] {
	var arithmetic checked
	count, n := 0, 0
	for i, v := range views {
		if err := v.Err(); err != nil {
			return failedView[T](fmt.Errorf("Concat: views[%d]: %w", i, err))
		}
		var r region
		r.set(v.handle(), sizeOf[T]())
		first, end := r.pieceRange()
		if count, n = count+end-first, arithmetic.add(n, r.n); count > mostPieces {
			return badView[T]("Concat: it has more than %d views", mostPieces)
		}
	}
	if arithmetic.overflow {
		return badView[T]("Concat: the number of elements overflows an int")
	}
	j := &joint{handles: make([]handle, 0, count), pieces: make([]region, count), id: joints.Add(1), areSlices: true}
	l, size, end := &list{joint: j, ends: make([]int, 0, count)}, sizeOf[T](), 0
	for _, v := range views {
		for at := 0; at < v.Len(); {
			piece := v.handle().pieceAt(at, size)
			at, end = at+piece.n, end+piece.n
			j.areSlices = j.areSlices && piece.outline == nil && piece.form == 0
			j.pieces[len(j.handles)].set(piece, size)
			j.handles, l.ends = append(j.handles, piece), append(l.ends, end)
		}
	}
	switch count {
	case 0:
		return View[T]{}
	case 1:
		return viewOf[T](j.handles[0])
	}
	return viewOf[T](handle{n: n, outline: outlineOf(region{size: size, loop: shape{count: 1, block: n, body: l}, n: n})})
}

// pieceAt returns the elements from element from on, as far as they are in one piece.
func (h handle) pieceAt(from, size int) handle {
	n := h.n - from
	if h.outline != nil && h.outline.joined() {
		body := h.outline.loop.body
		i, within := body.find(int(h.form) + from)
		h, from = body.joint.handles[i], within
	}
	return h.sub(from, min(n, h.n-from), size)
}

// A joint is the pieces of a Concat. Each has its own base, since no pointer may be reached from
// another allocation's. A region over them has none, nor a span, and covers two pieces or more.
type joint struct {
	handles   []handle
	pieces    []region // the same, spelled out
	areSlices bool     // each has adjacent elements
	id        uint64   // for verdicts, which must not keep it alive
}

var joints atomic.Uint64

func (r *region) joined() bool { return r.loop.body != nil && r.loop.body.joint != nil }

func (r *region) pieceRange() (first, end int) {
	if !r.joined() {
		return 0, min(1, r.n)
	}
	return r.loop.body.partsOf(r.first, r.n)
}

// partsOf returns the range of parts that hold n > 0 elements, from element from on. l must have ends.
func (l *list) partsOf(from, n int) (first, end int) {
	if n == l.ends[len(l.ends)-1] {
		return 0, len(l.ends)
	}
	first, _ = l.find(from)
	last, _ := l.find(from + n - 1)
	return first, last + 1
}

// pieceAt returns up to n elements from element from on, as far as they are in one piece.
func (r *region) pieceAt(from, n int) (piece region) {
	if piece = *r; r.joined() {
		var i int
		i, from = r.loop.body.find(r.first + from)
		piece = r.loop.body.joint.pieces[i]
	}
	piece.narrow(from, min(n, piece.n-from))
	return piece
}

// pieces yields the parts of r that are not joined, nor empty.
func (r *region) pieces(yield func(region) bool) {
	for at := 0; at < r.n; {
		piece := r.pieceAt(at, r.n-at)
		if at += piece.n; !yield(piece) {
			return
		}
	}
}

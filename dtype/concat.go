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
	for i := range views {
		v := &views[i]
		if v.err != nil {
			return View[T]{err: fmt.Errorf("Concat: views[%d]: %w", i, v.err)}
		}
		first, end := v.pieceRange()
		if count, n = count+end-first, arithmetic.add(n, v.n); count > mostPieces {
			return badView[T]("Concat: it has more than %d views", mostPieces)
		}
	}
	if arithmetic.overflow {
		return badView[T]("Concat: the number of elements overflows an int")
	}
	j := &joint{pieces: make([]region, 0, count), id: joints.Add(1)}
	l, size := &list{joint: j, ends: make([]int, 0, count)}, 0
	for i := range views {
		for piece := range views[i].pieces {
			size += piece.n
			j.pieces, l.ends = append(j.pieces, piece), append(l.ends, size)
		}
	}
	switch count {
	case 0:
		return View[T]{}
	case 1:
		return View[T]{region: j.pieces[0]}
	}
	return View[T]{region: region{size: sizeOf[T](), loop: shape{count: 1, block: n, body: l}, n: n}}
}

// A joint is the pieces of a Concat. Each has its own base, since no pointer may be reached from
// another allocation's. A region over them has none, nor a span, and covers two pieces or more.
type joint struct {
	pieces []region
	id     uint64 // for verdicts, which must not keep it alive
}

var joints atomic.Uint64

func (r *region) joined() bool { return r.loop.body != nil && r.loop.body.joint != nil }

func (r *region) pieceRange() (first, end int) {
	if !r.joined() {
		return 0, min(1, r.n)
	}
	first, _ = r.loop.body.find(r.first)
	last, _ := r.loop.body.find(r.first + r.n - 1)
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

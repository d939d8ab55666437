package kernels

import (
	"cmp"
	"math/bits"

	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/kernels/asm"
)

// A tree computes several totals side by side, grouped as Total says. Each has a lane, and
// an operand is one element for each lane. A dst is an operand too, of at most a tile.
type tree[T any] struct {
	*kernel

	// Lane j of operand i is i*along + j*across bytes after first.
	first         *T
	along, across int
	// Without first, it is element i+j of view.
	view  dtype.View[T]
	widen *kernel // if the view's elements are really halves

	err error // of the view's calls; their arguments have been checked
}

// firstPart returns the largest power of two below n.
func firstPart(n int) int { return 1 << (bits.Len(uint(n-1)) - 1) }

// open makes element i+j of x lane j of operand i.
func (t *tree[T]) open(k *kernel, x *dtype.View[T]) {
	t.kernel, t.view = k, *x
	if elements, packed := x.Contiguous(); packed {
		t.first, t.along = &elements[0], k.size
	} else if run, regular := x.Run(); regular && run.Block == 1 {
		t.first, t.along = run.First, run.Stride
	}
	t.across = t.along
}

func (t *tree[T]) check(err error) { t.err = cmp.Or(t.err, err) }

func (t *tree[T]) at(i int) *T { return bytesAfter(t.first, i*t.along) }

// hasTotals reports whether the Totals kernel can reduce operands that are step apart.
func (t *tree[T]) hasTotals(step int) bool { return t.kernel.totals != nil && step*t.along == t.size }

// merges reports whether operands of so many lanes, step apart, join up as one of more lanes.
func (t *tree[T]) merges(lanes, step int) bool { return t.across == t.along && step == lanes }

// total reduces n operands, step apart from operand i on.
func (t *tree[T]) total(dst []T, i, n, step int) {
	switch lanes := len(dst); {
	case t.hasTotals(step) && lanes == 1:
		t.totalAdjacent(base(dst), pointer(t.at(i)), n)
	case t.hasTotals(step) && n <= asm.LongestBlock:
		t.totalBlocks(nil, base(dst), pointer(t.at(i)), pointer(t.at(i)), lanes, n, t.across)
	case t.kernel.totals != nil && t.first == nil && step == 1 && lanes == 1 && n <= asm.LongestBlock:
		t.totalOfView(dst, i, n)
	case n == 1:
		t.load(dst, i)
	case t.order == Commutative:
		t.inRows(dst, i, n, step)
	case n == 2:
		t.pair(dst, i, i+step)
	case t.merges(lanes, step) && n <= tileLen(sizeOf[T]())/lanes:
		t.pairNeighbours(dst, i, n)
	default:
		half := firstPart(n)
		t.total(dst, i, half, step)
		t.combine(dst, func(rest []T) { t.total(rest, i+half*step, n-half, step) })
	}
}

// combine applies the op to dst and an operand that fill makes.
func (t *tree[T]) combine(dst []T, fill func([]T)) {
	right := borrowTile[T](t.kernel)
	fill(right[:len(dst)])
	t.reduceChunk(base(dst), base(dst), base(right), len(dst))
	returnTile(t.kernel, right)
}

// totalOfView totals a block where it lies if it is adjacent there. Packing any other is faster than a call for each row.
func (t *tree[T]) totalOfView(dst []T, i, n int) {
	if cursor := t.view.Cursor(i); t.widen == nil && cursor.Run().Block >= n {
		t.totalAdjacent(base(dst), pointer(cursor.Run().First), n)
		return
	}
	packed := borrowBlock[T]()
	t.load(packed[:n], i)
	t.totalAdjacent(base(dst), base(packed), n)
	returnBlock(packed)
}

// pairNeighbours is total in order, for operands that fit a tile: each pass pairs them off, and carries an odd one over.
func (t *tree[T]) pairNeighbours(dst []T, i, n int) {
	tile, lanes := borrowTile[T](t.kernel), len(dst)
	first, stride := &tile[0], lanes*t.size
	if t.first != nil && (lanes == 1 || t.along == t.size) {
		first, stride = t.at(i), lanes*t.along
	} else {
		t.load(tile[:n*lanes], i)
	}
	for ; n > 1; n, first, stride = (n+1)/2, &tile[0], lanes*t.size {
		every := func(from, count int) dtype.Run[T] {
			return dtype.Run[T]{First: bytesAfter(first, from*stride), Count: count, Block: lanes, Stride: 2 * stride}
		}
		if t.reduceRuns(tile[:n/2*lanes], every(0, n/2), every(1, n/2)); n%2 == 1 {
			gather(tile[n/2*lanes:], every(n-1, 1))
		}
	}
	copy(dst, tile)
	returnTile(t.kernel, tile)
}

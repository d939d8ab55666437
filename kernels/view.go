package kernels

import "github.com/allfold/allfold/dtype"

const (
	// A run shorter than this does not pay for a call.
	shortRun = 16
	// One of so many bytes does, however few its elements.
	shortRunBytes = 256
	// So many short runs in a row mean an irregular layout, not just the edge of a block.
	irregularAfter = 3
	// Views of several runs are packed whole if they fill so many tiles at most. Walking them would take longer.
	stagedTiles = 4
)

// ReduceView is [Reduce] over views, which may have three different layouts.
// It never writes a gap, and reads nothing beyond the elements.
//
// dst must not name an element twice. It may be the same elements, in the same
// order, as left or right.
func ReduceView[T any](dst, left, right dtype.View[T], op Op[T]) error {
	if op.untyped().reduceRegular(rawOf(&dst), rawOf(&left), rawOf(&right)) {
		return nil
	}
	return reduceViews(&dst, &left, &right, op)
}

func (k *kernel) paysForCall(n int) bool { return n >= shortRun || n*k.size >= shortRunBytes }

func reduceViews[T any](dst, left, right *dtype.View[T], op Op[T]) error {
	accumulates, err := checkViews(dst, left, right, op)
	if err != nil {
		return err
	}
	k := op.untyped()
	if k.isSum && accumulates && dst.Len() >= shortRun && addIndexed(k.kind, dst, right) {
		return nil
	}
	areRuns := isRun(*dst) && isRun(*left) && isRun(*right)
	if !areRuns && k.size > 0 && !k.paysForCall(1) && 0 < dst.Len() && dst.Len() <= tileLen(k.size)*stagedTiles {
		return reduceStaged(k, *dst, *left, *right)
	}
	d, l, r := dst.Cursor(0), left.Cursor(0), right.Cursor(0)
	for at, short := 0, 0; at < dst.Len() && k.size > 0; {
		x, y, z := d.Run(), l.Run(), r.Run()
		block := min(x.Block, y.Block, z.Block)
		x, y, z = x.Cut(block), y.Cut(block), z.Cut(block)
		x.Count = min(x.Count, y.Count, z.Count)
		n := x.Count * block
		short++
		if k.paysForCall(n) {
			short = 0
		}
		if short > irregularAfter || k.strided == nil && !k.paysForCall(block) && n >= shortRun {
			n, short = min(tileLen(k.size), dst.Len()-at), irregularAfter
			if err := reduceStaged(k, dst.Sub(at, at+n), left.Sub(at, at+n), right.Sub(at, at+n)); err != nil {
				return err
			}
		} else {
			reduceRun(k, x, y, z)
		}
		if at += n; at < dst.Len() {
			d.Advance(n)
			l.Advance(n)
			r.Advance(n)
		}
	}
	return nil
}

// checkViews also reports whether dst is left.
func checkViews[T any](dst, left, right *dtype.View[T], op Op[T]) (accumulates bool, _ error) {
	for _, err := range [...]error{op.Err(), dst.Writable(), left.Err(), right.Err()} {
		if err != nil {
			return false, err
		}
	}
	if left.Len() != dst.Len() || right.Len() != dst.Len() {
		return false, lengthError(dst.Len(), left.Len(), right.Len())
	}
	sharing := dtype.Overlap(*dst, *left)
	switch {
	case sharing == dtype.Partial:
		return false, overlapError("left")
	case dtype.Overlap(*dst, *right) == dtype.Partial:
		return false, overlapError("right")
	}
	return sharing == dtype.Same, nil
}

func isRun[T any](v dtype.View[T]) bool {
	_, regular := v.Run()
	return regular
}

// reduceStaged packs the views, so that one call serves all their elements.
func reduceStaged[T any](k *kernel, dst, left, right dtype.View[T]) error {
	n := dst.Len()
	room := k.element.borrow(2 * n)
	defer room.giveBack()
	x, y := packedIn(sliceOf[T](room.array, n), left), packedIn(sliceOf[T](room.from(n), n), right)
	result, adjacent := dst.Contiguous()
	if !adjacent {
		result = sliceOf[T](room.array, n)
	}
	k.reduceChunk(base(result), base(x), base(y), n)
	if adjacent {
		return nil
	}
	return dtype.Copy(dst, dtype.Slice(result))
}

package kernels

import "github.com/allfold/allfold/dtype"

const (
	// A run shorter than this does not pay for a call.
	shortRun = 16
	// So many short runs in a row mean an irregular layout, not just the edge of a block.
	irregularAfter = 3
)

// ReduceView is [Reduce] over views, which may have three different layouts.
// It never writes a gap, and reads nothing beyond the elements.
//
// dst must not name an element twice. It may be the same elements, in the same
// order, as left or right.
func ReduceView[T any](dst, left, right dtype.View[T], op Op[T]) error {
	k := op.untyped()
	x, regularDst := dst.Run()
	y, regularLeft := left.Run()
	z, regularRight := right.Run()
	if regularDst && regularLeft && regularRight && k.check() == nil && k.strided != nil && plainlySafe(x, y) && plainlySafe(x, z) {
		reduceRun(k, x, y, z)
		return nil
	}
	return reduceViews(&dst, &left, &right, op)
}

func reduceViews[T any](dst, left, right *dtype.View[T], op Op[T]) error {
	accumulates, err := checkViews(dst, left, right, op)
	if err != nil {
		return err
	}
	k := op.untyped()
	if k.isSum && accumulates && dst.Len() >= shortRun && addIndexed(k.kind, dst, right) {
		return nil
	}
	d, l, r := dst.Cursor(0), left.Cursor(0), right.Cursor(0)
	for at, short := 0, 0; at < dst.Len() && k.size > 0; {
		x, y, z := d.Run(), l.Run(), r.Run()
		block := min(x.Block, y.Block, z.Block)
		x, y, z = x.Cut(block), y.Cut(block), z.Cut(block)
		x.Count = min(x.Count, y.Count, z.Count)
		n := x.Count * block
		if short++; n >= shortRun {
			short = 0
		}
		if short > irregularAfter || k.strided == nil && block < shortRun && n >= shortRun {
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

// reduceStaged packs a tile's worth of elements, so that one call serves them all.
func reduceStaged[T any](k *kernel, dst, left, right dtype.View[T]) error {
	var operands [2][]T
	var tiles [2][]T
	for i, v := range [...]dtype.View[T]{left, right} {
		tiles[i] = borrowTile[T](k)[:dst.Len()]
		var packed bool
		if operands[i], packed = v.Contiguous(); !packed {
			operands[i] = tiles[i]
			if err := dtype.Copy(dtype.Slice(tiles[i]), v); err != nil {
				return err
			}
		}
	}
	defer returnTile(k, tiles[0])
	defer returnTile(k, tiles[1])
	result, packed := dst.Contiguous()
	if !packed {
		result = tiles[0]
	}
	k.reduceChunk(base(result), base(operands[0]), base(operands[1]), len(result))
	return dtype.Copy(dst, dtype.Slice(result))
}

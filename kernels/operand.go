package kernels

import "github.com/allfold/allfold/dtype"

// These read a tree's operands, in whatever layout they are.

func (t *tree[T]) run(i, lanes int) dtype.Run[T] {
	if t.across == t.size {
		return dtype.Run[T]{First: t.at(i), Count: 1, Block: lanes}
	}
	return dtype.Run[T]{First: t.at(i), Count: lanes, Block: 1, Stride: t.across}
}

// load copies an operand.
func (t *tree[T]) load(dst []T, i int) {
	switch {
	case t.first != nil:
		gather(dst, t.run(i, len(dst)))
	case t.widen != nil:
		t.check(convert(t.widen, dtype.Slice(dst), as[dtype.View[uint16]](t.view).Sub(i, i+len(dst))))
	default:
		t.check(dtype.Copy(dtype.Slice(dst), t.view.Sub(i, i+len(dst))))
	}
}

// pair reduces two operands from where they lie.
func (t *tree[T]) pair(dst []T, i, j int) {
	switch lanes := len(dst); {
	case t.first != nil && t.across == t.size:
		t.reduceChunk(base(dst), pointer(t.at(i)), pointer(t.at(j)), lanes)
	case t.first != nil:
		t.reduceRuns(dst, t.run(i, lanes), t.run(j, lanes))
	case t.widen == nil:
		t.check(ReduceView(dtype.Slice(dst), t.view.Sub(i, i+lanes), t.view.Sub(j, j+lanes), opOf[T](t.kernel)))
	default:
		t.load(dst, i)
		t.add(dst, j)
	}
}

// add applies the op to dst and an operand, from where that lies.
func (t *tree[T]) add(dst []T, i int) {
	switch lanes := len(dst); {
	case t.first != nil && t.across == t.size:
		t.reduceChunk(base(dst), base(dst), pointer(t.at(i)), lanes)
	case t.first != nil && t.strided != nil:
		t.reduceBlocks(base(dst), base(dst), pointer(t.at(i)), lanes, 1, t.size, t.size, t.across)
	case t.first == nil && t.widen == nil:
		t.check(ReduceView(dtype.Slice(dst), dtype.Slice(dst), t.view.Sub(i, i+lanes), opOf[T](t.kernel)))
	default:
		t.combine(dst, func(right []T) { t.load(right, i) })
	}
}

// reduceRuns packs short blocks first, if each would be a call of its own.
func (t *tree[T]) reduceRuns(dst []T, left, right dtype.Run[T]) {
	if t.strided != nil || left.Block >= shortRun || left.Count == 1 {
		reduceRun(t.kernel, dtype.Run[T]{First: &dst[0], Count: left.Count, Block: left.Block, Stride: left.Block * t.size}, left, right)
		return
	}
	packed := borrowTile[T](t.kernel)
	gather(packed, right)
	gather(dst, left)
	t.reduceChunk(base(dst), base(dst), base(packed), len(dst))
	returnTile(t.kernel, packed)
}

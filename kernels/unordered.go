package kernels

import (
	"unsafe"

	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/internal/rawview"
	"github.com/allfold/allfold/kernels/asm"
)

// A built-in op on integers gives the same bits in any order and any grouping. So its total may follow the memory.

// filled returns the memory of a view that goes through all of it in another order, such as backwards or transposed.
func filled[T any](x *dtype.View[T]) (elements []T, ok bool) {
	v := rawOf(x)
	lowest, ok := v.Fills(int(unsafe.Sizeof(elements[0])))
	if !ok {
		return nil, false
	}
	return unsafe.Slice((*T)(unsafe.Add(v.First, lowest)), v.Len), true
}

// Blocks of fewer than shortBlock elements are quicker to pack than to total one by one.
const shortBlock = 8

// totalByBlocks totals each block of a short view without an outline where it lies, and then those results, if they fit in few.
func (k *kernel) totalByBlocks(dst unsafe.Pointer, x *rawview.View, few *fewElements) (done bool) {
	terms, count := lineIn(few), x.Form.Blocks(x.Len)
	if count*k.size > fewBytes {
		return false
	}
	k.totals(terms, x.First, count, x.Form.Block(), x.Form.Stride())
	k.totals(dst, terms, 1, count, 0)
	return true
}

// From longBlock elements on, each block of a view is totalled where it lies.
const longBlock = 64

// leafRows returns the most rows in a leaf. Of long rows, fewer make for longer stretches of each.
func (w *worker) leafRows(p *piece) int {
	const few, longRow = 32, 1024
	if p.lanes >= longRow && w.accumulator.anyOrder && w.workers <= 1 {
		return few
	}
	return asm.LongestBlock
}

// unitOf returns the rows in each block of a piece that has more than a leaf.
func (w *worker) unitOf(p *piece) int {
	if p.n <= asm.LongestBlock {
		return w.leafRows(p)
	}
	isWhole := p.lanes == 1 && p.rowStep == 1 && w.block >= longBlock && p.n > w.block && p.first%w.block == 0
	if isWhole && w.accumulator.anyOrder && w.lift == nil && w.workers <= 1 && p.n/w.block <= wideLeafBytes/w.accumulator.size {
		return w.block
	}
	return blockUnit(p.n)
}

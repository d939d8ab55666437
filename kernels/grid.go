package kernels

import (
	"math/bits"
	"unsafe"

	"github.com/allfold/allfold/internal/rawview"
	"github.com/allfold/allfold/internal/transpose"
)

// ReduceView may take its elements in any order. So where views are two nested loops, it takes them in the order of
// dst's memory. Three transposes are then three slices, and a transpose beside a slice needs one transposing copy.

// A grid is the two loops that some views have in common: rows of count blocks, of so many elements and bytes.
type grid struct{ rows, count, block, bytes int }

// A gridView is where a view's blocks lie in a grid. The strides are in bytes.
type gridView struct {
	first             unsafe.Pointer
	rowStride, stride int
}

// fit returns the zero gridView unless v, which has as many elements, is regular in g.
func (g grid) fit(v *rawview.View) gridView {
	switch own := v.WholeGrid(); {
	case own != nil && own.Rows == g.rows && own.Block == g.block:
		return gridView{v.First, own.RowStride, own.Stride}
	case v.Outline != nil:
	case v.Form == 0:
		return gridView{v.First, g.count * g.bytes, g.bytes}
	case v.Form.Block() == g.block:
		return gridView{v.First, g.count * v.Form.Stride(), v.Form.Stride()}
	case v.Form.Block() == g.count*g.block:
		return gridView{v.First, v.Form.Stride(), g.bytes}
	}
	return gridView{}
}

// span returns the address of v's first byte, and that after its last.
func (g grid) span(v gridView) (from, to uintptr) {
	down, across := (g.rows-1)*v.rowStride, (g.count-1)*v.stride
	return uintptr(v.first) + uintptr(min(0, down)+min(0, across)), uintptr(v.first) + uintptr(max(0, down)+max(0, across)+g.bytes)
}

// isRun reports whether each row of v continues the one before.
func (g grid) isRun(v gridView) bool { return v.rowStride == g.count*v.stride }

func (v gridView) at(row, i int) unsafe.Pointer {
	return unsafe.Add(v.first, row*v.rowStride+i*v.stride)
}

func (v gridView) turned() gridView { return gridView{v.first, v.stride, v.rowStride} }

// reduceGrids is reduceRegular for views of which one has an outline.
func (k *kernel) reduceGrids(dstView, leftView, rightView *rawview.View) (done bool) {
	if o, n := dstView.Outline, dstView.Len; o == leftView.Outline && o == rightView.Outline {
		if at, ok := dstView.Fills(k.size); ok {
			return k.reduceSlices(unsafe.Add(dstView.First, at), unsafe.Add(leftView.First, at), unsafe.Add(rightView.First, at), n, n, n) == nil
		}
	}
	loops := dstView.WholeGrid()
	if loops == nil {
		loops = leftView.WholeGrid()
	}
	if loops == nil {
		loops = rightView.WholeGrid()
	}
	if loops == nil || dstView.Outline != nil && !dstView.Outline.Distinct {
		return false
	}
	g := grid{loops.Rows, loops.Count, loops.Block, loops.Block * k.size}
	dst, left, right := g.fit(dstView), g.fit(leftView), g.fit(rightView)
	dstFrom, dstTo := g.span(dst)
	isSafe := func(operand gridView) bool {
		if operand.rowStride == dst.rowStride && operand.stride == dst.stride { // its span is dst's, moved
			return operand.first != nil && !within(operand.first, dst.first, dstTo-dstFrom-1)
		}
		from, to := g.span(operand)
		return operand.first != nil && (to <= dstFrom || dstTo <= from)
	}
	if dst.first == nil || g.bytes == 0 || !isSafe(left) || !isSafe(right) {
		return false
	}
	if g.rows > 1 && max(dst.rowStride, -dst.rowStride) < max(dst.stride, -dst.stride) {
		g.rows, g.count = g.count, g.rows
		dst, left, right = dst.turned(), left.turned(), right.turned()
	}
	switch dense := dst.stride == g.bytes; {
	case dense && left.stride == g.bytes && right.stride == g.bytes && (k.strided != nil || k.paysForCall(g.count*g.block)):
		k.reduceStrides(dst.first, left.first, right.first, g.rows, g.count*g.block, dst.rowStride, left.rowStride, right.rowStride)
	case dense && k.reduceTransposing(g, &dst, &left, &right):
	case k.strided == nil: // each block would be a call
		return false
	case g.isRun(dst) && g.isRun(left) && g.isRun(right):
		k.reduceStrides(dst.first, left.first, right.first, g.rows*g.count, g.block, dst.stride, left.stride, right.stride)
	case g.rows > shortRun && !k.paysForCall(g.count*g.block): // packing them is quicker
		return false
	default:
		for row := range g.rows {
			k.reduceStrides(dst.at(row, 0), left.at(row, 0), right.at(row, 0), g.count, g.block, dst.stride, left.stride, right.stride)
		}
	}
	return true
}

// A transposed operand is packed so many rows and bytes of a row at a time, or up to half as many more. Two such tiles fit L1.
const turnedRows, turnedBytes = 32, 192

// reduceTransposing serves a dst whose rows have no gaps, and operands that are like it or transposes.
func (k *kernel) reduceTransposing(g grid, dst, left, right *gridView) (done bool) {
	shuffles := transpose.For(g.bytes, g.count, g.rows)
	packsLeft, packsRight := left.stride != g.bytes, right.stride != g.bytes
	// An op with assembly has elements without pointers.
	if shuffles == nil || !k.assembly || packsLeft && left.rowStride != g.bytes || packsRight && right.rowStride != g.bytes {
		return false
	}
	room := plainTypes[1].borrow(shortScratch)
	for row, rows := 0, 0; row < g.rows; row += rows {
		rows = transpose.NextPart(g.rows-row, turnedRows)
		for i, count := 0, 0; i < g.count; i += count {
			count = transpose.NextPart(g.count-i, turnedBytes>>bits.TrailingZeros(uint(g.bytes)))
			x, y := gridView{left.at(row, i), left.rowStride, 0}, gridView{right.at(row, i), right.rowStride, 0}
			if packsLeft {
				x.first, x.rowStride = room.first, count*g.bytes
				shuffles.Copy(x.first, left.at(row, i), count, rows, x.rowStride, left.stride)
			}
			if packsRight {
				y.first, y.rowStride = room.after(shortScratch/2).first, count*g.bytes
				shuffles.Copy(y.first, right.at(row, i), count, rows, y.rowStride, right.stride)
			}
			k.reduceStrides(dst.at(row, i), x.first, y.first, rows, count*g.block, dst.rowStride, x.rowStride, y.rowStride)
		}
	}
	room.giveBack()
	return true
}

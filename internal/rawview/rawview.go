// Package rawview shows package kernels the inside of a dtype.View, which is no part of the public API.
package rawview

import (
	"math"
	"unsafe"
)

// A View has the layout of every dtype.View. Without an outline, its elements
// are adjacent if Form is 0, and else in two or more whole blocks that do not meet.
type View struct {
	First   unsafe.Pointer
	Len     int
	Form    Spacing // beside an outline that has Offsets, the index of the first
	Outline *Outline
}

// A Spacing has a stride in bytes in its upper half. Below are the elements to skip in the first block, and the block's length.
type Spacing int64

// LongestBlock is the most elements in a block of a Spacing.
const LongestBlock = math.MaxUint16

// SpacingOf skips no elements.
func SpacingOf(block, stride int) Spacing { return Spacing(stride)<<32 | Spacing(block) }

// Stride returns the bytes from one block to the next.
func (s Spacing) Stride() int { return int(s >> 32) }

// Skip returns 0 for a view without an outline.
func (s Spacing) Skip() int { return int(uint16(s >> 16)) }

// Block returns the elements in a block.
func (s Spacing) Block() int { return int(uint16(s)) }

// Blocks returns how many blocks n > 0 elements touch.
func (s Spacing) Blocks(n int) int { return (s.Skip()+n-1)/s.Block() + 1 }

// StrideOf returns the stride of a view without an outline, if it has blocks of a length or can be cut into them.
func (s Spacing) StrideOf(block, blockBytes int) (stride int, ok bool) {
	if s == 0 {
		return blockBytes, true
	}
	return s.Stride(), s.Block() == block
}

// An Outline starts what a View has no room for. It is immutable, and may be of more elements than the view.
type Outline struct {
	Grid     Grid  // of all its elements, if they are that regular
	Offsets  []int // of all its elements from First, if they are at hand
	Distinct bool  // it is known at a glance to name no element twice
}

// A Grid is Rows rows of Count blocks of Block adjacent elements. The zero Grid is none.
type Grid struct {
	Rows, Count, Block int
	RowStride, Stride  int // bytes
}

// WholeGrid returns the grid of v's outline, if that has just v's elements, and else nil.
func (v *View) WholeGrid() *Grid {
	if o := v.Outline; o != nil && v.Len > 0 && v.Len == o.Grid.Rows*o.Grid.Count*o.Grid.Block {
		return &o.Grid
	}
	return nil
}

// MayFill is false for most views that [View.Fills] would refuse, and is short enough to be inlined.
func (v *View) MayFill() bool { return v.Form <= 0 }

// Fills reports whether v is no slice, but has the elements of one in another order. That starts so many bytes from First.
func (v *View) Fills(size int) (offset int, ok bool) {
	if v.Outline == nil {
		bytes := v.Form.Block() * size
		return bytes - v.Len*size, bytes > 0 && v.Form.Stride() == -bytes
	}
	g := v.WholeGrid()
	if g == nil {
		return 0, false
	}
	bytes, down, across := g.Block*size, max(g.RowStride, -g.RowStride), max(g.Stride, -g.Stride)
	ok = across == bytes && down == g.Count*bytes || down == bytes && across == g.Rows*bytes
	return min(0, (g.Rows-1)*g.RowStride) + min(0, (g.Count-1)*g.Stride), ok
}

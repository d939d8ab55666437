package kernels

import (
	"math/bits"
	"sync"
	"unsafe"

	"github.com/allfold/allfold/kernels/asm"
)

const (
	// streams is how many operands one call reads side by side, if it has the choice. On Zen 5, 32 take half as long again.
	streams = 8
	// widestStretch is the most bytes of an operand that are read before the next.
	widestStretch = 16 << 10
	// partialBytes has room for a tile from each column of a table.
	partialBytes = asm.WidestRow * tileBytes
)

var partials = sync.Pool{New: func() any { return base(make([]uint64, partialBytes/8)) }}

// A columnSum runs the Columns kernel, which totals several columns of a table in registers. The zero value is none.
type columnSum struct {
	kernel  asm.Columns
	partial array // partialBytes, for the results of one pass
	first   pass  // of the last total, since planning each of many small slabs is slow
}

// newColumnSum borrows memory for elements of a size, until release.
func newColumnSum(kernel asm.Columns, size int) columnSum {
	return columnSum{kernel: kernel, partial: array{partials.Get().(unsafe.Pointer), size}}
}

func (c *columnSum) release() { partials.Put(c.partial.first) }

// A pass reduces a table of terms to fewer results. Each is the total of some columns, equally far apart.
type pass struct {
	terms, wholeRows int
	columns, results int
	// So many of a result's columns miss the short row, and one more for the results before boundary.
	missing, boundary int
}

// firstPass is for at most a block of terms, and two at least.
func firstPass(terms int) pass {
	width := min(firstPart(terms), asm.WidestRow)
	p := pass{terms: terms, wholeRows: terms / width}
	p.columns = min(width, asm.MostColumns, firstPart(max(1, streams/p.wholeRows)+1))
	p.results = width / p.columns
	missing := width - terms%width
	p.missing, p.boundary = missing/p.results, missing%p.results
	return p
}

// mostLanes returns how many lanes total can take, of so many operands.
func (c *columnSum) mostLanes(n int) int {
	return min(widestStretch, partialBytes/c.plan(n).results) / c.partial.size
}

func (c *columnSum) plan(terms int) *pass {
	if c.first.terms != terms {
		c.first = firstPass(terms)
	}
	return &c.first
}

// total is that of a tree, for 2 to a block of operands that are along bytes apart.
func (c *columnSum) total(dst, x array, lanes, n, along int) {
	p, out := c.plan(n), c.partial
	if p.results == 1 {
		out = dst
	}
	for i, count := 0, 1; i < p.results; i += count {
		end, missing := p.results, p.missing
		if i < p.boundary {
			end = p.boundary
			missing++
		}
		if along == lanes*x.size { // the operands join up, and so do the results
			count = end - i
		}
		shortRow := n - (p.columns-missing)*p.results
		c.apply(out.from(i*lanes), x.after(i*along), count*lanes, p.columns, p.wholeRows, p.results*along, missing, shortRow*along)
	}
	for left := p.results; left > 1; {
		columns := min(left, asm.MostColumns)
		left = max(1, left/asm.MostColumns)
		if left == 1 {
			out = dst
		}
		c.apply(out, c.partial, left*lanes, columns, 1, left*lanes*x.size, columns, 0)
	}
}

// apply runs the kernel a chunk at a time. It is never inlined because its prologue is the preemption point.
//
//go:noinline
func (c *columnSum) apply(dst, x array, n, columns, rows, stride, missing, shortRow int) {
	terms := columns*(rows+1) - missing
	if terms*n*x.size > chunkBytes {
		half := firstPart(n)
		c.apply(dst, x, half, columns, rows, stride, missing, shortRow)
		c.apply(dst.from(half), x.from(half), n-half, columns, rows, stride, missing, shortRow)
		return
	}
	for i := 0; raceEnabled && i < terms; i++ {
		at := i * stride
		if whole := columns * rows; i >= whole {
			at = shortRow + (i-whole)*stride
		}
		reportAccess(dst.first, n*x.size, x.after(at).first, x.after(at).first, n*x.size)
	}
	c.kernel(dst.first, x.first, n, columns, rows, stride, missing, shortRow)
}

// sumFewRows totals packed operands that are at most two rows of the kernel's table, and so need no plan and no memory.
func sumFewRows(kernel asm.Columns, dst, x array, lanes, n int) {
	width, along := firstPart(n), lanes*x.size
	short, c := n&(width-1), columnSum{kernel: kernel}
	c.apply(dst, x, lanes, width, n>>bits.TrailingZeros(uint(width)), along, width-short, (n-short)*along)
}

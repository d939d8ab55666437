package dtype

import (
	"math"
	"unsafe"

	"github.com/allfold/allfold/internal/rawview"
)

// A handle is a view without its element type. It has four words, the most that the compiler keeps in registers.
//
//	outline   form        the n elements
//	nil       0           are adjacent
//	nil       a spacing   are whole blocks, two or more, that do not meet
//	cutRun    a spacing   are such blocks, but start or end within one
//	other     an index    are those of the outline's loop, from that one on
type handle struct {
	base    unsafe.Pointer // of the first block, or of the loop
	n       int
	form    spacing
	outline *outline
}

type spacing = rawview.Spacing

// An outline is what a handle has no room for. It is immutable, and refers to no elements but a Concat's.
type outline struct {
	rawview.Outline
	count, block, stride int // those of loop, where Run reaches them within its budget for inlining
	runAbove             int // a view of more elements than this is one run
	region                   // all of the loop, without a base
	err                  error
}

var cutRun = &outline{runAbove: math.MaxInt, region: region{apart: true}}

func outlineOf(r region) *outline {
	o := &outline{count: r.loop.count, block: r.loop.block, stride: r.loop.stride, runAbove: r.n - 1, region: r}
	o.Outline = rawview.Outline{Grid: r.grid(), Offsets: r.offsets(), Distinct: r.apart}
	switch {
	case r.loop.body != nil:
		o.runAbove = math.MaxInt
	case r.loop.block == 1:
		o.runAbove = 0
	}
	return o
}

// runHandle returns the handle of some blocks of elements of a size, if it needs no outline. The stride is in bytes.
func runHandle(base unsafe.Pointer, count, block int, stride int64, size int) (_ handle, ok bool) {
	bytes := int64(block * size)
	if count == 1 || stride == bytes {
		return handle{base: base, n: count * block}, true
	}
	return handle{base: base, n: count * block, form: spacing(stride<<32 | int64(block))},
		block <= rawview.LongestBlock && stride == int64(int32(stride)) && max(stride, -stride) >= bytes
}

// handleOf takes a loop whose offset is 0 and whose stride is in bytes. origin is as in a region.
func handleOf(base unsafe.Pointer, size int, loop shape, origin int) handle {
	if loop.body == nil {
		if h, ok := runHandle(base, loop.count, loop.block, int64(loop.stride), size); ok {
			return h
		}
	}
	if loop.count == 1 {
		loop.stride = 0
	}
	g := geometry{size}
	r := region{size: size, loop: loop, n: loop.size(), span: g.span(loop), origin: origin, apart: g.plainlyDistinct(loop)}
	return handle{base: base, n: r.n, outline: outlineOf(r)}
}

// isSpaced reports whether h's form is a spacing, or 0.
func (h handle) isSpaced() bool { return h.outline == nil || h.outline == cutRun }

// set spells h out, for elements of a size.
func (r *region) set(h handle, size int) {
	switch {
	case !h.isSpaced():
		*r = h.outline.region
		r.base = h.base
		r.narrow(int(h.form), h.n)
		return
	case h.form == 0:
		r.first, r.loop, r.span = 0, shape{count: 1, block: h.n}, interval{0, h.n * size}
	default:
		block, stride := h.form.Block(), h.form.Stride()
		count := h.form.Blocks(h.n)
		r.first, r.loop, r.span = h.form.Skip(), shape{count: count, stride: stride, block: block}, runSpan(count, block*size, stride)
	}
	r.base, r.size, r.n, r.apart = h.base, size, h.n, true
}

// sub keeps n > 0 elements of a size, from element from on.
func (h handle) sub(from, n, size int) handle {
	switch o := h.outline; {
	case n == h.n:
		return h
	case h.isSpaced():
		return h.subSpaced(from, n, size)
	case o.joined():
		i, within := o.loop.body.find(int(h.form) + from)
		if piece := o.loop.body.joint.handles[i]; n <= piece.n-within {
			return piece.sub(within, n, size)
		}
	case o.loop.body == nil && o.block == 1:
		return handle{base: unsafe.Add(h.base, from*o.stride), n: n, outline: o}
	}
	return handle{h.base, n, h.form + spacing(from), h.outline}
}

func (h handle) subSpaced(from, n, size int) handle {
	block, stride := h.form.Block(), h.form.Stride()
	if h.form == 0 {
		return handle{base: unsafe.Add(h.base, from*size), n: n}
	}
	blocks, skip := from, 0
	if block > 1 {
		from += h.form.Skip()
		blocks, skip = from/block, from%block
	}
	base := unsafe.Add(h.base, blocks*stride)
	switch {
	case skip+n <= block:
		return handle{base: unsafe.Add(base, skip*size), n: n}
	case block == 1 || skip == 0 && n%block == 0:
		return handle{base: base, n: n, form: rawview.SpacingOf(block, stride)}
	}
	return handle{base, n, rawview.SpacingOf(block, stride) | spacing(skip)<<16, cutRun}
}

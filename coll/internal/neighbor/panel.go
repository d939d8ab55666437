package neighbor

import (
	"slices"

	"github.com/allfold/allfold/dtype"
)

// A box is a part of a row-major array: for each axis, the first index and how many.
type box []span

type span struct{ first, count int }

func (b box) with(axis int, s span) box {
	b = slices.Clone(b)
	b[axis] = s
	return b
}

func (b box) volume() int {
	n := 1
	for _, s := range b {
		n *= s.count
	}
	return n
}

// A panel is evenly spaced rows of n adjacent elements.
type panel struct{ at, rows, stride, n int }

// panels appends the panels that cover b, in row-major order.
func (b box) panels(all []panel, strides []int) []panel {
	last := len(b) - 1
	p := panel{at: b[last].first, rows: 1, n: b[last].count}
	var outer []int // the axes that one panel cannot cover
	for axis, s := range slices.Backward(b[:last]) {
		p.at += s.first * strides[axis]
		switch {
		case s.count == 1:
		case p.rows == 1:
			p.rows, p.stride = s.count, strides[axis]
		default:
			outer = append(outer, axis)
		}
	}
	first := len(all)
	all = append(all, p)
	for _, axis := range outer {
		inner := all[first:]
		for i := 1; i < b[axis].count; i++ {
			for _, p := range inner {
				p.at += i * strides[axis]
				all = append(all, p)
			}
		}
	}
	return all
}

// isShort reports whether packing p first is faster than a view of it. A goroutine that
// reads scattered rows from another core's cache waits for each, so those must be longer.
func (p panel) isShort(elementSize int, goroutines bool) bool {
	const leastPanel, leastRow, leastScatteredRow = 8 << 10, 128, 1 << 10 // bytes
	row := p.n * elementSize
	scattered := goroutines && p.stride > 2*p.n
	return p.rows*row < leastPanel || row < leastRow || scattered && row < leastScatteredRow
}

// viewOf returns the panels as a view, which a transport copies without packing. It fails if a panel is short.
func viewOf[T any](data []T, panels []panel, elementSize int, goroutines bool) (view dtype.View[T], ok bool) {
	var views []dtype.View[T]
	for _, p := range panels {
		if p.isShort(elementSize, goroutines) {
			return view, false
		}
		views = append(views, dtype.NewView(data, p.at, 1, dtype.Vector(p.rows, p.n, p.stride, dtype.Elem())))
	}
	view = dtype.Concat(views...)
	return view, view.Writable() == nil
}

// A packedPanel is a panel with its part of a message.
type packedPanel[T any] struct {
	panel
	packed []T
}

func pack[T any](data []T, panels []packedPanel[T]) {
	for i := range panels {
		p := &panels[i]
		rows, from, stride := p.packed, data[p.at:], p.stride
		if p.n == 1 {
			for i := range rows {
				rows[i] = from[i*stride]
			}
			continue
		}
		for i := range p.rows {
			copy(rows[i*p.n:][:p.n], from[i*stride:])
		}
	}
}

// unpack goes backward, to begin with the lines that pack has left in the cache.
func unpack[T any](data []T, panels []packedPanel[T]) {
	for i := len(panels) - 1; i >= 0; i-- {
		p := &panels[i]
		rows, to, stride := p.packed, data[p.at:], p.stride
		if p.n == 1 {
			for i, x := range rows {
				to[i*stride] = x
			}
			continue
		}
		for i := range p.rows {
			copy(to[i*stride:], rows[i*p.n:][:p.n])
		}
	}
}

// A wrap fills both ghost layers of a periodic axis that has one rank. Doing them
// together fetches a cache line once where the end of a row meets the start of the next.
type wrap struct {
	low           []panel // of the low ghost layer
	depth, period int     // in elements: through a layer, and through the interior
}

func wrapAround[T any](data []T, wraps []wrap) {
	for _, w := range wraps {
		for _, p := range w.low {
			extent := (p.rows-1)*p.stride + p.n
			from := func(offset int) []T { return data[p.at+offset:][:extent] }
			lowGhost, low, high, highGhost := from(0), from(w.depth), from(w.period), from(w.period+w.depth)
			if p.n == 1 {
				wrapElements(lowGhost, low, high, highGhost, max(1, p.stride))
				continue
			}
			for i := range p.rows {
				at := i * p.stride
				copy(lowGhost[at:][:p.n], high[at:])
				copy(highGhost[at:][:p.n], low[at:])
			}
		}
	}
}

// wrapElements has no bounds checks in its loop, so that many cache misses overlap.
func wrapElements[T any](lowGhost, low, high, highGhost []T, stride int) {
	n := len(lowGhost)
	low, high, highGhost = low[:n], high[:n], highGhost[:n]
	for at := 0; uint(at) < uint(n); at += stride {
		lowGhost[at], highGhost[at] = high[at], low[at]
	}
}

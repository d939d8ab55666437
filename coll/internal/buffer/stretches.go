package buffer

import (
	"slices"
	"unsafe"

	"github.com/allfold/allfold/dtype"
)

// stretches are the elements of a view that is long stretches of adjacent ones, such as a
// Concat of tensors. Work on it is then cut into work on packed buffers.
type stretches struct {
	firsts []unsafe.Pointer
	ends   []int
}

// stretchesOf returns no stretches if they are too short on average to be worth it.
func stretchesOf[T any](v dtype.View[T]) (s stretches) {
	const leastMean = 256
	most := v.Len() / leastMean
	for c, end := v.Cursor(0), 0; end < v.Len(); {
		run := c.Run()
		if run.Count > 1 || len(s.ends) >= most || len(s.ends) > leastMean+end/8 {
			return stretches{}
		}
		end += run.Block
		s.firsts = append(s.firsts, unsafe.Pointer(run.First))
		s.ends = append(s.ends, end)
		c.Advance(run.Block)
	}
	return s
}

// stretches is for a b that is not packed. Its data is a keptView, whose first field is the stretches.
func (b Buffer) stretches() *stretches { return (*stretches)(b.data) }

func (b Buffer) inStretches() bool { return b.Packed() || b.stretches().ends != nil }

// stretch returns the packed elements from element at on. b is inStretches.
func (b Buffer) stretch(at int) Buffer {
	b = b.Sub(at, b.n-at)
	if b.Packed() {
		return b
	}
	s := b.stretches()
	at = b.start - 1
	i, _ := slices.BinarySearch(s.ends, at+1)
	n := min(b.n, s.ends[i]-at)
	if i > 0 {
		at -= s.ends[i-1]
	}
	return Buffer{element: b.element, data: unsafe.Add(s.firsts[i], at*b.element.Size), n: n}
}

func copyStretches(move func(dst, src []byte), dst, src Buffer) (err error) {
	for at := 0; at < dst.n && err == nil; {
		to, from := dst.stretch(at), src.stretch(at)
		n := min(to.n, from.n)
		err = CopyWith(move, to.Sub(0, n), from.Sub(0, n))
		at += n
	}
	return err
}

func (e *Element) reduceStretches(dst, left, right Buffer, op Op) (err error) {
	for at := 0; at < dst.n && err == nil; {
		d, l, r := dst.stretch(at), left.stretch(at), right.stretch(at)
		n := min(d.n, l.n, r.n)
		err = e.typed.reduce(d.Sub(0, n), l.Sub(0, n), r.Sub(0, n), op)
		at += n
	}
	return err
}

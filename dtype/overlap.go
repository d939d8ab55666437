package dtype

import (
	"cmp"
	"slices"
	"sync"
)

// A Sharing says what two views have in common.
type Sharing int

// The ways to share memory.
const (
	Disjoint Sharing = iota // no element in common; gaps do not count
	Same                    // the same elements in the same order
	Partial                 // any other overlap
)

// Overlap reports what memory a and b share. Regular layouts are decided from
// their strides. Others are decided exactly, in time and memory that follow
// their Len, and the verdict is remembered. A bad view shares nothing.
func Overlap[T any](a, b View[T]) Sharing { return a.sharing(&b.region) }

// Writable returns v.Err(), or an error if v names an element twice.
func (v View[T]) Writable() error {
	if v.apart || v.n == 0 || v.size == 0 || v.distinct() {
		return v.err
	}
	return badArgument("dst names an element twice, so it cannot be written: it has %d elements within a span of %d",
		v.n, v.span.len()/v.size)
}

func (r *region) whole() bool { return r.n == r.loop.size() }

func (r *region) distinct() bool {
	if (geometry{r.size}).distinct(r.loop) {
		return true
	}
	return !r.whole() && !newBitmap(r.size, r, r).mark(r, 0)
}

func (r *region) sharing(other *region) Sharing {
	distance := int(uintptr(other.base) - uintptr(r.base))
	if !r.span.meets(other.span.shift(distance)) || r.n == 0 || other.n == 0 {
		return Disjoint
	}
	return r.sharingNear(other, distance)
}

func (r *region) sharingNear(other *region, distance int) Sharing {
	g, theirs := geometry{r.size}, other.loop
	theirs.offset = distance
	switch oneLoop := theirs == r.loop; {
	case oneLoop && r.first == other.first && r.n == other.n:
		return Same
	case oneLoop && g.distinct(r.loop):
		return partialIf(r.first < other.first+other.n && other.first < r.first+r.n)
	case !g.meet(r.loop, theirs):
		return Disjoint
	case r.n == other.n && sameElements(r, other):
		return Same
	}
	return partialIf(r.whole() && other.whole() || listedMeet(r, other, theirs.offset))
}

func partialIf(overlap bool) Sharing {
	if overlap {
		return Partial
	}
	return Disjoint
}

func sameElements(a, b *region) bool {
	x, y := cursor{region: *a}, cursor{region: *b}
	x.seek(a.first)
	y.seek(b.first)
	distance := int(uintptr(b.base) - uintptr(a.base))
	for x.run.count > 0 {
		if x.run.offset != distance+y.run.offset {
			return false
		}
		n := min(x.run.block, y.run.block)
		if x.run.block == y.run.block && x.run.stride == y.run.stride {
			n *= min(x.run.count, y.run.count)
		}
		x.advance(n)
		y.advance(n)
	}
	return true
}

// A geometry answers questions about shapes whose own offset and stride are in bytes.
type geometry struct{ size int }

func (g geometry) itemSpan(s shape) interval {
	if s.body == nil {
		return interval{0, s.block * g.size}
	}
	return interval{s.body.span.lo * g.size, s.body.span.hi * g.size}
}

func (g geometry) span(s shape) interval { return s.sweep(g.itemSpan(s)) }

func (s shape) item(i int) shape {
	return shape{offset: s.offset + i*s.stride, count: 1, block: s.block, body: s.body}
}

// distinct reports whether s names no element twice.
func (g geometry) distinct(s shape) bool {
	apart := s.count == 1 || max(s.stride, -s.stride) >= g.itemSpan(s).len()
	switch {
	case s.body == nil:
		return apart
	case s.size() > g.span(s).len()/g.size || !s.body.distinct():
		return false
	}
	// Only the distance between two items matters, so the first stands for all.
	return apart || !g.meet(s.item(0), s.from(1))
}

func (l *list) distinct() bool {
	l.verdicts.once.Do(func() { l.verdicts.distinct = l.partsDistinct() })
	return l.verdicts.distinct
}

func (l *list) partsDistinct() bool {
	g, size := geometry{1}, l.ends[len(l.ends)-1]
	if slices.ContainsFunc(l.parts, func(p shape) bool { return !g.distinct(p) }) {
		return false
	}
	sorted := slices.SortedFunc(slices.Values(l.parts), func(a, b shape) int { return cmp.Compare(a.span().lo, b.span().lo) })
	p := newProbe(g, size)
	for i, part := range sorted {
		for _, later := range sorted[i+1:] {
			if later.span().lo >= part.span().hi {
				break
			}
			if p.meet(part, later) {
				all := g.region(shape{count: 1, block: size, body: l})
				return p.exhausted() && !newBitmap(1, all, all).mark(all, 0)
			}
		}
	}
	return true
}

// meet reports whether a and b have a byte in common.
func (g geometry) meet(a, b shape) bool {
	const cheap = 32
	quick := probe{g, cheap}
	if verdict := quick.meet(a, b); !quick.exhausted() {
		return verdict
	}
	a.offset, b.offset = 0, b.offset-a.offset
	decide := func() bool {
		p := newProbe(g, min(a.size(), b.size()))
		return p.meet(a, b) && (!p.exhausted() || listedMeet(g.region(a), g.region(b), b.offset))
	}
	if holder := cmp.Or(a.body, b.body); holder != nil {
		return holder.verdicts.remember(question{g, a, b}, decide)
	}
	return decide()
}

func (g geometry) region(s shape) *region {
	s.offset = 0
	return &region{size: g.size, loop: s, n: s.size()}
}

// verdicts are the answers about a list that were costly to find.
type verdicts struct {
	once     sync.Once
	distinct bool

	mu    sync.Mutex
	meets map[question]bool
}

type question struct {
	geometry
	a, b shape
}

func (v *verdicts) remember(q question, decide func() bool) bool {
	const most = 256
	v.mu.Lock()
	defer v.mu.Unlock()
	if _, known := v.meets[q]; !known {
		if v.meets == nil || len(v.meets) == most {
			v.meets = map[question]bool{}
		}
		v.meets[q] = decide()
	}
	return v.meets[q]
}

package fuzz

import (
	"fmt"
	"slices"

	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/internal/testkit"
)

// A model is a layout beside the MPI standard's type map for it: every offset, and every marker.
type model struct {
	layout            dtype.Layout
	offsets, lbs, ubs []int
	text              string // the constructors, in the postfix that testdata/layouts.c reads
}

func (m model) bounds() (lb, ub int) {
	if len(m.lbs) > 0 {
		return slices.Min(m.lbs), slices.Max(m.ubs)
	}
	return span(m.offsets)
}

func span(offsets []int) (lo, hi int) {
	if len(offsets) == 0 {
		return 0, 0
	}
	return slices.Min(offsets), slices.Max(offsets) + 1
}

func (m model) extent() int {
	lb, ub := m.bounds()
	return ub - lb
}

// place appends count copies of child, the first at offset at.
func (m *model) place(child model, at, count int) {
	moved := func(to *[]int, from []int, by int) {
		for _, x := range from {
			*to = append(*to, x+by)
		}
	}
	for i, extent := 0, child.extent(); i < count; i++ {
		moved(&m.offsets, child.offsets, at+i*extent)
		moved(&m.lbs, child.lbs, at+i*extent)
		moved(&m.ubs, child.ubs, at+i*extent)
	}
}

// A modeller draws layouts.
type modeller struct {
	testkit.Trial
	// tame avoids what MPI libraries get wrong: empty blocks, negative
	// strides and extents, and Resized parts beside others in a Struct.
	tame bool
}

func (t modeller) count() int {
	if !t.tame && t.Chance(12) {
		return 0
	}
	return testkit.Pick(t.Trial, 1, 2, 1, 2, 3, 4, 5)
}

func (t modeller) signed(most int) int {
	if !t.tame && t.Chance(3) {
		return -t.Between(0, most)
	}
	return t.Between(1, most)
}

func (t modeller) draw(depth int) (m model) {
	if depth == 0 {
		return model{layout: dtype.Elem(), offsets: []int{0}, text: "e"}
	}
	child := t.draw(t.Between(max(0, depth-2), depth-1))
	if len(child.offsets)+len(child.lbs) > 60 {
		return child
	}
	kind := testkit.Pick(t.Trial, "contiguous", "vector", "hvector", "indexed", "hindexed", "struct", "subarray", "resized")
	unit, reach := 1, 40
	if kind == "vector" || kind == "indexed" {
		unit, reach = child.extent(), 8
	}
	var args []int
	switch m.text = child.text; kind {
	case "contiguous":
		args = []int{t.count()}
		m.layout = dtype.Contiguous(args[0], child.layout)
		m.place(child, 0, args[0])
	case "vector", "hvector":
		args = []int{t.count(), t.count(), t.signed(reach)}
		m.layout = map[string]func(int, int, int, dtype.Layout) dtype.Layout{"vector": dtype.Vector, "hvector": dtype.HVector}[kind](args[0], args[1], args[2], child.layout)
		for i := range args[0] {
			m.place(child, i*args[2]*unit, args[1])
		}
	case "indexed", "hindexed", "struct":
		args = t.blocks(&m, kind, child, unit, reach, depth)
	case "subarray":
		args = t.subarray(&m, child)
	case "resized":
		args = []int{t.signed(10), t.signed(30)}
		m.layout, m.offsets, m.lbs, m.ubs = dtype.Resized(child.layout, args[0], args[1]), child.offsets, args[:1], []int{args[0] + args[1]}
	}
	m.text += fmt.Sprint(" ", kind, " ", len(args), " ", args)
	return m
}

func (t modeller) blocks(m *model, kind string, child model, unit, reach, depth int) (args []int) {
	lens, evenFrom := testkit.Several(t.count(), t.count), t.Between(2, 8)
	if len(child.offsets) < 7 && t.Chance(4) {
		lens = testkit.Several(t.Between(16, 24), t.count)
	}
	displs := testkit.Several(len(lens), func() int { return t.signed(reach) })
	if len(lens) >= 16 && t.Chance(2) { // an index list
		spread, start, step := testkit.Pick(t.Trial, 1, 5, 300), t.Between(0, 30), testkit.Pick(t.Trial, 7, 1)
		lens, evenFrom = slices.Repeat(lens[:1], len(lens)), len(lens)
		displs = testkit.Numbered(len(lens), func(i int) int { return (start + i*step) % 29 * spread })
		if t.Chance(3) {
			displs[t.Between(1, 15)] = displs[0]
		}
	}
	var of []dtype.Layout
	for i := range lens {
		if i >= evenFrom && !t.Chance(30) { // even spacing becomes a loop
			lens[i], displs[i] = lens[i-1], 2*displs[i-1]-displs[i-2]
		}
		if kind == "struct" && i > 0 {
			if !t.tame && t.Chance(2) {
				child = t.draw(depth - 1)
			}
			m.text += " " + child.text
		}
		of = append(of, child.layout)
		m.place(child, displs[i]*unit, lens[i])
	}
	switch kind {
	case "indexed":
		m.layout = dtype.Indexed(lens, displs, child.layout)
	case "hindexed":
		m.layout = dtype.HIndexed(lens, displs, child.layout)
	default:
		m.layout = dtype.Struct(lens, displs, of)
	}
	return slices.Concat(lens, displs)
}

func (t modeller) subarray(m *model, child model) (args []int) {
	var sizes, subsizes, starts []int
	cells, total := []int{0}, 1
	for range t.Between(1, 3) {
		subsize, start := min(3, t.count()), t.Between(0, 2)
		size := start + subsize + t.Between(0, 2)
		var inner []int
		for _, cell := range cells {
			for i := range subsize {
				inner = append(inner, cell*size+start+i)
			}
		}
		cells, total = inner, total*size
		sizes, subsizes, starts = append(sizes, size), append(subsizes, subsize), append(starts, start)
	}
	for _, cell := range cells {
		m.place(child, cell*child.extent(), 1)
	}
	m.layout, m.lbs, m.ubs = dtype.Subarray(sizes, subsizes, starts, child.layout), []int{0}, []int{total * child.extent()}
	return slices.Concat(sizes, subsizes, starts)
}

// A placed model is a view's arguments, beside the index of each of its elements.
type placed struct {
	model
	origin, count int
	from, to      int // the part of it that is used
	all           []int
	pieces        []placed // of a Concat, which has no model
}

func drawPlaced(t testkit.Trial) placed {
	for {
		p := placed{model: modeller{Trial: t}.draw(t.Between(0, 4)), count: testkit.Pick(t, 1, 2, 3, 1, 7, 40, 0)}
		if len(p.offsets) > 100 {
			p.count = min(p.count, 2)
		}
		var items model
		items.place(p.model, 0, p.count)
		if lo, hi := span(items.offsets); hi-lo < 1<<16 {
			p.origin, p.to = t.Between(0, 6)-lo, len(items.offsets)
			for _, offset := range items.offsets {
				p.all = append(p.all, p.origin+offset)
			}
			return p
		}
	}
}

// drawConcat draws a view that may be a Concat. Its pieces may lie apart, interleave or overlap.
func drawConcat(t testkit.Trial, depth int) (p placed) {
	if depth == 0 || !t.Chance(3) {
		return drawPlaced(t)
	}
	p.pieces = []placed{}
	if t.Chance(6) { // the columns of a matrix, and perhaps one too many
		columns := t.Between(33, 40)
		column := placed{model: model{layout: dtype.Vector(3, 1, columns, dtype.Elem()), text: "column"}, count: 1, to: 3, all: []int{0, columns, 2 * columns}}
		p.pieces = testkit.Numbered(columns+t.Between(0, 1), column.moved)
	}
	apart, end := t.Chance(2), 0
	for range t.Between(0, 4) {
		piece := drawConcat(t, depth-1).moved(end)
		piece.from = t.Between(0, piece.to/2)
		if p.pieces = append(p.pieces, piece); apart {
			end = max(end, piece.room())
		}
	}
	for _, piece := range p.pieces {
		p.all, p.text = append(p.all, piece.indices()...), fmt.Sprint(p.text, piece, "; ")
	}
	p.to = len(p.all)
	return p
}

func (p placed) moved(by int) placed {
	all, pieces := p.all, p.pieces
	p.origin, p.all = p.origin+by, testkit.Numbered(len(all), func(i int) int { return all[i] + by })
	if pieces != nil {
		p.pieces = testkit.Numbered(len(pieces), func(i int) placed { return pieces[i].moved(by) })
	}
	return p
}

// drawMatching draws n views of one length, and says how long a slice they need.
func drawMatching(t testkit.Trial, n int) (views []placed, room int) {
	views = testkit.Several(n, func() placed { return drawConcat(t, 2) })
	if t.Chance(4) { // the same layout again, perhaps moved
		views[n-1] = views[0].moved(t.Between(0, 3))
	}
	length := slices.MinFunc(views, func(a, b placed) int { return a.to - b.to }).to
	for i := range views {
		views[i].from = t.Between(0, views[i].to-length)
		views[i].to = views[i].from + length
		room = max(room, views[i].room())
	}
	return views, room
}

// room returns how long a slice p needs.
func (p placed) room() int {
	_, hi := span(p.all)
	for _, piece := range p.pieces {
		hi = max(hi, piece.room())
	}
	return hi
}

func (p placed) indices() []int { return p.all[p.from:p.to] }

func (p placed) String() string {
	return fmt.Sprintf("[%d:%d] of %d at %d of {%s}", p.from, p.to, p.count, p.origin, p.text)
}

func view[T any](data []T, p placed) dtype.View[T] {
	if p.pieces != nil {
		return dtype.Concat(testkit.Numbered(len(p.pieces), func(i int) dtype.View[T] { return view(data, p.pieces[i]) })...).Sub(p.from, p.to)
	}
	return dtype.NewView(data, p.origin, p.count, p.layout).Sub(p.from, p.to)
}

func distinct(indices []int) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(indices)))) == len(indices)
}

func sharing(a, b []int) dtype.Sharing {
	sorted := slices.Sorted(slices.Values(a))
	switch {
	case !slices.ContainsFunc(b, func(i int) bool { _, found := slices.BinarySearch(sorted, i); return found }):
		return dtype.Disjoint
	case slices.Equal(a, b):
		return dtype.Same
	}
	return dtype.Partial
}

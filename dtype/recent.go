package dtype

import "sync/atomic"

// A view that is more than one run needs an outline. Programs make the same few such views
// over and over, so the outlines are kept: that of a general layout's last view with the
// layout, and those of plain layouts in a table.

// A recentView is the result of a NewView, but for where it lies.
type recentView struct {
	// The arguments.
	loop                plainLoop
	extent, count, size int

	outline *outline
	offset  int      // of the first element, from the origin
	span    interval // in elements, from the first
}

const recentBits = 9

var recentViews [1 << recentBits]atomic.Pointer[recentView]

// recentSlot returns where the view of count items of l, with elements of a size, is kept.
func (l Layout) recentSlot(count, size int) *atomic.Pointer[recentView] {
	if l.general != nil {
		return &l.general.recent
	}
	key := uint64(l.loop.sizes) + uint64(l.loop.places)<<11 + uint64(count)<<22 + uint64(l.frame.extent())<<45 + uint64(size)<<51
	return &recentViews[key*0x9e3779b97f4a7c15>>(64-recentBits)]
}

func (r *recentView) isOf(l Layout, count, size int) bool {
	return r != nil && r.loop == l.loop && r.extent == l.frame.extent() && r.count == count && r.size == size
}

// firstAt returns the index of the first element, if the view is valid at an origin in a slice of a length.
func (r *recentView) firstAt(origin, length int) (first int, ok bool) {
	var c checked
	first = c.add(origin, r.offset)
	inside := !c.overflow && first >= -r.span.lo && first <= length-r.span.hi
	return first, inside && (r.outline.apart || r.outline.origin == first)
}

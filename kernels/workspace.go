package kernels

import "sync"

// A role is what a worker uses a buffer for.
type role uint8

const (
	forPacking role = iota
	forLifting
	forConverting
	forFilling
	forScaling
	forBits
	forResults
	roles
)

// A workspace is a worker's buffers. It keeps the short plain ones between calls, so that a short call goes to one pool only.
type workspace struct {
	kept, borrowed [roles]*scratch
	borrows        bool
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// buffer returns room for n elements, until the next call for that role. A role's types are all the same, or all plain.
func (w *workspace) buffer(r role, e *elementType, n int) array {
	if s := w.kept[r]; s != nil && e.plain && n*e.size <= shortScratch {
		return array{s.first, e.size}
	}
	s := &w.kept[r]
	if !e.plain || n*e.size > shortScratch {
		s, w.borrows = &w.borrowed[r], true
	}
	if *s == nil || (*s).bytes < n*e.size {
		(*s).giveBack()
		*s = e.borrow(n)
	}
	return array{(*s).first, e.size}
}

func (w *workspace) release() {
	for r := 0; r < len(w.borrowed) && w.borrows; r++ {
		w.borrowed[r].giveBack()
		w.borrowed[r] = nil
	}
	w.borrows = false
	workspaces.Put(w)
}

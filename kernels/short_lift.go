package kernels

import "unsafe"

// liftShort gives what a generated aggregator makes of s to a function that keeps nothing.
func (a *aggregator) liftShort(s *short, use func(lifted array)) {
	var valid validity
	if s.nulls || s.nans {
		valid = forBuiltin(s.valid[:])
	}
	if s.nans {
		if !s.nulls {
			s.valid[1], s.valid[2] = ^uint64(0), ^uint64(0)
		}
		a.custom.clearNaNs(valid.words(), s.array, s.n)
	}
	liftInto := func(first unsafe.Pointer) {
		room := array{first, a.op.size}
		a.custom.lift(room, s.array, valid, s.n)
		use(room)
	}
	switch bytes := s.n * a.op.size; {
	case bytes <= fewBytes:
		liftInto(lineIn(new(fewElements)))
	case bytes <= moreBytes:
		liftInto(lineIn(new(moreElements)))
	default:
		room := plainTypes[1].borrow(bytes)
		liftInto(room.first)
		room.giveBack()
	}
}

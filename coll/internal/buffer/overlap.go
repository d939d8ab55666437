package buffer

import (
	"cmp"
	"slices"

	"github.com/allfold/allfold/dtype"
)

// AnyOverlap reports whether one of all[:written] overlaps any other buffer. None of
// all[:written] may name an element twice. It may reorder all.
func AnyOverlap(all []Buffer, written int) bool {
	i := slices.IndexFunc(all, func(b Buffer) bool { return !b.Packed() })
	if i < 0 {
		return packedOverlap(byAddress(all[:written]), byAddress(all[written:]))
	}
	// Views that interleave are compared in pairs or listed element by element, whichever is less work.
	const fewPairs, elementsPerPair = 1 << 10, 4
	elements := 0.0
	for _, b := range all {
		elements += float64(b.n)
	}
	if pairs := float64(written) * float64(len(all)); pairs > max(fewPairs, elements/elementsPerPair) {
		if overlap, err := all[i].element.typed.concatOverlap(all[:written], all[written:]); err == nil {
			return overlap
		}
	}
	for i, dst := range all[:written] {
		if slices.ContainsFunc(all[i+1:], func(b Buffer) bool { return Overlap(dst, b) != dtype.Disjoint }) {
			return true
		}
	}
	return false
}

// concatOverlap fails if the buffers have more pieces than a Concat.
func (typedAs[T]) concatOverlap(dsts, srcs []Buffer) (bool, error) {
	concat := func(list []Buffer) dtype.View[T] {
		views := make([]dtype.View[T], len(list))
		for i, b := range list {
			views[i] = view[T](b)
		}
		return dtype.Concat(views...)
	}
	dst, src := concat(dsts), concat(srcs)
	if err := cmp.Or(dst.Err(), src.Err()); err != nil {
		return false, err
	}
	return dst.Writable() != nil || dtype.Overlap(dst, src) != dtype.Disjoint, nil
}

func byAddress(list []Buffer) []Buffer {
	list = slices.DeleteFunc(list, func(b Buffer) bool { return b.Bytes() == 0 })
	slices.SortFunc(list, func(a, b Buffer) int { return cmp.Compare(a.Place().Start, b.Place().Start) })
	return list
}

func packedOverlap(dsts, srcs []Buffer) bool {
	for i, dst := range dsts {
		if i > 0 && Overlap(dsts[i-1], dst) != dtype.Disjoint {
			return true
		}
		// A src that starts before this dst ends, and misses it, misses the later ones too.
		for ; len(srcs) > 0 && srcs[0].Place().Start < dst.Place().Start+uintptr(dst.Bytes()); srcs = srcs[1:] {
			if Overlap(dst, srcs[0]) != dtype.Disjoint {
				return true
			}
		}
	}
	return false
}

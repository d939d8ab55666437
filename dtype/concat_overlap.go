package dtype

import (
	"cmp"
	"slices"
)

// all returns the whole Concat that r is a part of.
func (r *region) all() *region {
	return &region{size: r.size, loop: r.loop, n: r.loop.size()}
}

// joinedDistinct remembers the verdict on a whole Concat, which as a rule settles that on its parts.
func (r *region) joinedDistinct() bool {
	v := &r.loop.body.verdicts
	v.once.Do(func() { v.distinct = r.all().piecesDistinct() })
	return v.distinct || !r.whole() && r.piecesDistinct()
}

func (r *region) piecesDistinct() bool {
	for piece := range r.pieces {
		if !piece.distinct() {
			return false
		}
	}
	return !piecesMeet(r, nil)
}

func (r *region) joinedSharing(other *region) Sharing {
	if !r.joined() {
		r, other = other, r
	}
	if !other.joined() {
		return r.sharingWithPlain(other)
	}
	wholes := Same
	if r.loop.body != other.loop.body {
		wholes = r.loop.body.verdicts.remember(question{joint: other.loop.body.joint.id}, func() Sharing { return r.all().piecesSharing(other.all()) })
	}
	switch {
	case wholes == Disjoint || r.whole() && other.whole():
		return wholes
	case wholes == Same && r.first == other.first && r.n == other.n:
		return Same
	case wholes == Same && r.all().joinedDistinct():
		return partialIf(r.first < other.first+other.n && other.first < r.first+r.n)
	}
	return r.piecesSharing(other)
}

func (r *region) sharingWithPlain(other *region) Sharing {
	first, end := r.pieceRange()
	for i := first; i < end; i++ {
		if r.loop.body.joint.pieces[i].near(other) {
			return r.piecesSharing(other)
		}
	}
	return Disjoint
}

func (r *region) piecesSharing(other *region) Sharing {
	same := r.n == other.n
	for at := 0; at < r.n && same; {
		mine := r.pieceAt(at, r.n-at)
		theirs := other.pieceAt(at, mine.n)
		mine.narrow(0, theirs.n)
		at, same = at+theirs.n, mine.sharing(&theirs) == Same
	}
	if same {
		return Same
	}
	return partialIf(piecesMeet(r, other))
}

// A placed piece knows the addresses that it spans, and which of two views it is from.
type placed struct {
	region
	lo, hi uintptr
	second bool
}

// piecesMeet reports whether a piece of a meets one of b or, if b is nil, another of a.
func piecesMeet(a, b *region) bool {
	var all []placed
	for _, r := range [...]*region{a, b} {
		if r == nil {
			break
		}
		for piece := range r.pieces {
			all = append(all, placed{piece, uintptr(piece.base) + uintptr(piece.span.lo), uintptr(piece.base) + uintptr(piece.span.hi), r == b})
		}
	}
	slices.SortFunc(all, func(x, y placed) int { return cmp.Compare(x.lo, y.lo) })
	// Pieces whose spans interleave are in one allocation.
	for len(all) > 0 {
		n := 1
		for hi := all[0].hi; n < len(all) && all[n].lo < hi; n++ {
			hi = max(hi, all[n].hi)
		}
		if interleavedMeet(all[:n], b != nil) {
			return true
		}
		all = all[n:]
	}
	return false
}

// interleavedMeet compares few pieces in pairs, and lists the memory of many. With across, only those of different views count.
func interleavedMeet(pieces []placed, across bool) bool {
	const few = 32
	if len(pieces) <= few {
		for i := range pieces {
			for j := range i {
				if (!across || pieces[i].second != pieces[j].second) && pieces[i].sharing(&pieces[j].region) != Disjoint {
					return true
				}
			}
		}
		return false
	}
	offset := func(p *placed) int { return int(uintptr(p.base) - pieces[0].lo) }
	m := bitmap{pieces[0].size, map[int]uint64{}}
	for i := range pieces {
		m.refine(offset(&pieces[i]), &pieces[i].region)
	}
	for i := range pieces {
		if p := &pieces[i]; !p.second && m.mark(&p.region, offset(p)) && !across {
			return true
		}
	}
	return slices.ContainsFunc(pieces, func(p placed) bool { return p.second && m.meets(&p.region, offset(&p)) })
}

package x86

import "github.com/allfold/allfold/gen/internal/vector"

// AVX-512 moves lanes of 2 to 16 bytes anywhere within two whole registers.

// permuteTwo gives each lane i lane from(i) of x followed by y.
func (s step) permuteTwo(size int, x, y value, from func(lane int) int) value {
	unit := min(size, 8)
	parts := size / unit
	indices := vector.Lanes(zmmBytes, unit, func(i int) uint64 { return uint64(from(i/parts)*parts + i%parts) })
	return s.overwrite(bySize(unit, nil, s.VPERMI2W, s.VPERMI2D, s.VPERMI2Q), s.program.Constant(indices), x, y)
}

// rearrange returns as many registers as it takes. With their lanes counted through, lane i is lane from(i) of v.
func (s step) rearrange(size int, v []value, from func(i int) int) (results []value) {
	lanes := zmmBytes / size
	for r := range v {
		x := v[0]
		for next := 1; next < len(v); next++ {
			x = s.permuteTwo(size, x, v[next], func(lane int) int {
				switch source := from(r*lanes + lane); {
				case source/lanes == next:
					return lanes + source%lanes
				case next == 1:
					return source % lanes
				}
				return lane
			})
		}
		results = append(results, x)
	}
	return results
}

// deinterleave sorts elements into a register for each field. Four fields take fewer permutes in two rounds.
func (s step) deinterleave(size int, v []value) []value {
	n, lanes := len(v), zmmBytes/size
	if n < 4 {
		return s.rearrange(size, v, func(i int) int { return i%lanes*n + i/lanes })
	}
	first, second := s.deinterleave(2*size, v[:2]), s.deinterleave(2*size, v[2:])
	return append(s.deinterleave(size, []value{first[0], second[0]}), s.deinterleave(size, []value{first[1], second[1]})...)
}

// interleave is the reverse of deinterleave.
func (s step) interleave(size int, fields []value) []value {
	n, lanes := len(fields), zmmBytes/size
	if n < 4 {
		return s.rearrange(size, fields, func(i int) int { return i%n*lanes + i/n })
	}
	front, back := s.interleave(size, fields[:2]), s.interleave(size, fields[2:])
	return append(s.interleave(2*size, []value{front[0], back[0]}), s.interleave(2*size, []value{front[1], back[1]})...)
}

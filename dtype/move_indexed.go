package dtype

import "unsafe"

// offsets returns those of r's elements from its base, or nil if they are not at hand.
func (r *region) offsets() []int {
	if r.loop.count != 1 || r.loop.body == nil || r.loop.body.offsets == nil {
		return nil
	}
	return r.loop.body.offsets[r.first:][:r.n]
}

// The loops over offsets are unrolled, since their own instructions would outnumber the moves.

func at[T any](base unsafe.Pointer, index int) *T {
	return (*T)(unsafe.Add(base, index*int(unsafe.Sizeof(*new(T)))))
}

func packIndexed[T any](offsets []int, item unsafe.Pointer, packed []T, unpack bool) {
	offsets, i := offsets[:len(packed)], 0
	if unpack {
		for ; i < len(offsets)-7; i += 8 {
			o, from := (*[8]int)(offsets[i:i+8]), (*[8]T)(packed[i:i+8])
			*at[T](item, o[0]) = from[0]
			*at[T](item, o[1]) = from[1]
			*at[T](item, o[2]) = from[2]
			*at[T](item, o[3]) = from[3]
			*at[T](item, o[4]) = from[4]
			*at[T](item, o[5]) = from[5]
			*at[T](item, o[6]) = from[6]
			*at[T](item, o[7]) = from[7]
		}
		for ; i < len(offsets); i++ {
			*at[T](item, offsets[i]) = packed[i]
		}
		return
	}
	for ; i < len(offsets)-7; i += 8 {
		o, to := (*[8]int)(offsets[i:i+8]), (*[8]T)(packed[i:i+8])
		to[0] = *at[T](item, o[0])
		to[1] = *at[T](item, o[1])
		to[2] = *at[T](item, o[2])
		to[3] = *at[T](item, o[3])
		to[4] = *at[T](item, o[4])
		to[5] = *at[T](item, o[5])
		to[6] = *at[T](item, o[6])
		to[7] = *at[T](item, o[7])
	}
	for ; i < len(offsets); i++ {
		packed[i] = *at[T](item, offsets[i])
	}
}

func copyIndexed[T any](dst unsafe.Pointer, to []int, src unsafe.Pointer, from []int) {
	for i, offset := range from[:len(to)] {
		*at[T](dst, to[i]) = *at[T](src, offset)
	}
}

// blocksAt copies blocks of n adjacent elements.
func (p *packer[T]) blocksAt(item unsafe.Pointer, starts []int, n int) {
	const few = 4
	packed := unsafe.Slice(element[T](p.packed, p.done), len(starts)*n)
	p.done += len(packed) * sizeOf[T]()
	for i, start := range starts {
		to, from := packed[i*n:][:n], unsafe.Slice(at[T](item, start), n)
		if p.unpack {
			to, from = from, to
		}
		if n > few {
			copyAdjacent(to, from)
			continue
		}
		for k := range to {
			to[k] = from[k]
		}
	}
}

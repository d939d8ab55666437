package dtype

import (
	"bytes"
	"math"
	"math/bits"
	"slices"
	"sync"
)

// A long index list is rebuilt often, and its blocks are all of one layout. So its list keeps
// only where each block starts, and also where it ends unless all are equally long.

// indexed finishes a layout of blocks of one child. It returns false if that is for builder.blocks: the
// list is short, or something may be wrong with it.
func (b *builder) indexed(blockLens, displs []int, unit int, child layout) (Layout, bool) {
	n := len(displs)
	if n < leastRun || n > math.MaxInt32/4 || len(blockLens) != n || b.err != nil || child.shape.size() == 0 {
		return Layout{}, false
	}
	starts, lowest, highest := relative(displs, unit)
	shortest, longest := extremes(blockLens)
	extent := child.bounds.len()
	if shortest < 0 || longest == 0 || !farFromOverflow(child, lowest, highest, unit, longest, n) {
		return Layout{}, false
	}
	origin, item := displs[0]*unit, child.shape
	item.offset = 0
	var s shape
	var places interval // of the copies of the child, from origin
	if shortest == longest && !(item.fills(extent) && mostlyAdjacent(starts, longest*extent)) {
		from, to := (lowest-displs[0])*unit, (highest-displs[0])*unit
		places = shape{count: longest, stride: extent}.sweep(interval{min(from, to), max(from, to)})
		s = equalBlocks(starts, item.repeat(longest, extent), unit)
	} else {
		s, places = unequalBlocks(starts, blockLens, item, extent)
	}
	around := func(a interval) interval { return interval{a.lo + places.lo, a.hi + places.hi}.shift(origin) }
	if s.offset += origin + child.shape.offset; s.body != nil && s.body.span == (interval{}) {
		s.body.span = around(child.shape.span()).shift(-s.offset)
	}
	return b.finish(layout{shape: s, bounds: around(child.bounds), marked: child.marked}), true
}

// relative returns the displacements from the first, in elements, and the extremes of the originals.
func relative(displs []int, unit int) (starts []int, lowest, highest int) {
	starts = make([]int, len(displs))
	lowest, highest = subtractFirst(starts, displs)
	for i := 0; unit != 1 && i < len(starts); i++ {
		starts[i] *= unit
	}
	return starts, lowest, highest
}

// subtractFirst also returns the extremes of x, by a branch that is taken rarely or always.
func subtractFirst(dst, x []int) (lowest, highest int) {
	dst, first, i := dst[:len(x)], x[0], 0
	lowest, highest = first, first
	for ; i < len(x)-3; i += 4 {
		from, to := (*[4]int)(x[i:i+4]), (*[4]int)(dst[i:i+4])
		a, b, c, d := from[0], from[1], from[2], from[3]
		to[0], to[1], to[2], to[3] = a-first, b-first, c-first, d-first
		if w := uint(highest - lowest); uint(a-lowest) > w || uint(b-lowest) > w || uint(c-lowest) > w || uint(d-lowest) > w {
			lowest, highest = min(lowest, a, b, c, d), max(highest, a, b, c, d)
		}
	}
	for ; i < len(x); i++ {
		dst[i], lowest, highest = x[i]-first, min(lowest, x[i]), max(highest, x[i])
	}
	return lowest, highest
}

func extremes(x []int) (least, most int) {
	least, most = x[0], x[0]
	const run = 128 // as a rule all are equal, and arrays are compared a vector at a time
	for len(x) > run && x[0] == most && *(*[run]int)(x) == *(*[run]int)(x[1:]) {
		x = x[run:]
	}
	for _, n := range x {
		least, most = min(least, n), max(most, n)
	}
	return least, most
}

// farFromOverflow allows plain arithmetic on a list's offsets and sizes.
func farFromOverflow(child layout, lowest, highest, unit, longest, blocks int) bool {
	var c checked
	span := child.shape.span()
	c.mul(c.mul(child.shape.size(), longest), blocks)
	for _, term := range [...]int{c.mul(lowest, unit), c.mul(highest, unit), c.mul(longest, child.bounds.len()), span.lo, span.hi, child.bounds.lo, child.bounds.hi} {
		c.mul(term, 8)
	}
	return !c.overflow
}

// fills reports whether copies of s, stride apart, are adjacent elements.
func (s shape) fills(stride int) bool { return s.dense() && s.block == stride }

// mostlyAdjacent reports whether merging the blocks would leave few of them.
func mostlyAdjacent(starts []int, length int) bool {
	breaks := len(starts) / leastRun
	for i := 1; i < len(starts) && breaks >= 0; i++ {
		if starts[i] != starts[i-1]+length {
			breaks--
		}
	}
	return breaks >= 0
}

// equalBlocks leaves the span of a new list to its caller.
func equalBlocks(starts []int, block shape, unit int) shape {
	even := 1
	for even < len(starts) && starts[even]-starts[even-1] == starts[1] {
		even++
	}
	if even == len(starts) {
		return block.repeat(even, starts[1])
	}
	l := &list{starts: starts, block: block}
	if block.size() == 1 {
		l.offsets = starts
	}
	if unit = max(unit, -unit); block.span().len() <= unit {
		l.grain = unit
	}
	return shape{count: 1, block: len(starts) * block.size(), body: l}
}

// unequalBlocks takes starts over, drops the empty blocks, and merges those that touch. It too leaves the span.
func unequalBlocks(starts, blockLens []int, item shape, extent int) (_ shape, places interval) {
	if item.count > 1 {
		item = wrap([]shape{item})
	}
	l, size := &list{starts: starts[:0], ends: make([]int, 0, len(starts)), block: item, extent: extent}, 0
	places, next := interval{math.MaxInt, math.MinInt}, 0
	for i, copies := range blockLens {
		if copies == 0 {
			continue
		}
		at := starts[i]
		if size == 0 || at != next {
			l.starts, l.ends = append(l.starts, at), append(l.ends, 0)
		}
		size, next = size+copies*item.block, at+copies*extent
		l.ends[len(l.ends)-1], places = size, places.union(interval{min(at, next-extent), max(at, next-extent)})
	}
	if len(l.starts) == 1 {
		return l.part(0), places
	}
	first := l.starts[0]
	for i := range l.starts {
		l.starts[i] -= first
	}
	return shape{offset: first, count: 1, block: size, body: l}, places
}

// startsDiffer reports whether no start is there twice. They are multiples of the grain.
func (l *list) startsDiffer() bool {
	const bytesInCache = 128 << 10
	shift := uint(bits.Len(uint(l.grain)) - 1)
	switch keys := l.span.len()>>shift + 1; {
	case keys/64 >= len(l.starts):
		return hashesDiffer(l.starts)
	case keys/8 < len(l.starts) && keys <= bytesInCache:
		return countInBytes(l.starts, l.span.lo, shift, keys) == len(l.starts)
	default:
		return countInBits(l.starts, l.span.lo, shift, keys) == len(l.starts)
	}
}

// countInBits counts the different values of (start - lowest) >> shift, which are all less than keys.
func countInBits(starts []int, lowest int, shift uint, keys int) (count int) {
	seen := make([]uint64, keys/64+1)
	for _, at := range starts {
		key := uint(at-lowest) >> (shift & 63)
		word := &seen[key/64]
		*word |= 1 << (key % 64)
	}
	for _, word := range seen {
		count += bits.OnesCount64(word)
	}
	return count
}

var byteMaps = sync.Pool{New: func() any { return new([]byte) }}

// countInBytes is countInBits with plain stores, where updates of the same few words would wait for each other.
func countInBytes(starts []int, lowest int, shift uint, keys int) int {
	kept := byteMaps.Get().(*[]byte)
	defer byteMaps.Put(kept)
	seen := slices.Grow((*kept)[:0], keys)[:keys]
	*kept = seen
	clear(seen)
	for _, at := range starts {
		seen[uint(at-lowest)>>(shift&63)] = 1
	}
	return bytes.Count(seen, []byte{1})
}

// hashesDiffer is for keys that are too thinly spread for a bitmap.
func hashesDiffer(keys []int) bool {
	table := make([]uint32, 3*len(keys)) // one more than a key's index
	for i, key := range keys {
		mixed := uint64(key) * 0x9e3779b97f4a7c15
		slot, _ := bits.Mul64((mixed^mixed>>32)*0xd6e8feb86659fd93, uint64(len(table)))
		for table[slot] != 0 {
			if keys[table[slot]-1] == key {
				return false
			}
			if slot++; slot == uint64(len(table)) {
				slot = 0
			}
		}
		table[slot] = uint32(i + 1)
	}
	return true
}

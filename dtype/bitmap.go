package dtype

// A bitmap settles what a probe cannot, by listing the memory. It is sparse, so
// its size follows the elements and not the extent.
type bitmap struct {
	grain int // bytes to a bit
	words map[int]uint64
}

// newBitmap returns a bitmap fine enough for two regions that start distance bytes apart.
func newBitmap(distance int, a, b *region) bitmap {
	m := bitmap{a.size, map[int]uint64{}}
	m.refine(0, a)
	m.refine(distance, b)
	return m
}

// refine makes an empty bitmap fine enough for r, moved by offset bytes.
func (m *bitmap) refine(offset int, r *region) {
	grain := gcd(gcd(m.grain, offset), r.loop.stride)
	m.grain = max(grain, -grain)
}

// listedMeet reports whether two regions that start distance bytes apart share a byte.
func listedMeet(a, b *region, distance int) bool {
	m := newBitmap(distance, a, b)
	m.mark(a, 0)
	return m.meets(b, distance)
}

func (m bitmap) meets(r *region, offset int) (met bool) {
	m.each(r, offset, func(word int, bits uint64) { met = met || m.words[word]&bits != 0 })
	return met
}

// mark adds r, moved by offset bytes, and reports whether it found a bit set.
func (m bitmap) mark(r *region, offset int) (twice bool) {
	m.each(r, offset, func(word int, bits uint64) {
		old := m.words[word]
		m.words[word], twice = old|bits, twice || old&bits != 0
	})
	return twice
}

func (m bitmap) each(r *region, offset int, visit func(word int, bits uint64)) {
	c := cursor{region: *r}
	for c.seek(r.first); c.run.count > 0; c.advance(c.run.size()) {
		for i := range c.run.count {
			bit := (offset + c.run.offset + i*c.run.stride) / m.grain
			for end := bit + c.run.block*r.size/m.grain; bit < end; bit = bit | 63 + 1 {
				visit(bit>>6, ^uint64(0)>>max(0, 64-(end-bit))<<(bit&63))
			}
		}
	}
}

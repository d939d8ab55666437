package dtype

import "fmt"

// repetition says, for an error, where r names an element twice.
func (r *region) repetition() string {
	if !r.joined() {
		return fmt.Sprintf("%d elements within a span of %d, and the one at offset %d again", r.n, r.span.len()/r.size, r.origin+r.firstRepeated())
	}
	from := 0
	for piece := range r.pieces {
		if !piece.distinct() {
			return fmt.Sprintf("from element %d on a view of %s", from, piece.repetition())
		}
		from += piece.n
	}
	// The shortest start of r that has a repetition ends with it.
	distinct, repeats := 1, r.n
	for start := *r; repeats-distinct > 1; {
		if start.n = distinct + (repeats-distinct)/2; piecesMeet(&start, nil) {
			repeats = start.n
		} else {
			distinct = start.n
		}
	}
	return fmt.Sprintf("%d elements, and element %d is also in an earlier view of the Concat", r.n, distinct)
}

// firstRepeated returns the offset from base, in elements, of the first that comes again.
func (r *region) firstRepeated() int {
	seen, c := map[int]uint64{}, cursor{region: *r}
	for c.seek(r.first); c.run.count > 0; c.advance(c.run.size()) {
		for i := range c.run.count {
			offset := (c.run.offset + i*c.run.stride) / r.size
			for end := offset + c.run.block; offset < end; offset++ {
				word, bit := seen[offset>>6], uint64(1)<<(offset&63)
				if seen[offset>>6] = word | bit; word&bit != 0 {
					return offset
				}
			}
		}
	}
	return 0
}

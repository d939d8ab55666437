package dtype

// Most layouts are one loop of modest size, and are made anew for each call. These are held in the
// Layout itself, which at four words stays in registers, and are built without a builder.

// plainLimit bounds every number in a plain layout, so that the sum of two fits in 32 bits.
const plainLimit = 1 << 30

// A pair is two numbers of 32 bits. As fields they would take a register each.
type pair uint64

func pairOf(low, high int) pair { return pair(uint32(low)) | pair(high)<<32 }

func (p pair) low() int  { return int(int32(p)) }
func (p pair) high() int { return int(int64(p) >> 32) }

// A plainLoop is a shape without a body. It is not empty, and if it has several blocks they are not adjacent.
type plainLoop struct{ sizes, places pair }

// plainBlocks returns the loop of count blocks, whose numbers are all plain.
func plainBlocks(offset, count, block, stride int) plainLoop {
	if count == 1 || stride == block {
		return plainLoop{pairOf(count*block, 1), pairOf(offset, 0)}
	}
	return plainLoop{pairOf(block, count), pairOf(offset, stride)}
}

func (p plainLoop) block() int  { return p.sizes.low() }
func (p plainLoop) count() int  { return p.sizes.high() }
func (p plainLoop) offset() int { return p.places.low() }
func (p plainLoop) stride() int { return p.places.high() }

// A plainFrame is the rest of a plain layout. If it is marked the lower bound is 0; if not, the bounds are the span.
type plainFrame pair

const markedFrame plainFrame = 1 << 31

func frameOf(extent, depth int) plainFrame { return plainFrame(pairOf(depth, extent)) }

func (f plainFrame) extent() int  { return pair(f).high() }
func (f plainFrame) depth() int   { return int(uint16(f)) }
func (f plainFrame) marked() bool { return f&markedFrame != 0 }

// isPlainCount reports whether n is from 1 to plainLimit.
func isPlainCount[N int | int64](n N) bool { return uint64(n-1) < plainLimit }

// isPlainDistance reports whether n lies within plainLimit of 0.
func isPlainDistance[N int | int64](n N) bool { return uint64(int64(n)+plainLimit) < 2*plainLimit }

// isPlainRange reports whether some indices from start on, one at least, lie below a plain size.
func isPlainRange(start, n, size int) bool {
	return isPlainCount(size) && isPlainCount(n) && start >= 0 && start <= size-n
}

func (p plainLoop) shape() shape {
	return shape{offset: p.offset(), count: p.count(), stride: p.stride(), block: p.block()}
}

// compact returns l as a plain layout if it is one.
func (l layout) compact() Layout {
	s, span := l.shape, l.shape.span()
	fits := isPlainCount(s.size()) && isPlainCount(span.len()) && isPlainDistance(s.offset) && isPlainDistance(s.stride) && isPlainDistance(l.bounds.len())
	impliedBounds := l.marked && l.bounds.lo == 0 || !l.marked && l.bounds == span
	if s.body != nil || !fits || !impliedBounds {
		return Layout{general: &generalLayout{layout: l}}
	}
	plain := Layout{loop: plainBlocks(s.offset, s.count, s.block, s.stride), frame: frameOf(l.bounds.len(), l.depth)}
	if l.marked {
		plain.frame |= markedFrame
	}
	return plain
}

// expand undoes compact.
func (l Layout) expand() layout {
	switch {
	case l.general != nil:
		return l.general.layout
	case l.loop.count() == 0:
		return layout{err: errZeroLayout}
	}
	s := l.loop.shape()
	bounds := interval{0, l.frame.extent()}
	if !l.frame.marked() {
		bounds = s.span()
	}
	return layout{shape: s, bounds: bounds, marked: l.frame.marked(), depth: l.frame.depth()}
}

// isPlainBlock reports whether copies of l are adjacent elements from offset 0, and may be nested two levels deeper.
func (l Layout) isPlainBlock() bool {
	return l.loop.count() == 1 && l.loop.offset() == 0 && !l.frame.marked() && l.frame.depth() < maxDepth-1
}

package dtype

// A probe decides from strides whether two shapes meet. Irregular shapes could
// keep it busy for long, so it has a budget of steps, after which it says they do.
type probe struct {
	geometry
	budget int
}

// newProbe returns a probe that costs no more than listing the elements would.
func newProbe(g geometry, elements int) probe { return probe{g, 256 + min(elements, 1<<28)} }

func (p *probe) exhausted() bool { return p.budget < 0 }

func (p *probe) meet(a, b shape) bool {
	if p.budget--; p.exhausted() {
		return true
	}
	if !p.span(a).meets(p.span(b)) {
		return false
	}
	if a, b = a.ascending(), b.ascending(); a.stride < b.stride {
		a, b = b, a
	}
	if a.count > 1 {
		return p.meetLoop(a, b)
	}
	if a.body == nil || b.body != nil && p.span(b).len() > p.span(a).len() {
		a, b = b, a
	}
	if a.body == nil {
		return true
	}
	for i := range a.body.len() {
		if p.meet(a.inBytes(i, p.size), b) {
			return true
		}
	}
	return false
}

// meetLoop tries the items of a that can reach b. a has the longer stride.
func (p *probe) meetLoop(a, b shape) bool {
	item, least := p.span(a.item(0)), 0
	if b.count > 1 {
		if first, last := reaching(item, p.span(b.item(0)), gcd(a.stride, b.stride)); first > last {
			return false
		}
	}
	if a.stride == b.stride { // item i meets item j just if item i-j meets item 0
		b, least = b.item(0), 1-b.count
	}
	first, last := reaching(item, p.span(b), a.stride)
	for i := max(first, least); i <= min(last, a.count-1); i++ {
		if p.meet(a.item(i), b) {
			return true
		}
	}
	return false
}

// reaching returns the range of k for which a, moved by k strides, meets b.
func reaching(a, b interval, stride int) (first, last int) {
	return floorDiv(b.lo-a.hi, stride) + 1, floorDiv(b.hi-a.lo-1, stride)
}

// ascending returns a shape over the same memory whose stride is positive, or that has one item.
func (s shape) ascending() shape {
	switch {
	case s.stride == 0 || s.count == 1:
		return s.item(0)
	case s.stride < 0:
		s.offset, s.stride = s.offset+(s.count-1)*s.stride, -s.stride
	}
	return s
}

func floorDiv(a, b int) int {
	if a%b < 0 {
		return a/b - 1
	}
	return a / b
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

package sched

// An accumulator reduces operands that come from the members before this one, nearest
// first and then round from the last. The two runs stay apart if order matters.
type accumulator struct {
	*Builder
	temps        Area // the first of three: for the lower run, an arrival, and the upper run
	lower, upper Span
}

// arrival returns where the next operand is received.
func (a *accumulator) arrival() Span { return a.lower.in(a.temps + 1).alone() }

// take adds the operand that has arrived.
func (a *accumulator) take(isLower bool) {
	run, area := &a.lower, a.temps
	if !isLower && !a.Commutative {
		run, area = &a.upper, a.temps+2
	}
	sum := a.lower.in(area).alone()
	if run.Count == 0 {
		a.copy(sum, a.arrival())
	} else {
		a.merge(sum, *run, a.arrival(), true)
	}
	*run = sum
}

// finish leaves the result in dst.
func (a *accumulator) finish(dst Span, divisor float32) {
	sum := a.lower.in(a.temps).alone()
	switch {
	case a.upper.Count > 0:
		a.merge(sum, a.lower, a.upper, false)
	case divisor != 0:
		a.copy(sum, a.lower)
	default:
		sum = a.lower
	}
	a.divide(sum, divisor)
	a.copy(dst, sum)
}

// reduceDirect sends each member its part, and reduces this one's into dst, in rank order.
// An operand is added only once, so halves are rounded once.
func (b *Builder) reduceDirect(g group, part func(member int) Span, dst Span, temps Area, divisor float32) {
	sum := accumulator{Builder: b, temps: temps, lower: part(g.me)}
	for round := 1; round < g.size; round++ {
		from, to := mod(g.me-round, g.size), mod(g.me+round, g.size)
		b.recv(g.peer(from), sum.arrival())
		b.sendWait(g.peer(to), part(to))
		sum.take(from < g.me)
	}
	sum.finish(dst, divisor)
}

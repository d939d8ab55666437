package sched

import (
	"cmp"
	"math/bits"
	"slices"
)

// A Builder is the parameters of an algorithm, and the schedule that it writes.
type Builder struct {
	Params
	Schedule
	byNode bool // an intercommunicator's local phases are node-aware
}

// Build replaces b's schedule with that of an algorithm, reusing its memory.
func (b *Builder) Build(a *Algorithm, p Params) {
	b.Params = p
	b.Schedule = Schedule{Steps: b.Steps[:0], Blocks: 1}
	b.byNode = false
	if p.Root != Bystander {
		a.build(b)
		b.wait()
	}
	b.Held = cmp.Or(b.Held, b.Blocks)
	b.Widest = cmp.Or(b.Widest, b.Blocks)
	if a.Collective.Reduces() && p.Root != Bystander {
		b.finishSum(a.Collective)
	}
}

// vector declares that the buffers are one vector in so many parts.
func (b *Builder) vector(parts int) {
	b.Vector = true
	b.Blocks = parts
}

// blocks returns blocks [first, end) of an area that starts with block 0.
func blocks(a Area, first, end int) Span {
	return Span{Area: a, First: int32(first), Count: int32(end - first)}
}

func block(a Area, i int) Span { return blocks(a, i, i+1) }

func (b *Builder) whole(a Area) Span { return blocks(a, 0, b.Blocks) }

// in returns the same blocks of another area.
func (s Span) in(a Area) Span { return blocks(a, int(s.First), int(s.First+s.Count)) }

// from returns s in a temporary that starts with block base.
func (s Span) from(base int) Span {
	if s.Area >= TempA {
		s.Base = int32(base)
	}
	return s
}

// alone returns s in a temporary that holds nothing else.
func (s Span) alone() Span { return s.from(int(s.First)) }

// inSlot returns s in a temporary that holds blocks that are not adjacent.
func (s Span) inSlot(slot int) Span {
	s.Base, s.Slot = s.First, int32(slot)
	return s
}

// end returns the block after the last of s.
func (s Span) end() int { return int(s.First + s.Count) }

// sub returns blocks [first, end) of the memory that s lies in.
func (s Span) sub(first, end int) Span {
	s.First, s.Count = int32(first), int32(end-first)
	return s
}

// reserve makes the temporaries long enough for some spans.
func (b *Builder) reserve(spans ...Span) {
	for _, s := range spans {
		if s.Area >= TempA && s.Count > 0 {
			b.Temps[s.Area] = max(b.Temps[s.Area], int(s.Slot+s.First+s.Count-s.Base))
		}
	}
}

func (b *Builder) add(step Step) {
	b.reserve(step.Dst, step.Left, step.Right)
	if step.Dst.Count > 0 || step.Left.Count > 0 {
		b.Steps = append(b.Steps, step)
	}
}

func (b *Builder) send(peer int, s Span) { b.add(Step{Kind: Send, Peer: int32(peer), Left: s}) }
func (b *Builder) recv(peer int, s Span) { b.add(Step{Kind: Recv, Peer: int32(peer), Dst: s}) }

// wait adds a Wait, unless no send or receive has begun since the last one.
func (b *Builder) wait() {
	for _, s := range slices.Backward(b.Steps) {
		if s.Kind == Send || s.Kind == Recv {
			b.Steps = append(b.Steps, Step{Kind: Wait})
		}
		if s.Kind <= Wait {
			return
		}
	}
}

func (b *Builder) sendWait(peer int, s Span) {
	b.send(peer, s)
	b.wait()
}

func (b *Builder) recvWait(peer int, s Span) {
	b.recv(peer, s)
	b.wait()
}

func (b *Builder) swap(peer int, out, in Span) {
	b.recv(peer, in)
	b.sendWait(peer, out)
}

func (b *Builder) copy(dst, src Span) {
	if dst != src {
		b.add(Step{Kind: Copy, Dst: dst, Left: src})
	}
}

// merge reduces this rank's partial result with a peer's. The lower ranks' is the left operand.
func (b *Builder) merge(dst, mine, theirs Span, theirsIsLower bool) {
	if theirsIsLower {
		mine, theirs = theirs, mine
	}
	b.add(Step{Kind: Reduce, Dst: dst, Left: mine, Right: theirs})
}

// divide does nothing for a divisor of 0 or 1.
func (b *Builder) divide(s Span, divisor float32) {
	if divisor != 0 && divisor != 1 {
		b.add(Step{Kind: Divide, Dst: s, Divisor: divisor})
	}
}

func (b *Builder) remote(rank int) int { return b.Size + rank }

// A group is the ranks that take part in a phase, in ascending order.
type group struct {
	size, me int
	ranks    []int // nil for all
	paired   int   // so many of the first members each stand for two
}

func (b *Builder) everyone() group { return group{size: b.Size, me: b.Rank} }

// first returns the first of the original members that member i stands for.
func (g group) first(i int) int { return i + min(i, g.paired) }

func (g group) peer(i int) int {
	i = g.first(i+1) - 1
	if g.ranks != nil {
		return g.ranks[i]
	}
	return i
}

func floorPow2(n int) int { return 1 << (bits.Len(uint(n)) - 1) }

func mod(a, n int) int { return (a%n + n) % n }

// reverse reverses the bits of a number below a power of two.
func reverse(i, size int) int { return int(bits.Reverse32(uint32(i)) >> (33 - bits.Len(uint(size)))) }

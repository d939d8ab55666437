package vector

import (
	"fmt"
	"math/bits"

	"github.com/allfold/allfold/gen/internal/ir"
)

// scanGroup is asm.ScanGroup.
const scanGroup = 8

// A scanner writes the Scan of an op on one lane. Each step scans a group of elements by Sklansky's tree and
// then combines the carry with each prefix, so that only one op a group waits for the step before.
type scanner struct{ mapper }

// A piece is some adjacent elements of a group, in one register.
type piece struct {
	at Access
	x  Value
}

// CompileScan writes the Scan kernel of an op that is one Add, Mul, Min, Max, And, Or or Xor. Mul is for integers only.
func CompileScan(t Target, op ir.Op) Function {
	k := scanner{mapper{kernel: newKernel(t, op), from: op.In}}
	rounds := op.Results[0].Code == ir.Add && op.Results[0].Type.Kind == ir.Float
	if k.lanes < scanGroup || rounds {
		k.lanes = scanGroup
	}
	k.held, k.program = 1, k.group
	return k.function("Scan", mapParams, 0, k.group(Access{Count: k.lanes}), func() {
		k.holdArgument()
		k.steps("groups", k.lanes)
		if _, masks := t.(Masker); masks || !rounds {
			k.tail()
			return
		}
		for n := 1; n < scanGroup; n++ { // shrinking steps would group the sums otherwise
			k.JumpIf(N, Is, n, fmt.Sprint("last", n))
		}
		for n := 1; n < scanGroup; n++ {
			k.Return()
			k.Label(fmt.Sprint("last", n))
			k.emit(k.group(Access{Count: n}))
		}
	})
}

// group is the step for any number of elements.
func (k scanner) group(at Access) *Program {
	p := newProgram(k.Target, 0)
	at.Pointer, at.Element = Left, k.op.In
	pieces, carry := k.prefixes(p, at), p.Held(argument)
	for _, c := range pieces {
		p.Bytes, c.at.Pointer = k.bytes(c), Dst
		k.Store(p, c.at, []Value{p.combine(k.op, carry, c.x)})
	}
	if at.Mask == All && at.Count&(at.Count-1) == 0 { // any other step is the last
		p.Hold(p.combine(k.op, carry, k.last(p, pieces)), argument)
	}
	return p
}

func (k scanner) bytes(c piece) int { return c.at.Count * k.op.In.Lane }

// prefixes scans the elements at a place, without the carry.
func (k scanner) prefixes(p *Program, at Access) []piece {
	if at.Count&(at.Count-1) == 0 && at.Count*k.op.In.Lane <= k.VectorBytes() {
		p.Bytes = at.Count * k.op.In.Lane
		x := load(p, at)
		for half := 1; half < at.Count; half *= 2 {
			x = k.joinHalves(p, x, half)
		}
		return []piece{{at, x}}
	}
	front, back := at, at
	front.Count = 1 << (bits.Len(uint(at.Count-1)) - 1)
	back.Offset, back.Count = at.Offset+front.Count, at.Count-front.Count
	pieces := k.prefixes(p, front)
	total := k.last(p, pieces)
	for _, c := range k.prefixes(p, back) {
		p.Bytes = k.bytes(c)
		pieces = append(pieces, piece{c.at, p.combine(k.op, total, c.x)})
	}
	return pieces
}

// last puts the last element of some pieces into every lane.
func (k scanner) last(p *Program, pieces []piece) Value {
	c := pieces[len(pieces)-1]
	if p.Bytes = k.bytes(c); c.at.Count == 1 {
		return c.x
	}
	return k.Shuffle(p, k.op.In.Lane, c.x, func(int) int { return c.at.Count - 1 })
}

// joinHalves turns scans of half lanes each into scans of twice as many. A lane of a
// lower half meets the op's identity, or itself if that leaves it as it is.
func (k scanner) joinHalves(p *Program, x Value, half int) Value {
	n := k.op.Results[0]
	idempotent := n.Code != ir.Add && n.Code != ir.Mul && n.Code != ir.Xor
	totals := k.Shuffle(p, n.Type.Size, x, func(lane int) int {
		switch {
		case lane&half != 0:
			return lane&^(half-1) - 1
		case idempotent:
			return lane
		}
		return ZeroLane
	})
	var identity uint64
	switch {
	case n.Code == ir.Mul:
		identity = 1
	case n.Code == ir.Add && n.Type.Kind == ir.Float:
		identity = n.Type.SignBit() // +0 would turn -0 into +0
	}
	if identity != 0 {
		identities := p.Pattern(n.Type.Size, func(lane int) uint64 { return identity * uint64(1-lane/half%2) })
		totals = p.or(totals, identities)
	}
	return p.combine(k.op, totals, x)
}

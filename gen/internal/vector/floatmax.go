package vector

import "github.com/allfold/allfold/gen/internal/ir"

// A NaNTester is a Target whose float Max spends instructions on a NaN in the left
// operand. It can instead test several steps for one at once. Sizes are those of a lane.
type NaNTester interface {
	// MaxOfNumber is Max in the lanes where x is not NaN.
	MaxOfNumber(p *Program, size int, x, y Value) Value
	// Unordered returns all ones, which is a NaN, in the lanes where x or y is NaN.
	Unordered(p *Program, size int, x, y Value) Value
	// SkipIfNone jumps to a label if no lane of such a mask is set.
	SkipIfNone(p *Program, mask Value, label string)
}

func isFloatMax(op ir.Op) bool { return isFloatExtreme(op) && op.Results[0].Code == ir.Max }

func isFloatExtreme(op ir.Op) bool {
	n := op.Results[0]
	return len(op.In.Fields) == 1 && op.In.Storage == ir.Whole && n.Type.Kind == ir.Float &&
		(n.Code == ir.Max || n.Code == ir.Min) && n.Args[0].Code == ir.Left && n.Args[1].Code == ir.Right
}

// maxThenNaNs is an even number of steps that store their maxima as if no left operand were NaN, and
// correct them if one was. The operands stay in registers for that, since dst may have replaced them.
// It pays only within the caches of a core.
func (k *kernel) maxThenNaNs(t NaNTester, steps int) *Program {
	const end = "corrected"
	p, size := newProgram(k.Target, k.VectorBytes()), k.op.In.Lane
	at := func(pointer Scalar, step int) Access {
		return Access{Pointer: pointer, Element: k.op.In, Offset: step * k.lanes, Count: k.lanes}
	}
	var lefts []Value
	var nans Value
	for i := 0; i < steps; i += 2 {
		lefts = append(lefts, load(p, at(Left, i)), load(p, at(Left, i+1)))
		if pair := t.Unordered(p, size, lefts[i], lefts[i+1]); i == 0 {
			nans = pair
		} else {
			nans = p.or(nans, pair)
		}
		for step := i; step < i+2; step++ {
			k.Store(p, at(Dst, step), []Value{t.MaxOfNumber(p, size, lefts[step], load(p, at(Right, step)))})
		}
	}
	t.SkipIfNone(p, nans, end)
	for step, left := range lefts {
		k.Store(p, at(Dst, step), []Value{p.or(t.Unordered(p, size, left, left), load(p, at(Dst, step)))})
	}
	p.Append(0, nil, func(_, _ []Reg) { k.Label(end) })
	p.fuseLoads()
	return p
}

package vector

import "github.com/allfold/allfold/gen/internal/ir"

const (
	// A step of more instructions is written only once.
	longStep = 64
	// In totals, the arithmetic of an op of more nodes outweighs the passes over a tile that its kernel would save.
	mostTotalledNodes = 64
)

// CompileCompact is Compile for code that users commit. It repeats a step only where that pays, and package
// kernels serves the rest through a tile:
//
//	step     Contiguous          Strided
//	short    unrolled less       yes, since copying would cost more than the op
//	medium   as in Compile       no
//	long     whole vectors only  no
//
// A step that transposes fetches each element by itself anyway. Where addresses are cheap, one Spaced kernel serves any layout.
func CompileCompact(t Target, op ir.Op) (functions []Function) {
	k, op := newElementwise(t, op)
	k.compact = true
	switch {
	case k.unroll > 1:
		functions = []Function{k.compileContiguous(), k.compileStrided()}
	case len(k.op.In.Fields) > mostInterleaved && k.ReachesFar():
		functions = []Function{k.compileSpaced()}
	case k.hasLongStep():
		functions = []Function{k.compileWholeVectors()}
	default:
		functions = []Function{k.compileContiguous()}
	}
	if len(k.op.Nodes()) > mostTotalledNodes {
		return functions
	}
	return append(functions, compileTotals(t, op, true)...)
}

// hasLongStep is false for a flattened op, whose tail is no whole number of elements.
func (k *kernel) hasLongStep() bool {
	return len(k.op.In.Fields) > mostInterleaved || k.scale == 1 && len(k.fullStep().insts) > longStep
}

func (k *kernel) compileWholeVectors() Function {
	f := k.function("Contiguous", contiguousParams, 0, k.fullStep(), func() { k.steps("vector", k.lanes) })
	f.Step = k.lanes
	return f
}

// compileSpaced writes the kernel for whole vectors of elements that lie a stride apart.
func (k *kernel) compileSpaced() Function {
	const advance = Block
	step := lower(k.Target, k.op, Access{Count: k.lanes, Columnwise: true})
	f := k.function("Spaced", []Scalar{Dst, Left, Right, N, DstStride, LeftStride, RightStride}, 0, step, func() {
		k.loop("vector", N, k.lanes, func() {
			k.emit(step)
			for p := Dst; p <= Right; p++ {
				k.Scale(advance, p.Stride(), k.lanes)
				k.Add(p, advance, 1)
			}
		})
	})
	f.Step = k.lanes
	return f
}

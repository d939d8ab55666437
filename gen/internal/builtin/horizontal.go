package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/allfold/allfold/gen/internal/emit"
	"github.com/allfold/allfold/gen/internal/ir"
	"github.com/allfold/allfold/gen/internal/vector"
)

// addHorizontal adds the kernels that belong to no one op.
func addHorizontal(out *output) error {
	sums := []kind{single, double}
	wide := slices.DeleteFunc(slices.Clone(integers), func(k kind) bool { return k.element.Lane == 1 || k.element.Fields[0].Type.Kind != ir.Uint })
	return errors.Join(
		out.addKernels("bounds", "AllBounds", "returns the Bounds kernels, of integers, float32 and float64.", "Bounds", slices.Concat(integers, sums), compileBounds),
		out.addKernels("find", "Finds", "returns the Find kernels, of Uint16, Uint32 and Uint64.", "Find", wide, compileFind),
		out.addKernels("dot", "Dots", "returns the Dot kernels.", "Dot", sums, compileDot),
		out.addKernels("numbers", "SumsOfNumbers", "returns Sum's Totals kernels that take each NaN for +0.", "Totals", sums, compileSumOfNumbers),
		out.addKernels("columns", "SumColumns", "returns Sum's Columns kernels, of Uint32, Uint64 and the floats.", "Columns", slices.Concat(wide[1:], sums), compileSumColumns),
		out.addTable("split", "// Splits returns the Split kernels.\nfunc Splits() (all map[string]Split)", func(a *emit.Architecture) string {
			return fmt.Sprintf("all = map[string]Split{\n%s}\n", a.Kernel(compileSplit))
		}),
	)
}

func namedSum(name string, k kind) ir.Op {
	sum := binary(ir.Add, k.element.Fields[0].Type)
	sum.Name = name
	return sum
}

func compileFind(t vector.Target, k kind) vector.Function {
	return vector.CompileFind(t, fmt.Sprint("find", 8*k.element.Lane), k.element.Lane)
}

func compileDot(t vector.Target, k kind) vector.Function {
	lane := k.element.Fields[0].Type
	return vector.CompileDot(t, namedSum(lane.String(), k), binary(ir.Mul, lane))
}

func compileSumOfNumbers(t vector.Target, k kind) vector.Function {
	term := byNaN(k, func(b *ir.Builder, isNaN, x, _ *ir.Node) *ir.Node { return b.Select(isNaN, b.Const(x.Type, 0), x) }).Op
	return vector.CompileTotalsOfTerms(t, namedSum("numbers"+k.name, k), term)
}

func compileSumColumns(t vector.Target, k kind) vector.Function {
	return vector.CompileColumns(t, namedSum("sum"+k.name, k))
}

func binary(code ir.Code, t ir.Type) ir.Op {
	b, e := new(ir.Builder), ir.Scalar(t)
	return ir.Op{In: e, Out: e, Results: []*ir.Node{b.Binary(code, b.Inputs(ir.Left, e)[0], b.Inputs(ir.Right, e)[0])}}
}

// compileSplit writes asm.Split.
func compileSplit(t vector.Target) vector.Function {
	b, word, halfWord := new(ir.Builder), ir.Type{Kind: ir.Uint, Size: 8}, ir.Type{Kind: ir.Uint, Size: 4}
	x, offsets := b.Inputs(ir.Left, double.element)[0], b.Inputs(ir.Right, complexOf(8).element)
	bits := func(n *ir.Node) *ir.Node { return b.Bitcast(n, ir.Uint) }

	coarse := b.Binary(ir.Add, x, offsets[0])
	rest := b.Binary(ir.Sub, x, b.Binary(ir.Sub, coarse, offsets[0]))
	fine := b.Binary(ir.Add, rest, offsets[1])
	lost := b.Binary(ir.Xor, bits(rest), bits(b.Binary(ir.Sub, fine, offsets[1])))
	magnitude := b.Reinterpret(bits(b.Abs(x)), halfWord) // only the exponent matters, and this maximum is one instruction everywhere

	terms := ir.Op{Name: "split", In: double.element, Results: []*ir.Node{bits(coarse), bits(fine), lost, magnitude}}
	return vector.CompileAccumulation(t, terms, []ir.Op{binary(ir.Add, word), binary(ir.Add, word), binary(ir.Or, word), binary(ir.Max, halfWord)})
}

// Package portable prints ops as plain Go, which gives the same bits as their
// vector kernels on every machine.
package portable

import (
	"fmt"
	"math"
	"strings"

	"github.com/allfold/allfold/gen/internal/ir"
)

// Name returns the name of op's portable twin.
func Name(op ir.Op) string { return op.Name + "Portable" }

var operators = map[ir.Code]string{
	ir.Add: "+", ir.Sub: "-", ir.Mul: "*", ir.Div: "/", ir.And: "&", ir.Or: "|", ir.Xor: "^",
	ir.ShiftLeft: "<<", ir.ShiftRight: ">>", ir.Equal: "==", ir.Less: "<", ir.LessOrEqual: "<=",
}

var maskOperators = map[ir.Code]string{ir.And: "&&", ir.Or: "||", ir.Xor: "!="}

// Function returns the declaration of op's portable twin. It may use package math.
func Function(op ir.Op) string {
	var w strings.Builder
	fmt.Fprintf(&w, "func %s(dst []%s, left, right []%s) {\n", Name(op), op.Out.GoType, op.In.GoType)
	w.WriteString("_, _ = left[:len(dst)], right[:len(dst)]\nfor i := range dst {\n")
	names := map[*ir.Node]string{}
	for i, n := range op.Nodes() {
		name := fmt.Sprint("v", i)
		names[n] = name
		if n.Code == ir.Select {
			fmt.Fprintf(&w, "%[1]s := %[2]s\nif %[3]s {\n%[1]s = %[4]s\n}\n", name, names[n.Args[2]], names[n.Args[0]], names[n.Args[1]])
			continue
		}
		fmt.Fprintf(&w, "%s := %s\n", name, expression(op.In, n, names[n.Args[0]], names[n.Args[1]]))
	}
	for f, result := range op.Results {
		fmt.Fprintf(&w, "dst[i]%s = %s\n", op.Out.Fields[f].Selector, store(op.Out, f, names[result]))
	}
	w.WriteString("}\n}\n")
	return w.String()
}

func expression(in ir.Element, n *ir.Node, x, y string) string {
	switch n.Code {
	case ir.Left:
		return load(in, int(n.Imm), "left[i]")
	case ir.Right:
		return load(in, int(n.Imm), "right[i]")
	case ir.Const:
		return constant(n.Type, n.Imm)
	case ir.Spread:
		return x
	case ir.Bitcast:
		return bitcast(n.Args[0].Type, n.Type, x)
	case ir.Min:
		return fmt.Sprintf("min(%s, %s)", x, y)
	case ir.Max:
		return fmt.Sprintf("max(%s, %s)", x, y)
	case ir.Sqrt:
		return fmt.Sprintf("%s(math.Sqrt(float64(%s)))", n.Type, x)
	case ir.ShiftLeft, ir.ShiftRight:
		y = fmt.Sprint(n.Imm)
	case ir.Mul, ir.Div:
		// The conversion forbids fusing with an addition, even once x/2 has become x*0.5.
		return fmt.Sprintf("%s(%s %s %s)", n.Type, x, operators[n.Code], y)
	}
	if n.Args[0].Type.Kind == ir.Mask {
		return x + maskOperators[n.Code] + y
	}
	return x + " " + operators[n.Code] + " " + y
}

func constant(t ir.Type, bits uint64) string {
	switch t.Kind {
	case ir.Mask:
		return fmt.Sprint(bits != 0)
	case ir.Int:
		return fmt.Sprintf("%s(%d)", t, t.Signed(bits))
	case ir.Uint:
		return fmt.Sprintf("%s(%#x)", t, bits)
	}
	x := math.Float64frombits(bits)
	if t.Size == 4 {
		x = float64(math.Float32frombits(uint32(bits)))
	}
	if math.IsNaN(x) || math.IsInf(x, 0) || bits == t.SignBit() {
		return fmt.Sprintf("math.Float%dfrombits(%#x)", t.Bits(), bits)
	}
	return fmt.Sprintf("%s(%v)", t, x)
}

func bitcast(from, to ir.Type, x string) string {
	switch {
	case to.Kind == ir.Float:
		return fmt.Sprintf("math.Float%dfrombits(%s)", to.Bits(), convert(x, from.String(), to.As(ir.Uint).String()))
	case from.Kind == ir.Float:
		return convert(fmt.Sprintf("math.Float%dbits(%s)", to.Bits(), x), to.As(ir.Uint).String(), to.String())
	}
	return convert(x, from.String(), to.String())
}

func convert(x, from, to string) string {
	if from == to {
		return x
	}
	return to + "(" + x + ")"
}

func load(e ir.Element, field int, element string) string {
	f := e.Fields[field]
	switch e.Storage {
	case ir.Binary16:
		return fmt.Sprintf("FromBinary16(%s)", element)
	case ir.UpperHalf:
		return fmt.Sprintf("math.Float32frombits(uint32(%s) << 16)", element)
	}
	return convert(element+f.Selector, f.GoType, f.Type.String())
}

func store(e ir.Element, field int, x string) string {
	switch e.Storage {
	case ir.Binary16:
		return fmt.Sprintf("ToBinary16(%s)", x)
	case ir.UpperHalf:
		return fmt.Sprintf("uint16(math.Float32bits(%s) >> 16)", x)
	}
	return convert(x, e.Fields[field].Type.String(), e.Fields[field].GoType)
}

package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/allfold/allfold/gen/internal/emit"
	"github.com/allfold/allfold/gen/internal/ir"
	"github.com/allfold/allfold/gen/internal/vector"
)

var (
	int32Type, int64Type = ir.Type{Kind: ir.Int, Size: 4}, ir.Type{Kind: ir.Int, Size: 8}
	float64Type          = ir.Type{Kind: ir.Float, Size: 8}
	long                 = scalar(ir.Int, 8, 0)
)

// addMaps adds the assembly of the asm.Routines, whose portable twins are written by hand.
func addMaps(pkg *emit.Package) error {
	return pkg.AddAssembly("maps", "unsafe.Pointer", imports, func(a *emit.Architecture) string {
		var code strings.Builder
		install := func(routine string, compile func(vector.Target) vector.Function) {
			fmt.Fprintf(&code, "%s.Assembly = map[string]Map{\n%s}\n", routine, a.Kernel(compile))
		}
		installMap := func(routine, name string, m vector.Map) {
			m.Op.Name = name
			install(routine, func(t vector.Target) vector.Function { return vector.CompileMap(t, m) })
		}
		for _, from := range slices.Concat(integers, floats) {
			for _, to := range conversionsOf(from) {
				installMap(fmt.Sprintf("Convert[%s][%s]", from.name, to.name), "convert"+from.name+"To"+to.name, conversion(from, to))
			}
		}
		for _, k := range integers {
			if lane := k.element.Fields[0].Type; lane.Size < 8 {
				install("WideSum["+k.name+"]", func(t vector.Target) vector.Function { return vector.CompileWideSum(t, "wideSum"+k.name, lane) })
			}
		}
		install("SumAsFloat64", func(t vector.Target) vector.Function {
			return vector.CompileWideningTotal(t, namedSum("sumAsFloat64", double), inDoublePrecision(scalar(ir.Float, 4, 0)).element)
		})
		for _, k := range floats {
			fill := byNaN(k, func(b *ir.Builder, isNaN, x, arg *ir.Node) *ir.Node { return b.Select(isNaN, arg, x) })
			fill.Prefetches = true
			installMap("FillNaNs["+k.name+"]", "fillNaNs"+k.name, fill)
			keep := byNaN(k, func(b *ir.Builder, isNaN, _, arg *ir.Node) *ir.Node {
				return b.Select(isNaN, b.Const(arg.Type, 0), arg)
			}).Op
			keep.Name = "clearNaNs" + k.name
			install("ClearNaNs["+k.name+"]", func(t vector.Target) vector.Function { return vector.CompileClearBits(t, keep) })
		}
		installMap("IsNumber", "isNumber", mapOf(float64Type, func(b *ir.Builder, x, _ *ir.Node) *ir.Node {
			return b.Select(b.IsNaN(x), b.Const(int64Type, 0), b.Const(int64Type, 1))
		}))
		installMap("Subtract", "subtract", mapOf(float64Type, func(b *ir.Builder, x, arg *ir.Node) *ir.Node { return b.Binary(ir.Sub, x, arg) }))
		for log, size := range []int{1, 2, 4, 8} {
			installMap(fmt.Sprintf("FillNulls[%d]", log), fmt.Sprint("fillNulls", 8*size), fillNulls(size))
			install(fmt.Sprintf("Gather[%d]", log), func(t vector.Target) vector.Function {
				return vector.CompileGather(t, fmt.Sprint("gather", 8*size), size)
			})
			for stride := 2; stride <= 4; stride++ {
				install(fmt.Sprintf("Pack[%d][%d]", log, stride), func(t vector.Target) vector.Function {
					return vector.CompilePack(t, fmt.Sprint("pack", 8*size, "Stride", stride), size, stride)
				})
			}
		}
		return "func init() {\n" + code.String() + "}\n"
	})
}

// mapOf returns the map of a formula on lanes of one width.
func mapOf(t ir.Type, f func(b *ir.Builder, x, arg *ir.Node) *ir.Node) vector.Map {
	b, e := new(ir.Builder), ir.Scalar(t)
	result := f(b, b.Inputs(ir.Left, e)[0], b.Inputs(ir.Right, e)[0])
	return vector.Map{From: e, Op: ir.Op{In: e, Out: e, Results: []*ir.Node{result}}}
}

func conversionsOf(from kind) []kind {
	switch {
	case from.name == single.name:
		return append([]kind{double}, halves...)
	case from.name == double.name:
		return []kind{single}
	case from.infinity == 0 && from.element.Size() < 8:
		return []kind{single, double, long}
	}
	return []kind{single, double}
}

// conversion widens as it loads and narrows as it stores, so that its formula keeps to one width.
func conversion(from, to kind) vector.Map {
	source, result := from.element.Fields[0].Type, to.element.Fields[0].Type
	widen := widenings(source, result)
	lane := source
	if len(widen) > 0 {
		lane = widen[len(widen)-1]
	}
	m := mapOf(lane, func(b *ir.Builder, x, _ *ir.Node) *ir.Node {
		switch {
		case isHalf(to.element):
			return narrowing(b, to, []*ir.Node{x}, nil)[0]
		case lane.Size > result.Size && lane.Kind != ir.Float:
			return b.Convert(b.RoundToOdd(x), float64Type)
		case lane.Size > result.Size:
			return x
		case lane == int64Type && source.Size == 4 && result == float64Type: // a uint32 fits the mantissa of 2^52
			offset := b.Float(result, 0x1p52)
			return b.Binary(ir.Sub, b.Bitcast(b.Binary(ir.Or, x, b.Bitcast(offset, ir.Int)), ir.Float), offset)
		}
		return b.Convert(x, result)
	})
	m.From, m.Widen, m.Op.Out = from.element, widen, to.element
	if lane.Size > result.Size {
		m.Op.Out = inDoublePrecision(scalar(ir.Float, 4, 0)).element
	}
	return m
}

// widenings goes through int32 where it can, from which every target converts with one instruction.
func widenings(from, to ir.Type) []ir.Type {
	switch {
	case from.Size >= to.Size:
		return nil
	case from.Kind == ir.Float || to.Kind != ir.Float || from == int32Type:
		return []ir.Type{to}
	case from.Size == 4:
		return []ir.Type{int64Type}
	case to.Size == 4:
		return []ir.Type{int32Type}
	}
	return []ir.Type{int32Type, to}
}

// byNaN is mapOf for a kind of floats, which leaves halves as their bits.
func byNaN(k kind, f func(b *ir.Builder, isNaN, x, arg *ir.Node) *ir.Node) vector.Map {
	if !isHalf(k.element) {
		return mapOf(k.element.Fields[0].Type, func(b *ir.Builder, x, arg *ir.Node) *ir.Node { return f(b, b.IsNaN(x), x, arg) })
	}
	t := ir.Type{Kind: ir.Int, Size: 2}
	return mapOf(t, func(b *ir.Builder, x, arg *ir.Node) *ir.Node {
		return f(b, b.Compare(ir.Less, b.Const(t, k.infinity), b.WithConst(ir.And, x, t.SignBit()-1)), x, arg)
	})
}

func fillNulls(size int) vector.Map {
	t := ir.Type{Kind: ir.Uint, Size: size}
	m := mapOf(t, func(b *ir.Builder, x, fill *ir.Node) *ir.Node {
		valid := b.Inputs(ir.Right, ir.Element{Fields: []ir.Field{{Type: t}, {Type: t.As(ir.Mask)}}})[1]
		return b.Select(valid, x, fill)
	})
	m.Bits, m.Prefetches = true, true
	return m
}

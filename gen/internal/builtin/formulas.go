package main

import "github.com/allfold/allfold/gen/internal/ir"

// A formula computes the fields of a result from those of the operands.
type formula func(b *ir.Builder, k kind, left, right []*ir.Node) []*ir.Node

func eachField(code ir.Code) formula {
	return func(b *ir.Builder, k kind, left, right []*ir.Node) (fields []*ir.Node) {
		for f := range left {
			x := b.Binary(code, left[f], right[f])
			// A NaN is safe here: its payload is an operand's, so its lower half is zero.
			if k.element.Storage == ir.UpperHalf && (code == ir.Add || code == ir.Mul) {
				x = roundToUpperHalf(b, x)
			}
			fields = append(fields, x)
		}
		return fields
	}
}

// roundToUpperHalf prepares a float32 so that truncating it rounds to nearest even.
func roundToUpperHalf(b *ir.Builder, x *ir.Node) *ir.Node {
	bits := b.Bitcast(x, ir.Uint)
	odd := b.WithConst(ir.And, b.Shift(ir.ShiftRight, bits, 16), 1)
	return b.Bitcast(b.Binary(ir.Add, b.WithConst(ir.Add, bits, 0x7fff), odd), ir.Float)
}

// widening leaves the work to the load.
func widening(_ *ir.Builder, _ kind, left, _ []*ir.Node) []*ir.Node { return left }

func narrowing(b *ir.Builder, k kind, left, _ []*ir.Node) []*ir.Node {
	x := left[0]
	if k.element.Storage != ir.UpperHalf {
		return left
	}
	const quiet = 1 << 22
	nan := b.Bitcast(b.WithConst(ir.Or, b.Bitcast(x, ir.Uint), quiet), ir.Float)
	return []*ir.Node{b.Select(b.Compare(ir.Equal, x, x), roundToUpperHalf(b, x), nan)}
}

func product(b *ir.Builder, k kind, left, right []*ir.Node) []*ir.Node {
	if len(left) == 1 {
		return eachField(ir.Mul)(b, k, left, right)
	}
	const re, im = 0, 1
	times := func(l, r int) *ir.Node { return b.Binary(ir.Mul, left[l], right[r]) }
	return []*ir.Node{b.Binary(ir.Sub, times(re, re), times(im, im)), b.Binary(ir.Add, times(re, im), times(im, re))}
}

// extremeLocation keeps the operand whose value Max or Min would, and on a tie
// the one with the smaller index.
func extremeLocation(code ir.Code) formula {
	return func(b *ir.Builder, k kind, left, right []*ir.Node) []*ir.Node {
		const value, index = 0, 1
		l, r := left[value], right[value]
		if k.infinity != 0 {
			l, r = floatRank(b, code, l, k.infinity), floatRank(b, code, r, k.infinity)
		}
		if code == ir.Max {
			l, r = r, l
		}
		winsTie := b.Binary(ir.And, b.Compare(ir.Equal, l, r), b.Compare(ir.Less, left[index], right[index]))
		leftWins := b.Binary(ir.Or, b.Compare(ir.Less, l, r), winsTie)
		return []*ir.Node{b.Select(leftWins, left[value], right[value]), b.Select(leftWins, left[index], right[index])}
	}
}

// floatRank maps a float's bits to an integer that sorts as the float does,
// with -0 below +0 and every NaN at the winning end.
func floatRank(b *ir.Builder, code ir.Code, bits *ir.Node, infinity uint64) *ir.Node {
	t := bits.Type
	magnitude := t.SignBit() - 1
	nanRank := b.Const(t, magnitude)
	if code == ir.Min {
		nanRank = b.Const(t, t.SignBit())
	}
	rank := b.Select(b.Compare(ir.Less, bits, b.Const(t, 0)), b.WithConst(ir.Xor, bits, magnitude), bits)
	return b.Select(b.Compare(ir.Less, b.Const(t, infinity), b.WithConst(ir.And, bits, magnitude)), nanRank, rank)
}

package vector

import (
	"fmt"

	"github.com/allfold/allfold/gen/internal/ir"
)

// mostColumns is asm.MostColumns.
const mostColumns = 8

// The scalars of an asm.Columns kernel, besides Dst, Left and N.
const (
	wholeRows   = Count
	termStride  = LeftStride
	missing     = Block
	shortRow    = DstStride
	columnCount = RightStride
	rowsLeft    = RightStride // once columnCount has been read
	term        = Right
)

// A columns writes the loops for one number of columns.
type columns struct {
	*kernel
	count int
}

// CompileColumns writes op's asm.Columns kernel.
func CompileColumns(t Target, op ir.Op) Function {
	k := newKernel(t, op)
	k.held = mostColumns
	params := []Scalar{Dst, Left, N, columnCount, wholeRows, termStride, missing, shortRow}
	return k.function("Columns", params, 0, lower(t, op, Access{Count: k.lanes}), func() {
		for count := mostColumns; count > 1; count /= 2 {
			fewer := fmt.Sprint("below", count)
			k.JumpIf(columnCount, Below, count, fewer)
			columns{k, count}.loops()
			k.Return()
			k.Label(fewer)
		}
		columns{k, 1}.loops()
	})
}

func (k columns) loops() {
	name := fmt.Sprintf("of%d_", k.count)
	consume := func(n int) {
		k.emit(k.reduce(fmt.Sprint(name, "step", n), n, All))
		k.AddConst(Dst, n*k.op.In.Lane)
		k.AddConst(Left, n*k.op.In.Lane)
	}
	if widest := k.held / k.count * k.lanes; widest > k.lanes {
		k.loop(name+"unrolled", N, widest, func() { consume(widest) })
	}
	k.loop(name+"vector", N, k.lanes, func() { consume(k.lanes) })
	k.lastElements(name, func() { k.emit(k.reduce(name+"masked", k.lanes, Tail)) }, consume)
}

// reduce returns the step for n lanes. It has branches, across which only held registers keep a value.
func (k columns) reduce(name string, n int, mask Mask) *Program {
	width := min(n, k.lanes)
	p, vectors := newProgram(k.Target, width*k.op.In.Lane), n/width
	at := func(pointer Scalar, vector int) Access {
		return Access{Pointer: pointer, Element: k.op.In, Offset: vector * width, Count: width, Mask: mask}
	}
	sum := func(column, vector int) Reg { return Reg(column*vectors + vector) }
	takeTerm := func(column int, isFirst bool) {
		for v := range vectors {
			x := load(p, at(term, v))
			if !isFirst {
				x = p.combine(k.op, p.Held(sum(column, v)), x)
			}
			p.Hold(x, sum(column, v))
		}
		p.control(func() { k.Add(term, termStride, 1) })
	}

	p.control(func() { k.Scale(term, Left, 1) })
	for column := range k.count {
		takeTerm(column, true)
	}
	p.control(func() {
		k.JumpIf(wholeRows, Is, 1, name+"_short")
		k.Scale(rowsLeft, wholeRows, 1)
		k.Label(name + "_row")
	})
	for column := range k.count {
		takeTerm(column, false)
	}
	p.control(func() {
		k.AddConst(rowsLeft, -1)
		k.JumpIf(rowsLeft, AtLeast, 2, name+"_row")
		k.Label(name + "_short")
		k.JumpIf(missing, AtLeast, k.count, fmt.Sprint(name, "_column", k.count))
		k.Scale(term, Left, 1)
		k.Add(term, shortRow, 1)
	})
	for column := range k.count {
		next := fmt.Sprint(name, "_column", column+1)
		if column+1 < k.count {
			p.control(func() { k.JumpIf(missing, AtLeast, column+1, next) })
		}
		takeTerm(column, false)
		p.control(func() { k.Label(next) })
	}
	for v := range vectors {
		total := k.halve(p, k.count, func(column int) Value { return p.Held(sum(column, v)) })
		k.Store(p, at(Dst, v), []Value{total})
	}
	p.fuseLoads()
	return p
}

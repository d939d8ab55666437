package vector

import (
	"slices"

	"github.com/allfold/allfold/gen/internal/ir"
)

// The Totals kernels here serve ops that are too large to repeat for each column of a row. They sort the fields of a
// block into an array each, in the frame, and reduce those in loops. A step may run past the last term: what it
// computes there is never used. So no length needs a mask or a tail.

const (
	// longestBlock is asm.LongestBlock.
	longestBlock = 1024
	// largestInOrder bounds the elements of a noncommutative op, of which the frame holds a whole block.
	largestInOrder = 16
	// slack is the vectors that a step may reach beyond the last term.
	slack = 2
)

// The scalars that these kernels add to those of asm.Totals. Lengths in the frame are in bytes of one field.
const (
	cursor   = Right       // in the array of field 0
	terms    = DstStride   // how many are left; in a commutative op's passes, how many will be
	distance = RightStride // between the operands of a commutative op
	output   = RightStride // the cursor for the results of a noncommutative one
)

// A staged writes such a kernel.
type staged struct {
	*kernel
	field    ir.Element // as the arrays hold it
	capacity int        // of each array
}

func canStage(op ir.Op) bool {
	return len(op.In.Fields) <= mostInterleaved && (op.Commutative || op.In.Size() <= largestInOrder)
}

func compileStaged(t Target, op ir.Op, compact bool) Function {
	k := staged{kernel: newKernel(t, op), field: ir.Scalar(ir.Type{Kind: ir.Uint, Size: op.In.Lane}), capacity: longestBlock}
	k.field.Storage, k.compact = op.In.Storage, compact
	if op.Commutative {
		k.capacity = 2 * widestRow
	}
	k.capacity += slack * k.lanes
	params := []Scalar{Dst, Left, Count, Block, LeftStride}
	return k.function("Totals", params, k.capacity*op.In.Size(), k.step(k.lanes, k.nextRow), func() {
		k.Scale(N, Block, -op.In.Size()) // Left moves over the block, so only the gap remains
		k.Add(LeftStride, N, 1)
		k.loop("blocks", Count, 1, func() {
			k.PointAtScratch(cursor)
			k.Scale(N, Block, 1)
			k.Scale(terms, Block, 1)
			if op.Commutative {
				k.wholeRows()
				k.stage()
				k.halveTerms()
			} else {
				k.stage()
				k.pairTerms()
			}
			k.storeTotal()
			k.Add(Left, LeftStride, 1)
		})
	})
}

func (k staged) program() *Program { return newProgram(k.Target, k.VectorBytes()) }

// in returns the access to so many terms of one field.
func (k staged) in(pointer Scalar, field, count int) Access {
	return Access{Pointer: pointer, Element: k.field, Offset: field * k.capacity, Count: count}
}

func (k staged) loadTerms(p *Program, count int, indexed bool) (fields []Value) {
	for f := range k.op.In.Fields {
		a := k.in(cursor, f, count)
		a.Indexed = indexed
		fields = append(fields, load(p, a))
	}
	return fields
}

func (k staged) storeTerms(p *Program, pointer Scalar, count int, fields []Value) {
	for f := range fields {
		k.Store(p, k.in(pointer, f, count), fields[f:f+1])
	}
}

func (k staged) loadInput(p *Program, mask Mask) []Value {
	return k.LoadInOrder(p, Access{Pointer: Left, Element: k.op.In, Count: k.lanes, Mask: mask})
}

func (k staged) apply(p *Program, left, right []Value) []Value {
	return p.apply(k.op, func(side ir.Code) []Value { return [][]Value{left, right}[side-ir.Left] })
}

// step returns the program that stores so many terms at the cursor.
func (k staged) step(count int, terms func(p *Program) []Value) *Program {
	p := newProgram(k.Target, count*k.op.In.Lane)
	k.storeTerms(p, cursor, count, terms(p))
	p.dropUnused()
	p.fuseLoads()
	return p
}

func (k staged) run(count int, terms func(p *Program) []Value) { k.emit(k.step(count, terms)) }

func (k staged) firstRow(p *Program) []Value { return k.loadInput(p, All) }

func (k staged) nextRow(p *Program) []Value {
	right := k.loadInput(p, All)
	return k.apply(p, k.loadTerms(p, k.lanes, false), right)
}

func (k staged) advance(n int) {
	k.AddConst(Left, n*k.op.In.Size())
	k.AddConst(cursor, n*k.field.Size())
}

// wholeRows reduces those of a block to one, if there are two at least. It leaves the short row in N, and the cursor at its place.
func (k staged) wholeRows() {
	row := func(name string, step func(p *Program) []Value) {
		k.PointAtScratch(cursor)
		k.Scale(terms, terms, 0)
		k.AddConst(terms, widestRow)
		k.repeat(name, terms, k.lanes, func() {
			k.prefetch(k.lanes * k.op.In.Size())
			k.run(k.lanes, step)
			k.advance(k.lanes)
		})
	}
	k.JumpIf(N, Below, 2*widestRow, "short_row")
	row("first_row", k.firstRow)
	k.AddConst(N, -widestRow)
	k.repeat("rows", N, widestRow, func() { row("row", k.nextRow) })
	k.Scale(terms, N, 1)
	k.AddConst(terms, widestRow)
	k.Label("short_row")
}

// stage copies N elements to the cursor. Zeros follow them, since what the frame held may be a subnormal, which is slow.
func (k staged) stage() {
	k.loop("stage", N, k.lanes, func() {
		k.run(k.lanes, k.firstRow)
		k.advance(k.lanes)
	})
	p := k.program()
	zeros := p.Constant(Splat(1, 0))
	for f := range k.op.In.Fields {
		for v := range slack {
			a := k.in(cursor, f, k.lanes)
			a.Offset += v * k.lanes
			k.Store(p, a, []Value{zeros})
		}
	}
	k.emit(p)
	if m, ok := k.Target.(Masker); ok {
		k.JumpIf(N, Is, 0, "staged")
		k.run(k.lanes, func(p *Program) []Value { return k.loadInput(p, Tail) })
		m.SkipTail(Left, k.op.In.Size())
		k.Label("staged")
		return
	}
	k.loop("single", N, 1, func() {
		k.run(1, func(p *Program) []Value { return k.Load(p, Access{Pointer: Left, Element: k.op.In, Count: 1}) })
		k.advance(1)
	})
}

// halveTerms reduces two rows at most. A pass takes the terms beyond a power of two into those just before it.
func (k staged) halveTerms() {
	size := k.field.Size()
	k.JumpIf(terms, Is, 1, "halved")
	k.Scale(distance, terms, size)
	k.Scale(terms, terms, 0)
	k.AddConst(terms, 2*widestRow*size)
	k.AddConst(distance, -2*widestRow*size)
	k.Label("narrower")
	k.ShiftRight(terms, 1)
	k.Add(distance, terms, 1)
	k.JumpIf(distance, Below, 1, "narrower")

	k.Label("pass")
	k.PointAtScratch(cursor)
	k.Scale(N, distance, -1)
	k.Add(cursor, N, 1)
	k.Add(cursor, terms, 1)
	k.Label("step")
	k.run(k.lanes, func(p *Program) []Value {
		return k.apply(p, k.loadTerms(p, k.lanes, false), k.loadTerms(p, k.lanes, true))
	})
	k.AddConst(cursor, k.lanes*size)
	k.AddConst(N, k.lanes*size)
	k.JumpIf(N, Below, 0, "step")
	k.ShiftRight(terms, 1)
	k.Scale(distance, terms, 1)
	if k.VectorBytes() > GroupBytes {
		k.JumpIf(terms, AtLeast, k.lanes*size, "pass")
		k.halveVector()
	} else {
		k.JumpIf(terms, AtLeast, size, "pass")
	}
	k.Label("halved")
}

// pairTerms reduces in order. A pass pairs neighbours off, and carries an odd term over.
func (k staged) pairTerms() {
	k.JumpIf(terms, Is, 1, "paired")
	k.Label("pass")
	k.PointAtScratch(cursor)
	k.Scale(output, cursor, 1)
	k.Scale(N, terms, 1)
	k.Label("step")
	k.emit(k.pairStep())
	k.AddConst(terms, 1)
	k.ShiftRight(terms, 1)
	k.JumpIf(terms, AtLeast, 2, "pass")
	k.Label("paired")
}

// pairStep loops while N has more terms than a step takes. The last stores again, with the left operand in each lane that has no right one.
func (k staged) pairStep() *Program {
	p, pair := k.program(), k.field
	pair.Fields = slices.Repeat(pair.Fields, 2)
	var left, right []Value
	for f := range k.op.In.Fields {
		both := k.LoadInOrder(p, Access{Pointer: cursor, Element: pair, Offset: f * k.capacity / 2, Count: k.lanes})
		left, right = append(left, both[0]), append(right, both[1])
	}
	results := k.apply(p, left, right)
	k.storeTerms(p, output, k.lanes, results)
	p.control(func() {
		k.JumpIf(N, Below, 2*k.lanes+1, "last_step")
		k.AddConst(cursor, 2*k.lanes*k.field.Size())
		k.AddConst(output, k.lanes*k.field.Size())
		k.AddConst(N, -2*k.lanes)
		k.Jump("step")
		k.Label("last_step")
		k.ShiftRight(N, 1)
		k.Scale(N, N, -k.op.In.Lane)
		k.PointAtMasks(cursor)
		k.Add(cursor, N, 1)
	})
	unpaired := load(p, Access{Pointer: cursor, Element: ir.Scalar(k.field.Fields[0].Type), Count: k.lanes})
	var mended []Value
	for f := range results {
		mended = append(mended, k.Blend(p, unpaired, left[f], results[f]))
	}
	k.storeTerms(p, output, k.lanes, mended)
	p.dropUnused()
	return p
}

func (k staged) storeTotal() {
	k.PointAtScratch(cursor)
	p := newProgram(k.Target, k.op.In.Lane)
	k.Store(p, Access{Pointer: Dst, Element: k.op.In, Count: 1}, k.loadTerms(p, 1, false))
	k.emit(p)
	k.AddConst(Dst, k.op.In.Size())
}

package vector

import (
	"fmt"

	"github.com/allfold/allfold/gen/internal/ir"
)

// The kernels here reduce blocks as asm.Totals says: in rows, whose columns are the lanes of
// some vectors. A short last row is read as the block's last whole row, with a mask for the
// lanes that are new. So no width of vector needs a tail, or changes the grouping.

const (
	// widestRow is asm.WidestRow.
	widestRow      = 64
	largestElement = 8
	// MaskBytes is the bytes of the widest row.
	MaskBytes = widestRow * largestElement
	// An op of more than cheapNodes gains nothing from keeping partial results in registers.
	cheapNodes = 12
	// Blocks below spacedBelow are reduced several at a time, one in each lane.
	spacedBelow = 4
)

// Scalars that these kernels have no other use for.
const (
	masks   = DstStride   // points to those of the last row
	lastRow = RightStride // bytes between the first row and the last
)

// A totals writes a kernel whose elements come from the memory at some pointers.
type totals struct {
	*kernel
	pointers   []Scalar
	element    func(p *Program, a Access) Value
	prefetches bool
	// widens says that an element in memory has half the bytes of a lane. The kernel is then an asm.Map, and takes one block.
	widens bool
}

func load(p *Program, a Access) Value { return p.target.Load(p, a)[0] }

// compileTotals writes op's Totals kernel, if it can have one. The columns stay in
// registers if op is commutative, cheap, and of one formula for all fields.
func compileTotals(t Target, op ir.Op, compact bool) []Function {
	totalledAsFloat32 := op.In.Storage == ir.Binary16 || op.In.Storage == ir.UpperHalf
	if !op.Associative && !op.Commutative || totalledAsFloat32 {
		return nil
	}
	flat, scale := ir.Flatten(op)
	flat.In.Lane *= scale
	flat.Out = flat.In
	isLane := !op.In.IsRecord() && len(flat.In.Fields) == 1 && op.In.Storage == ir.Whole && largestElement%flat.In.Lane == 0
	if isLane && op.Commutative && len(flat.Nodes()) <= cheapNodes {
		k := totals{kernel: newKernel(t, flat), pointers: []Scalar{Left}, element: load}
		k.compact = compact
		return []Function{k.compile("Totals")}
	}
	if op.In.IsRecord() {
		op = ir.Pack(op)
	}
	if !canStage(op) {
		return nil
	}
	return []Function{compileStaged(t, op, compact)}
}

// CompileDot writes the Totals kernel of a sum whose elements are products.
func CompileDot(t Target, sum, product ir.Op) Function {
	return totals{kernel: newKernel(t, sum), pointers: []Scalar{Left, Right}, element: func(p *Program, a Access) Value {
		x := load(p, a)
		a.Pointer = Right
		return p.combine(product, x, load(p, a))
	}}.compile("Dot")
}

// CompileTotalsOfTerms writes the Totals kernel of a sum whose elements go through a function first.
func CompileTotalsOfTerms(t Target, sum, term ir.Op) Function {
	return totals{kernel: newKernel(t, sum), pointers: []Scalar{Left}, prefetches: true, element: func(p *Program, a Access) Value {
		x := load(p, a)
		return p.combine(term, x, x)
	}}.compile("Totals")
}

// CompileWideningTotal writes the asm.Map that gives a sum's Totals of one block, whose elements are stored in half their lanes.
func CompileWideningTotal(t Target, sum ir.Op, stored ir.Element) Function {
	return totals{kernel: newKernel(t, sum), pointers: []Scalar{Left}, prefetches: true, widens: true, element: func(p *Program, a Access) Value {
		a.Element = stored
		return load(p, a)
	}}.compile("")
}

// stored returns the bytes of an element in memory.
func (k totals) stored() int {
	if k.widens {
		return k.op.In.Lane / 2
	}
	return k.op.In.Lane
}

func (k totals) compile(role string) Function {
	size, vectors := k.op.In.Lane, max(1, widestRow/k.lanes)
	scratchBytes := 0
	if k.held = min(vectors, (k.Registers()+15)/16*8); k.held < vectors {
		scratchBytes = widestRow * size
	}
	params := append(append([]Scalar{Dst}, k.pointers...), Count, Block, LeftStride)
	if k.widens {
		params = mapParams
	}
	return k.function(role, params, scratchBytes, lower(k.Target, k.op, Access{Count: k.lanes}), func() {
		if k.widens {
			k.Scale(Block, N, 1)
		}
		for width := widestRow; width > 0; width /= 2 {
			narrower := fmt.Sprint("below", width+1)
			k.JumpIf(Block, Below, width+1, narrower)
			if width == widestRow {
				k.manyRows(vectors)
			} else {
				k.twoRows(width)
			}
			k.Return()
			k.Label(narrower)
		}
		k.spacedBlocks(1)
		k.eachBlock("single", func() {
			p := newProgram(k.Target, size)
			k.finish(p, 1, func(int) Value { return k.element(p, k.at(Left, 0, 1)) })
		})
	})
}

func (k totals) at(pointer Scalar, offset, count int) Access {
	return Access{Pointer: pointer, Element: k.op.In, Offset: offset, Count: count}
}

func (k totals) addToPointers(s Scalar, factor int) {
	for _, p := range k.pointers {
		k.Add(p, s, factor)
	}
}

func (k totals) eachBlock(name string, body func()) {
	if k.widens {
		body()
		return
	}
	k.loop(name, Count, 1, func() {
		body()
		k.AddConst(Dst, k.op.In.Lane)
		k.addToPointers(LeftStride, 1)
	})
}

// pointAtMasks makes a row's last bytes, as many as s has, the new ones.
func (k totals) pointAtMasks(width int, s Scalar) {
	k.PointAtMasks(masks)
	k.AddConst(masks, -width*k.op.In.Lane)
	for range k.op.In.Lane / k.stored() {
		k.Add(masks, s, 1)
	}
}

// withLastRow combines the new lanes of the elements at a into x.
func (k totals) withLastRow(p *Program, x Value, a Access) Value {
	combined := p.combine(k.op, x, k.element(p, a))
	return k.Blend(p, load(p, k.at(masks, a.Offset, a.Count)), combined, x)
}

// twoRows handles blocks of more than width elements, and at most twice that.
func (k totals) twoRows(width int) {
	for n := width + 1; n <= 2*width && n < spacedBelow; n++ {
		k.spacedBlocks(n)
	}
	count := min(k.lanes, width)
	k.Scale(lastRow, Block, k.stored())
	k.AddConst(lastRow, -width*k.stored())
	k.pointAtMasks(width, lastRow)
	k.eachBlock(fmt.Sprint("rows", width), func() {
		p := newProgram(k.Target, count*k.op.In.Lane)
		k.finish(p, width/count, func(i int) Value {
			a := k.at(Left, i*count, count)
			first := k.element(p, a)
			a.Indexed = true
			return k.withLastRow(p, first, a)
		})
	})
}

// manyRows holds as many columns in registers as fit. If that is not all, they meet in scratch memory.
func (k totals) manyRows(vectors int) {
	rowBytes := widestRow * k.stored()
	k.Scale(lastRow, Block, -k.stored()) // negative here, to go back
	k.AddConst(lastRow, rowBytes)
	k.eachBlock("blocks", func() {
		for first := 0; first < vectors; first += k.held {
			k.columns(first)
			if k.held < vectors {
				k.PointAtScratch(N)
				k.eachHeld(first, func(p *Program, x Value, a Access) Value {
					a.Pointer = N
					k.Store(p, a, []Value{x})
					return x
				})
			}
		}
		p := newProgram(k.Target, k.VectorBytes())
		k.finish(p, vectors, func(i int) Value {
			if k.held < vectors {
				return load(p, k.at(N, i*k.lanes, k.lanes))
			}
			return p.Held(Reg(i))
		})
	})
}

// columns reduces the columns of a block into the held registers, from one vector of its rows on.
func (k totals) columns(first int) {
	rowBytes, name := widestRow*k.stored(), fmt.Sprint("columns", first)
	k.eachHeld(first, func(p *Program, _ Value, a Access) Value { return k.element(p, a) })
	k.Scale(N, lastRow, -1)
	if t, ok := k.Target.(NaNMarker); ok && isFloatExtreme(k.op) && !k.compact {
		k.extremeRows(t)
	}
	k.loop(name, N, rowBytes, func() {
		for _, p := range k.pointers {
			k.AddConst(p, rowBytes)
		}
		if k.prefetches && first == 0 {
			k.prefetch(rowBytes)
		}
		k.eachHeld(first, func(p *Program, x Value, a Access) Value { return p.combine(k.op, x, k.element(p, a)) })
	})
	k.JumpIf(N, Is, 0, name+"_whole")
	k.addToPointers(N, 1)
	k.pointAtMasks(widestRow, N)
	k.eachHeld(first, k.withLastRow)
	k.Label(name + "_whole")
	k.addToPointers(lastRow, 1)
}

// eachHeld updates each held register, given its place in a row.
func (k totals) eachHeld(first int, update func(p *Program, x Value, a Access) Value) {
	for r := range k.held {
		p := newProgram(k.Target, k.VectorBytes())
		p.Hold(update(p, p.Held(Reg(r)), k.at(Left, (first+r)*k.lanes, k.lanes)), Reg(r))
		p.fuseLoads()
		k.emit(p)
	}
}

// finish halves a row of n vectors until one element is left, and stores that.
func (k totals) finish(p *Program, n int, vector func(i int) Value) {
	x := p.fold(k.halve(p, n, vector), k.op.In.Lane, func(lower, upper Value) Value { return p.combine(k.op, lower, upper) })
	k.store(p, k.at(Dst, 0, 1), x)
}

// halve goes depth first, which needs few registers: what meets last is the even values and the odd ones.
func (k *kernel) halve(p *Program, n int, value func(i int) Value) Value {
	if n == 1 {
		return value(0)
	}
	even := k.halve(p, n/2, func(i int) Value { return value(2 * i) })
	return p.combine(k.op, even, k.halve(p, n/2, func(i int) Value { return value(2*i + 1) }))
}

func (k totals) store(p *Program, a Access, x Value) {
	k.Store(p, a, []Value{x})
	p.fuseLoads()
	k.emit(p)
}

// spacedBlocks takes blocks of n elements off Count, a group at a time. Up to 3 are grouped from the right.
func (k totals) spacedBlocks(n int) {
	if len(k.pointers) > 1 || k.widens {
		return
	}
	name, width := fmt.Sprint("spaced", n), min(SpacedGroup, spacedBytes/k.op.In.Lane)
	k.JumpIf(Block, AtLeast, n+1, name+"_done")
	k.PrepareStrides()
	k.loop(name, Count, SpacedGroup, func() {
		for done := 0; done < SpacedGroup; done += width {
			p := newProgram(k.Target, width*k.op.In.Lane)
			a := Access{Pointer: Left, Element: k.op.In, Offset: done, Count: width, Spaced: true, Column: n - 1}
			x := k.element(p, a)
			for a.Column--; a.Column >= 0; a.Column-- {
				x = p.combine(k.op, k.element(p, a), x)
			}
			k.store(p, k.at(Dst, done, width), x)
		}
		k.AddConst(Dst, SpacedGroup*k.op.In.Lane)
		k.Add(Left, LeftStride, SpacedGroup)
	})
}

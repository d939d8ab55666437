// Package vector is what the x86 and NEON back ends share: the loops of a
// kernel, and register allocation for the straight-line steps inside them.
package vector

import (
	"slices"
	"strings"

	"github.com/allfold/allfold/gen/internal/ir"
)

// A Value is a virtual vector register, assigned once.
type Value int

// A Reg is the number of a real vector register.
type Reg int

// A Constant is bytes that repeat to fill a register: 16 of them, or all.
type Constant string

const patternBytes = 16

// Lanes returns the constant of so many bytes whose lanes of a size hold bits(lane).
func Lanes(bytes, size int, bits func(lane int) uint64) Constant {
	c := make([]byte, bytes)
	for i := range c {
		c[i] = byte(bits(i/size) >> (8 * (i % size)))
	}
	return Constant(c)
}

// Splat returns the constant with the same bits in each lane of size bytes.
func Splat(size int, bits uint64) Constant {
	return Lanes(patternBytes, size, func(int) uint64 { return bits })
}

// Shuffle returns the byte indices that put lane from(i) into each lane i.
func Shuffle(size int, from func(lane int) int) Constant {
	return Lanes(patternBytes, 1, func(i int) uint64 { return uint64(from(i/size)*size + i%size) })
}

// PermuteIndices returns the byte indices that carry out an ir.Permute.
func PermuteIndices(n *ir.Node) Constant {
	fields := len(n.Pattern)
	return Shuffle(n.Type.Size, func(lane int) int { return lane - lane%fields + int(n.Pattern[lane%fields]) })
}

// A Program is one step of a loop: loads, arithmetic and stores on Values.
type Program struct {
	Bytes int // of a register, that the next instructions have to get right

	target    Target
	insts     []inst
	values    int
	masks     map[Value]bool
	held      map[Value]Reg
	constants map[Value]Constant
	loaded    map[Value]Access
}

type inst struct {
	out, in []Value
	emit    func(out, in []Reg)
	stores  bool // it has an effect besides its outputs
	fusion  *fusion
	inPlace bool // its output may be an input
}

// Append adds machine code that reads in and yields new values. It is emitted
// once registers are known. No output shares a register with an input.
func (p *Program) Append(outputs int, in []Value, emit func(out, in []Reg)) []Value {
	out := make([]Value, outputs)
	for i := range out {
		out[i] = p.newValue()
	}
	p.insts = append(p.insts, inst{out: out, in: in, emit: emit, stores: outputs == 0})
	return out
}

// AppendStore is Append for code that stores x, with the help of so many temporary registers.
func (p *Program) AppendStore(temporaries int, x Value, emit func(temporaries []Reg, x Reg)) {
	p.Append(temporaries, []Value{x}, func(out, in []Reg) { emit(out, in[0]) })
	p.insts[len(p.insts)-1].stores = true
}

// control is Append for code that touches only scalars and labels.
func (p *Program) control(emit func()) { p.Append(0, nil, func(_, _ []Reg) { emit() }) }

// Op is Append for one output.
func (p *Program) Op(emit func(out Reg, in []Reg), in ...Value) Value {
	return p.Append(1, in, func(out, in []Reg) { emit(out[0], in) })[0]
}

// MaskOp is Op for an output in a mask register.
func (p *Program) MaskOp(emit func(out Reg, in []Reg), in ...Value) Value {
	v := p.Op(emit, in...)
	p.masks[v] = true
	return v
}

// MayOverwrite says that the last instruction may write the held register that it reads.
func (p *Program) MayOverwrite() { p.insts[len(p.insts)-1].inPlace = true }

// Held returns what a register holds that keeps its value from step to step.
func (p *Program) Held(r Reg) Value {
	v := p.newValue()
	p.held[v] = r
	return v
}

// Hold ends a step, and leaves v in such a register.
func (p *Program) Hold(v Value, r Reg) {
	if _, unchanged := p.held[v]; unchanged {
		return
	}
	if last := p.insts[len(p.insts)-1]; !slices.Contains(last.out, v) || !last.inPlace && len(last.in) > 0 {
		v = p.Op(func(out Reg, in []Reg) { p.target.Move(in[0], out) }, v)
	}
	p.held[v] = r
	delete(p.loaded, v)
}

// HoldAll is Hold for the registers from one on. The values may come from those, and repeat.
func (p *Program) HoldAll(values []Value, first Reg) {
	copies := slices.Clone(values)
	for i, v := range values {
		if _, isHeld := p.held[v]; isHeld || slices.Contains(values[:i], v) {
			copies[i] = p.Op(func(out Reg, in []Reg) { p.target.Move(in[0], out) }, v)
		}
	}
	for i, v := range copies {
		p.Hold(v, first+Reg(i))
	}
}

// Constant returns a value that holds c.
func (p *Program) Constant(c Constant) Value {
	for v, known := range p.constants {
		if known == c {
			return v
		}
	}
	v := p.newValue()
	p.constants[v] = c
	return v
}

// Pattern returns the constant whose lanes of a size hold bits(lane), as far as p.Bytes reaches.
func (p *Program) Pattern(size int, bits func(lane int) uint64) Value {
	c := string(Lanes(max(patternBytes, p.Bytes), size, bits))
	if start := c[:patternBytes]; c == strings.Repeat(start, len(c)/patternBytes) {
		return p.Constant(Constant(start))
	}
	return p.Constant(Constant(strings.Repeat(c, p.target.VectorBytes()/len(c))))
}

// dropUnused removes the instructions that lead to no store and no held register.
func (p *Program) dropUnused() {
	used := map[Value]bool{}
	isNeeded := func(v Value) bool {
		_, isHeld := p.held[v]
		return isHeld || used[v]
	}
	for i, inst := range slices.Backward(p.insts) {
		if !inst.stores && !slices.ContainsFunc(inst.out, isNeeded) {
			p.insts = slices.Delete(p.insts, i, i+1)
			continue
		}
		for _, v := range inst.in {
			used[v] = true
		}
	}
}

// or merges the bits of two vectors.
func (p *Program) or(x, y Value) Value { return p.binary(ir.Or, ir.Type{Kind: ir.Uint, Size: 8}, x, y) }

func (p *Program) binary(code ir.Code, lane ir.Type, x, y Value) Value {
	operand := &ir.Node{Type: lane}
	return p.target.Compute(p, &ir.Node{Code: code, Type: lane, Args: [3]*ir.Node{operand, operand}}, []Value{x, y})
}

func (p *Program) shift(code ir.Code, lane ir.Type, x Value, count uint64) Value {
	return p.target.Compute(p, &ir.Node{Code: code, Type: lane, Args: [3]*ir.Node{{Type: lane}}, Imm: count}, []Value{x})
}

// fold combines the lower half of x's first p.Bytes with the upper, until one lane of a size is left.
func (p *Program) fold(x Value, size int, combine func(lower, upper Value) Value) Value {
	for p.Bytes > size {
		upper := p.target.Upper(p, x)
		p.Bytes /= 2
		x = combine(x, upper)
	}
	return x
}

func (p *Program) newValue() Value {
	p.values++
	return Value(p.values)
}

// An Access is one operand's memory traffic in a step.
type Access struct {
	Pointer Scalar
	Element ir.Element
	Offset  int  // elements from Pointer to the first one
	Count   int  // elements: a power of two, at most a register's lanes
	Spaced  bool // the elements lie Pointer.Stride() apart, not side by side
	Column  int  // if so: adjacent elements to skip at each
	Indexed bool // if not: they start RightStride bytes later
	Mask    Mask

	Columnwise bool // like Spaced, but for whole vectors, which go by Rows
	InOrder    bool // Rows must give element i lane i
}

// A Mask says which of an Access's elements a Masker touches.
type Mask uint8

// The masks.
const (
	All    Mask = iota
	Tail        // the first N
	Blocks      // those that ShortStrides has picked
)

func newProgram(t Target, bytes int) *Program {
	return &Program{Bytes: bytes, target: t, masks: map[Value]bool{}, held: map[Value]Reg{}, constants: map[Value]Constant{}, loaded: map[Value]Access{}}
}

// apply appends op's arithmetic. It asks once for each operand that op reads.
func (p *Program) apply(op ir.Op, operand func(side ir.Code) []Value) []Value {
	operands := map[ir.Code][]Value{}
	return p.applyByField(op, func(side ir.Code, field int) Value {
		if operands[side] == nil {
			operands[side] = operand(side)
		}
		return operands[side][field]
	})
}

// applyByField is apply, but asks for each field when it is first needed.
func (p *Program) applyByField(op ir.Op, input func(side ir.Code, field int) Value) []Value {
	values := map[*ir.Node]Value{}
	valuesOf := func(nodes []*ir.Node) (list []Value) {
		for _, n := range nodes {
			list = append(list, values[n])
		}
		return list
	}
	for _, n := range op.Nodes() {
		switch {
		case n.IsInput():
			values[n] = input(n.Code, int(n.Imm))
		case n.Code == ir.Const && (n.Type.Kind != ir.Mask || p.target.MaskRegisters() == 0):
			values[n] = p.Constant(Splat(n.Type.Size, n.Imm))
		case n.Code == ir.Bitcast:
			values[n] = values[n.Args[0]]
		default:
			values[n] = p.target.Compute(p, n, valuesOf(n.Operands()))
		}
	}
	return valuesOf(op.Results)
}

// combine is apply for an op of one field, on values at hand.
func (p *Program) combine(op ir.Op, left, right Value) Value {
	return p.apply(op, func(side ir.Code) []Value { return []Value{left, right}[side-ir.Left:] })[0]
}

// lower builds the step that applies op to the elements that at describes.
// Every load comes before every store, because dst may be an operand.
func lower(t Target, op ir.Op, at Access) *Program {
	p := newProgram(t, at.Count*op.In.Lane)
	if at.Element = op.In; at.transposed() {
		p.applyTransposed(op, at)
		return p
	}
	results := p.apply(op, func(side ir.Code) []Value {
		at.Pointer, at.Element = Left+Scalar(side-ir.Left), op.In
		return t.Load(p, at)
	})
	at.Pointer, at.Element = Dst, op.Out
	t.Store(p, at, results)
	p.fuseLoads()
	return p
}

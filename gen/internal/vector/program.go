// Package vector is what the AVX2 and NEON back ends share: the loops of a
// kernel, and register allocation for the straight-line steps inside them.
package vector

import "github.com/allfold/allfold/gen/internal/ir"

// A Value is a virtual vector register, assigned once.
type Value int

// A Reg is the number of a real vector register.
type Reg int

// A Constant is 16 bytes that repeat to fill a register.
type Constant [16]byte

// Splat returns the constant with the same bits in each lane of size bytes.
func Splat(size int, bits uint64) (c Constant) {
	for i := range c {
		c[i] = byte(bits >> (8 * (i % size)))
	}
	return c
}

// Shuffle returns the byte indices that put lane from(i) into each lane i.
func Shuffle(size int, from func(lane int) int) (c Constant) {
	for i := range c {
		c[i] = byte(from(i/size)*size + i%size)
	}
	return c
}

// PermuteIndices returns the byte indices that carry out an ir.Permute.
func PermuteIndices(n *ir.Node) Constant {
	fields := len(n.Pattern)
	return Shuffle(n.Type.Size, func(lane int) int { return lane - lane%fields + int(n.Pattern[lane%fields]) })
}

// A Program is one step of a loop: loads, arithmetic and stores on Values.
type Program struct {
	Full bool // the step fills whole registers

	insts     []inst
	values    int
	constants map[Value]Constant
	loaded    map[Value]Access
}

type inst struct {
	out, in []Value
	emit    func(out, in []Reg)
	fusion  *fusion
}

// Append adds machine code that reads in and yields new values. It is emitted
// once registers are known. No output shares a register with an input.
func (p *Program) Append(outputs int, in []Value, emit func(out, in []Reg)) []Value {
	out := make([]Value, outputs)
	for i := range out {
		out[i] = p.newValue()
	}
	p.insts = append(p.insts, inst{out: out, in: in, emit: emit})
	return out
}

// Op is Append for one output.
func (p *Program) Op(emit func(out Reg, in []Reg), in ...Value) Value {
	return p.Append(1, in, func(out, in []Reg) { emit(out[0], in) })[0]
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
}

// lower builds the step that applies op to the elements that at describes.
// Every load comes before every store, because dst may be an operand.
func lower(t Target, op ir.Op, at Access) *Program {
	p := &Program{Full: at.Count*op.In.Lane == t.VectorBytes(), constants: map[Value]Constant{}, loaded: map[Value]Access{}}
	operands := map[ir.Code][]Value{}
	values := map[*ir.Node]Value{}
	valuesOf := func(nodes []*ir.Node) (list []Value) {
		for _, n := range nodes {
			list = append(list, values[n])
		}
		return list
	}
	for _, n := range op.Nodes() {
		switch n.Code {
		case ir.Left, ir.Right:
			if operands[n.Code] == nil {
				at.Pointer, at.Element = Left+Scalar(n.Code-ir.Left), op.In
				operands[n.Code] = t.Load(p, at)
			}
			values[n] = operands[n.Code][n.Imm]
		case ir.Const:
			values[n] = p.Constant(Splat(n.Type.Size, n.Imm))
		case ir.Bitcast:
			values[n] = values[n.Args[0]]
		default:
			values[n] = t.Compute(p, n, valuesOf(n.Operands()))
		}
	}
	at.Pointer, at.Element = Dst, op.Out
	t.Store(p, at, valuesOf(op.Results))
	p.fuseLoads()
	return p
}

package vector

import "github.com/allfold/allfold/gen/internal/ir"

// A Scalar is a general register, named for what it holds.
type Scalar int

// The scalars of a kernel. Strides are in bytes.
const (
	Dst Scalar = iota
	Left
	Right
	Count // blocks still to do
	Block // elements in a block
	DstStride
	LeftStride
	RightStride
	N // elements still to do
)

// Stride returns the stride that belongs to the pointer s.
func (s Scalar) Stride() Scalar { return s - Dst + DstStride }

// IsPointer reports whether s is Dst, Left or Right.
func (s Scalar) IsPointer() bool { return s <= Right }

// String returns the name of the parameter that s starts as.
func (s Scalar) String() string {
	return [...]string{"dst", "left", "right", "count", "block", "dstStride", "leftStride", "rightStride", "n"}[s]
}

// A Cond compares a scalar with a constant.
type Cond int

// The conditions.
const (
	Below Cond = iota
	AtLeast
	Is
	LacksBit // the constant is a power of two
)

// SpacedGroup is how many spaced elements one turn of a loop handles.
const SpacedGroup = 4

// A Target writes one architecture's assembly.
type Target interface {
	Registers() int
	VectorBytes() int
	// ReachesFar reports whether an Access may have any Offset.
	ReachesFar() bool

	// Begin opens a function and loads its parameters. End closes it.
	Begin(name string, params []Scalar)
	Return()
	End()

	Label(name string)
	AlignLoop()
	JumpIf(s Scalar, cond Cond, value int, label string)
	Scale(dst, src Scalar, factor int) // dst = src*factor
	AddConst(dst Scalar, value int)
	Add(dst, src Scalar, factor int) // dst += src*factor, for 1 or SpacedGroup
	PrepareSpaced()                  // comes once before any spaced Access

	Load(p *Program, a Access) (fields []Value)
	Store(p *Program, a Access, fields []Value)
	Compute(p *Program, n *ir.Node, args []Value) Value

	LoadConstant(c Constant, to Reg)
	Spill(from Reg, slot int)
	Reload(slot int, to Reg)
}

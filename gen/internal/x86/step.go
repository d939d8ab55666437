package x86

import (
	"math/bits"
	"slices"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"

	"github.com/allfold/allfold/gen/internal/ir"
	"github.com/allfold/allfold/gen/internal/vector"
)

// A step appends instructions to a program, on the narrowest registers that will do.
type step struct {
	*build.Context
	target  *target
	program *vector.Program
	bytes   int
}

func (t *target) step(p *vector.Program) step { return step{t.asm, t, p, max(xmmBytes, p.Bytes)} }

type (
	value = vector.Value
	// An instruction is one of avo's, which takes operands in Go's order.
	instruction = func(...operand.Op)
)

// avo gives a fixed arity to the instructions that have no AVX-512 form.
func arity2(f func(a, b operand.Op)) instruction { return func(o ...operand.Op) { f(o[0], o[1]) } }
func arity3(f func(a, b, c operand.Op)) instruction {
	return func(o ...operand.Op) { f(o[0], o[1], o[2]) }
}
func arity4(f func(a, b, c, d operand.Op)) instruction {
	return func(o ...operand.Op) { f(o[0], o[1], o[2], o[3]) }
}

// bySize picks among the forms for lanes of 1, 2, 4 and 8 bytes.
func bySize(size int, forms ...instruction) instruction {
	return forms[bits.TrailingZeros(uint(size))]
}

func byPrecision(size int, single, double instruction) instruction {
	return bySize(size, nil, nil, single, double)
}

func (s step) register(r vector.Reg) operand.Op { return register(r, s.bytes) }

// do applies an instruction to sources in Intel's order, so do(VPSUBB, x, y) is x-y.
func (s step) do(f instruction, sources ...value) value {
	result := s.program.Op(func(out vector.Reg, in []vector.Reg) { s.issue(f, out, s.registers(in)) }, sources...)
	s.program.MayOverwrite()
	return result
}

// read is do for an instruction whose second source, or only one, may be memory.
func (s step) read(f instruction, sources ...value) value {
	result := s.do(f, sources...)
	s.mayFuse(f, min(1, len(sources)-1))
	return result
}

func (s step) mayFuse(f instruction, input int) {
	s.program.MayFuse(input, func(out vector.Reg, others []vector.Reg, memory vector.Access) {
		s.issue(f, out, slices.Insert(s.registers(others), input, operand.Op(start(memory))))
	})
}

func (s step) registers(list []vector.Reg) (operands []operand.Op) {
	for _, r := range list {
		operands = append(operands, s.register(r))
	}
	return operands
}

func (s step) issue(f instruction, out vector.Reg, sources []operand.Op) {
	slices.Reverse(sources)
	f(append(sources, s.register(out))...)
}

// with binds an instruction's immediate.
func with(imm int, f instruction) instruction {
	return func(o ...operand.Op) { f(append([]operand.Op{operand.U8(imm)}, o...)...) }
}

func (s step) splat(size int, bits uint64) value { return s.program.Constant(vector.Splat(size, bits)) }

func (s step) and(x, y value) value { return s.read(pick(s.target, arity3(s.VPAND), s.VPANDQ), x, y) }
func (s step) or(x, y value) value  { return s.read(pick(s.target, arity3(s.VPOR), s.VPORQ), x, y) }
func (s step) xor(x, y value) value { return s.read(pick(s.target, arity3(s.VPXOR), s.VPXORQ), x, y) }

// choose takes a mask that is a vector.
func (s step) choose(mask, yes, no value) value {
	if s.target.evex {
		const lastChooses = 0xd8
		return s.overwrite(with(lastChooses, s.VPTERNLOGQ), no, yes, mask)
	}
	return s.read(arity4(s.VPBLENDVB), no, yes, mask)
}

// overwrite is read for an instruction of three sources, whose first is also its destination. Only that one may be held.
func (s step) overwrite(f instruction, first, second, third value) value {
	issue := func(out vector.Reg, in []vector.Reg, third operand.Op) {
		if out != in[0] {
			s.VMOVDQA64(s.register(in[0]), s.register(out))
		}
		f(third, s.register(in[1]), s.register(out))
	}
	result := s.program.Op(func(out vector.Reg, in []vector.Reg) { issue(out, in, s.register(in[2])) }, first, second, third)
	s.program.MayFuse(2, func(out vector.Reg, in []vector.Reg, memory vector.Access) { issue(out, in, start(memory)) })
	s.program.MayOverwrite()
	return result
}

func (s step) shuffle(x value, indices vector.Constant) value {
	return s.do(s.VPSHUFB, x, s.program.Constant(indices))
}

// permute carries out an ir.Permute, without a table if it moves whole doublewords.
func (s step) permute(x value, n *ir.Node) value {
	indices := vector.PermuteIndices(n)
	if n.Type.Size < 4 {
		return s.shuffle(x, indices)
	}
	order := 0
	for i := range 4 {
		order |= int(indices[4*i]) / 4 << (2 * i)
	}
	return s.read(with(order, s.VPSHUFD), x)
}

package x86

import (
	"github.com/allfold/allfold/gen/internal/ir"
	"github.com/allfold/allfold/gen/internal/vector"
)

// avx512 computes the nodes that AVX-512 has other instructions for. A mask has a bit for each lane of its type's size.
func (s step) avx512(n *ir.Node, args []value) (_ value, ok bool) {
	if n.Type.Kind == ir.Mask {
		return s.mask(n, args), true
	}
	x, y, lane := args[0], args[len(args)-1], n.Args[0].Type
	switch code := n.Code; {
	case code == ir.Select:
		blend := bySize(lane.Size, s.VPBLENDMB, s.VPBLENDMW, s.VPBLENDMD, s.VPBLENDMQ)
		result := s.do(blend, args[0], args[2], args[1])
		s.mayFuse(blend, 2)
		return result, true
	case lane.Kind == ir.Float && (code == ir.Min || code == ir.Max):
		return s.floatExtreme(code, lane.Size, x, y), true
	case lane.Kind == ir.Float || lane.Size < 8:
	case code == ir.Mul:
		return s.read(s.VPMULLQ, x, y), true
	case code == ir.Min:
		return s.read(bySign(lane, s.VPMINSQ, s.VPMINUQ), x, y), true
	case code == ir.Max:
		return s.read(bySign(lane, s.VPMAXSQ, s.VPMAXUQ), x, y), true
	case code == ir.ShiftRight && lane.Kind == ir.Int:
		return s.do(with(int(n.Imm), s.VPSRAQ), x), true
	}
	return 0, false
}

func bySign(t ir.Type, signed, unsigned instruction) instruction {
	if t.Kind == ir.Int {
		return signed
	}
	return unsigned
}

// floatExtreme follows Go's rules. VRANGE orders the zeros as Go does, but passes over a NaN. An addition brings that back.
func (s step) floatExtreme(code ir.Code, size int, x, y value) value {
	extreme := s.rangeInstruction(code, size)
	nan := s.toMask(with(unordered, byPrecision(size, s.VCMPPS, s.VCMPPD)), x, y)
	return s.program.Op(func(out vector.Reg, in []vector.Reg) {
		s.issue(extreme, out, s.registers(in[1:]))
		s.issue(byPrecision(size, s.VADDPS, s.VADDPD), out, s.registers(in))
	}, nan, x, y)
}

func (s step) rangeInstruction(code ir.Code, size int) instruction {
	const least, greatest = 0b01_00, 0b01_01
	return with(map[ir.Code]int{ir.Min: least, ir.Max: greatest}[code], byPrecision(size, s.VRANGEPS, s.VRANGEPD))
}

func (t masker) ExtremeOfNumbers(p *vector.Program, code ir.Code, size int, x, y value) value {
	s := t.step(p)
	return s.do(s.rangeInstruction(code, size), x, y)
}

func (t masker) MarkNaNs(p *vector.Program, size int, marks vector.Reg, x, y value) {
	s := t.step(p)
	nan := s.toMask(with(unordered, byPrecision(size, s.VCMPPS, s.VCMPPD)), x, y)
	p.Append(0, []value{nan, x, y}, func(_, in []vector.Reg) { s.issue(byPrecision(size, s.VADDPS, s.VADDPD), marks, s.registers(in)) })
}

// toMask is do for a result in a mask register.
func (s step) toMask(f instruction, sources ...value) value {
	return s.program.MaskOp(func(out vector.Reg, in []vector.Reg) { s.issue(f, out, s.registers(in)) }, sources...)
}

func (s step) mask(n *ir.Node, args []value) value {
	logic := map[ir.Code]instruction{ir.And: arity3(s.KANDQ), ir.Or: arity3(s.KORQ), ir.Xor: arity3(s.KXORQ)}
	switch n.Code {
	case ir.Const:
		fill := s.KXNORQ
		if n.Imm == 0 {
			fill = s.KXORQ
		}
		return s.program.MaskOp(func(out vector.Reg, _ []vector.Reg) { fill(unusedMask, unusedMask, s.register(out)) })
	case ir.And, ir.Or, ir.Xor:
		return s.toMask(logic[n.Code], args...)
	case ir.Select:
		return s.toMask(logic[ir.Or], s.toMask(logic[ir.And], args[0], args[1]), s.toMask(arity3(s.KANDNQ), args[0], args[2]))
	case ir.Spread:
		from := n.Args[0].Type
		lanes := s.do(bySize(from.Size, arity2(s.VPMOVM2B), arity2(s.VPMOVM2W), arity2(s.VPMOVM2D)), args[0])
		return s.toMask(arity2(s.VPMOVQ2M), s.do(with(64-from.Bits(), s.VPSLLQ), lanes))
	}
	lane := n.Args[0].Type
	compare := bySign(lane, bySize(lane.Size, s.VPCMPB, s.VPCMPW, s.VPCMPD, s.VPCMPQ), bySize(lane.Size, s.VPCMPUB, s.VPCMPUW, s.VPCMPUD, s.VPCMPUQ))
	predicate := map[ir.Code]int{ir.Equal: equal, ir.Less: less, ir.LessOrEqual: lessOrEqual}[n.Code]
	if lane.Kind == ir.Float {
		compare = byPrecision(lane.Size, s.VCMPPS, s.VCMPPD)
	} else {
		predicate &= 0b111 // integers have only these
	}
	result := s.toMask(with(predicate, compare), args...)
	s.mayFuse(with(predicate, compare), 1)
	return result
}

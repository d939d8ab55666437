package avx2

import (
	"github.com/mmcloughlin/avo/operand"

	"github.com/allfold/allfold/gen/internal/ir"
	"github.com/allfold/allfold/gen/internal/vector"
)

const roundToNearestEven = 0

func (t *target) Load(p *vector.Program, a vector.Access) []value {
	s := step{t.asm, p}
	if p.Full && len(a.Element.Fields) > 1 {
		return s.loadFields(a)
	}
	var fields []value
	for f := range a.Element.Fields {
		size, places := pieces(a, f)
		x := p.Op(func(out vector.Reg, _ []vector.Reg) {
			for lane, m := range places {
				s.loadPiece(size, m, out, lane)
			}
		})
		if size == vectorBytes {
			p.Holds(x, a)
		}
		fields = append(fields, s.widen(a.Element.Storage, x))
	}
	return fields
}

func (t *target) Store(p *vector.Program, a vector.Access, fields []value) {
	s := step{t.asm, p}
	if p.Full && len(fields) > 1 {
		s.storeFields(a, fields)
		return
	}
	for f, x := range fields {
		size, places := pieces(a, f)
		p.Append(0, []value{s.narrow(a.Element.Storage, x)}, func(_, in []vector.Reg) {
			for lane, m := range places {
				s.storePiece(size, in[0], lane, m)
			}
		})
	}
}

func start(a vector.Access) operand.Mem {
	return operand.Mem{Base: scalars[a.Pointer], Disp: a.Offset * a.Element.Size()}
}

// pieces returns the stretches of memory, all of one size, that make up a field's register.
func pieces(a vector.Access, field int) (size int, places []operand.Mem) {
	size = a.Element.FieldSize()
	if !a.Spaced {
		return a.Count * size, []operand.Mem{start(a).Offset(field * size)}
	}
	base, stride := operand.Mem{Base: scalars[a.Pointer], Disp: field * size}, scalars[a.Pointer.Stride()]
	group := [vector.SpacedGroup]operand.Mem{base, base.Idx(stride, 1), base.Idx(stride, 2), base.Idx(tripleStrides[a.Pointer], 1)}
	return size, group[a.Offset:][:a.Count]
}

func (s step) loadPiece(size int, m operand.Mem, to vector.Reg, lane int) {
	switch x := xmm(to); {
	case size == vectorBytes:
		s.VMOVDQU(m, ymm(to))
	case size == 16:
		s.VMOVDQU(m, x)
	case lane == 0: // none of these waits for the register's old value
		bySize(size, s.VPBROADCASTB, s.VPBROADCASTW, arity2(s.VMOVD), arity2(s.VMOVQ))(m, x)
	case size == 8:
		s.VMOVHPS(m, x, x)
	default:
		bySize(size, arity4(s.VPINSRB), arity4(s.VPINSRW), arity4(s.VPINSRD))(operand.U8(lane), m, x, x)
	}
}

func (s step) storePiece(size int, from vector.Reg, lane int, m operand.Mem) {
	switch x := xmm(from); {
	case size == vectorBytes:
		s.VMOVDQU(ymm(from), m)
	case size == 16:
		s.VMOVDQU(x, m)
	case lane == 0 && size >= 4:
		byPrecision(size, arity2(s.VMOVD), arity2(s.VMOVQ))(x, m)
	case size == 8:
		s.VMOVHPS(x, m)
	default:
		bySize(size, arity3(s.VPEXTRB), arity3(s.VPEXTRW), arity3(s.VPEXTRD))(operand.U8(lane), x, m)
	}
}

// widen turns floats that are stored in half their width into lanes.
func (s step) widen(storage ir.Storage, x value) value {
	extend := func(f instruction) value {
		return s.program.Op(func(out vector.Reg, in []vector.Reg) { f(xmm(in[0]), s.register(out)) }, x)
	}
	switch storage {
	case ir.Binary16:
		return extend(s.VCVTPH2PS)
	case ir.Binary32:
		return extend(s.VCVTPS2PD)
	case ir.UpperHalf:
		return s.do(with(16, s.VPSLLD), extend(s.VPMOVZXWD))
	}
	return x
}

// narrow is the reverse of widen.
func (s step) narrow(storage ir.Storage, x value) value {
	switch storage {
	case ir.Binary16:
		return s.program.Op(func(out vector.Reg, in []vector.Reg) {
			s.VCVTPS2PH(operand.U8(roundToNearestEven), s.register(in[0]), xmm(out))
		}, x)
	case ir.Binary32:
		convert := s.VCVTPD2PSX
		if s.program.Full {
			convert = s.VCVTPD2PSY
		}
		return s.program.Op(func(out vector.Reg, in []vector.Reg) { convert(s.register(in[0]), xmm(out)) }, x)
	case ir.UpperHalf:
		x = s.shuffle(x, vector.Shuffle(2, func(lane int) int { return (2*lane + 1) % 8 }))
		if s.program.Full {
			const quadwords0And2 = 0b10_00
			return s.do(with(quadwords0And2, s.VPERMQ), x)
		}
	}
	return x
}

package x86

import (
	"github.com/mmcloughlin/avo/operand"

	"github.com/allfold/allfold/gen/internal/ir"
	"github.com/allfold/allfold/gen/internal/vector"
)

const roundToNearestEven = 0

func (t *target) Load(p *vector.Program, a vector.Access) []value {
	s := t.step(p)
	if t.interleaved(a) {
		return s.loadFields(a)
	}
	var fields []value
	for f := range a.Element.Fields {
		size, places := pieces(a, f)
		x := p.Op(func(out vector.Reg, _ []vector.Reg) {
			for lane, m := range places {
				s.loadPiece(s.prepareMask(a, 0), size, m, out, lane)
			}
		})
		if size == s.bytes && !a.Spaced && a.Mask == vector.All {
			p.Holds(x, a)
		}
		fields = append(fields, s.widen(a.Element.Storage, x))
	}
	return fields
}

func (t *target) Store(p *vector.Program, a vector.Access, fields []value) {
	s := t.step(p)
	if t.interleaved(a) {
		s.storeFields(a, fields)
		return
	}
	for f, x := range fields {
		size, places := pieces(a, f)
		p.Append(0, []value{s.narrow(a.Element.Storage, x)}, func(_, in []vector.Reg) {
			for lane, m := range places {
				s.storePiece(s.prepareMask(a, 0), size, in[0], lane, m)
			}
		})
	}
}

func (t *target) interleaved(a vector.Access) bool {
	return a.Count*a.Element.Lane == t.VectorBytes() && len(a.Element.Fields) > 1
}

func start(a vector.Access) operand.Mem {
	m := operand.Mem{Base: scalars[a.Pointer], Disp: a.Offset * a.Element.Size()}
	if a.Indexed {
		return m.Idx(scalars[vector.RightStride], 1)
	}
	return m
}

// pieces returns the stretches of memory, all of one size, that make up a field's register.
func pieces(a vector.Access, field int) (size int, places []operand.Mem) {
	size = a.Element.FieldSize()
	if !a.Spaced {
		return a.Count * size, []operand.Mem{start(a).Offset(field * size)}
	}
	base, stride := operand.Mem{Base: scalars[a.Pointer], Disp: a.Column*a.Element.Size() + field*size}, scalars[a.Pointer.Stride()]
	group := [vector.SpacedGroup]operand.Mem{base, base.Idx(stride, 1), base.Idx(stride, 2), base.Idx(tripleStrides[a.Pointer], 1)}
	return size, group[a.Offset:][:a.Count]
}

func (s step) loadPiece(masked bool, size int, m operand.Mem, to vector.Reg, lane int) {
	switch x := xmm(to); {
	case masked:
		s.VMOVDQU8_Z(m, memoryMask, register(to, size))
	case size >= xmmBytes:
		s.target.move(to)(m, register(to, size))
	case lane == 0: // none of these waits for the register's old value
		bySize(size, s.VPBROADCASTB, s.VPBROADCASTW, arity2(s.VMOVD), arity2(s.VMOVQ))(m, x)
	case size == 8:
		s.VMOVHPS(m, x, x)
	default:
		bySize(size, arity4(s.VPINSRB), arity4(s.VPINSRW), arity4(s.VPINSRD))(operand.U8(lane), m, x, x)
	}
}

func (s step) storePiece(masked bool, size int, from vector.Reg, lane int, m operand.Mem) {
	switch x := xmm(from); {
	case masked:
		s.VMOVDQU8(register(from, size), memoryMask, m)
	case size >= xmmBytes:
		s.target.move(from)(register(from, size), m)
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
	switch storage {
	case ir.Binary16:
		return s.extend(s.VCVTPH2PS, x)
	case ir.Binary32:
		return s.extend(s.VCVTPS2PD, x)
	case ir.UpperHalf:
		return s.do(with(16, s.VPSLLD), s.extend(s.VPMOVZXWD, x))
	}
	return x
}

// narrow is the reverse of widen.
func (s step) narrow(storage ir.Storage, x value) value {
	switch {
	case storage == ir.Binary16:
		return s.shrink(with(roundToNearestEven, s.VCVTPS2PH), x)
	case storage == ir.Binary32:
		return s.shrink(map[int]instruction{xmmBytes: s.VCVTPD2PSX, ymmBytes: s.VCVTPD2PSY, zmmBytes: s.VCVTPD2PS}[s.bytes], x)
	case storage == ir.UpperHalf && s.bytes == zmmBytes:
		return s.permuteTwo(2, x, x, func(lane int) int { return 2*lane + 1 })
	case storage == ir.UpperHalf:
		x = s.shuffle(x, vector.Shuffle(2, func(lane int) int { return (2*lane + 1) % 8 }))
		if s.bytes == ymmBytes {
			const quadwords0And2 = 0b10_00
			return s.do(with(quadwords0And2, s.VPERMQ), x)
		}
	}
	return x
}

package neon

import (
	"fmt"

	"github.com/allfold/allfold/gen/internal/ir"
	"github.com/allfold/allfold/gen/internal/vector"
)

func (t *target) LoadWord(dst, pointer vector.Scalar) {
	t.line("MOVD (%s), %s", scalar(pointer), scalar(dst))
}

func (t *target) ShiftRight(s vector.Scalar, count int) { t.line("LSR $%d, %s", count, scalar(s)) }

func allLanes(r vector.Reg, size int) string {
	return fmt.Sprintf("V%d.%s%d", r, laneLetter(size), vectorBytes/size)
}

func (t *target) Broadcast(p *vector.Program, size int, pointer vector.Scalar) value {
	return p.Op(func(out vector.Reg, _ []vector.Reg) { t.line("VLD1R (%s), [%s]", scalar(pointer), allLanes(out, size)) })
}

func (t *target) MaskOfBits(p *vector.Program, size int, bits vector.Scalar) value {
	x := p.Op(func(out vector.Reg, _ []vector.Reg) { t.line("VDUP %s, %s", scalar(bits), allLanes(out, max(size, 2))) })
	if size == 1 {
		x = t.Shuffle(p, 1, x, func(lane int) int { return lane / 8 })
	}
	return step{t, p}.do(cmtst(size), x, p.Pattern(size, func(lane int) uint64 { return 1 << (lane % (8 * size)) }))
}

func (t *target) Widen(p *vector.Program, from, to ir.Type, x value) value {
	s := step{t, p}
	if from.Kind == ir.Float {
		return s.do(fcvtlDouble, x)
	}
	for size := from.Size; size < to.Size; size *= 2 {
		x = s.do(extend(size, from.Kind == ir.Int), x)
	}
	if to.Kind == ir.Float {
		return s.do(scvtf(to.Size), x)
	}
	return x
}

func (t *target) AddPairs(p *vector.Program, from ir.Type, x value) value {
	return step{t, p}.do(addPairs(from.Size, from.Kind == ir.Int), x)
}

// Shuffle relies on TBL, which gives zero for an index out of range, as a negative one is.
func (t *target) Shuffle(p *vector.Program, size int, x value, from func(lane int) int) value {
	return step{t, p}.do(tbl, x, p.Constant(vector.Shuffle(size, from)))
}

func (t *target) LoadField(p *vector.Program, a vector.Access, field int) value {
	return p.Op(func(out vector.Reg, _ []vector.Reg) {
		t.transferFields(t.loading, a)
		t.Move(firstTransfer+vector.Reg(field), out)
	})
}

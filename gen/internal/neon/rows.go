package neon

import (
	"fmt"

	"github.com/allfold/allfold/gen/internal/vector"
)

func (t *target) Zip(p *vector.Program, size int, x, y value) (low, high value) {
	s := step{t, p}
	return s.do(zip1(size), x, y), s.do(zip2(size), x, y)
}

func (t *target) LoadRow(p *vector.Program, r vector.Row) value {
	return p.Op(func(out vector.Reg, _ []vector.Reg) { t.transferRow(t.loading, r, out) })
}

func (t *target) StoreRow(p *vector.Program, r vector.Row, x value) {
	p.AppendStore(0, x, func(_ []vector.Reg, row vector.Reg) { t.transferRow(t.storing, r, row) })
}

func (t *target) transferRow(move direction, r vector.Row, row vector.Reg) {
	base, offset := scalar(r.Pointer), r.At
	if !r.Columnwise {
		offset += r.Offset * r.Element.Size()
	} else if r.Offset > 0 {
		t.line("MOVD $%d, %s", r.Offset, scratch)
		t.line("MADD %s, %s, %s, %[3]s", scalar(r.Pointer.Stride()), base, scratch)
		base = scratch
	}
	const unscaledReach = 256
	mnemonic, whole := wholeMoves[r.Bytes]
	if offset > 0 && (!whole || offset%r.Bytes != 0 && offset >= unscaledReach) {
		t.line("ADD $%d, %s, %s", offset, base, scratch)
		base, offset = scratch, 0
	}
	if whole {
		move(mnemonic, mnemonic, fmt.Sprintf("%d(%s)", offset, base), fmt.Sprint("F", row))
		return
	}
	move("VLD1", "VST1", "("+base+")", fmt.Sprintf("V%d.%s[0]", row, laneLetter(r.Bytes)))
}

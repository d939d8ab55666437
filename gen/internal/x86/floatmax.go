package x86

import (
	"github.com/mmcloughlin/avo/operand"

	"github.com/allfold/allfold/gen/internal/vector"
)

// nanTester is the target for AVX2.
type nanTester struct{ *target }

func (t nanTester) MaxOfNumber(p *vector.Program, size int, x, y value) value {
	return t.step(p).maxOfNumber(size, x, y)
}

func (t nanTester) Unordered(p *vector.Program, size int, x, y value) value {
	return t.step(p).unordered(size, x, y)
}

func (t nanTester) SkipIfNone(p *vector.Program, mask value, label string) {
	p.Append(0, []value{mask}, func(_, in []vector.Reg) {
		t.asm.VTESTPS(ymm(in[0]), ymm(in[0]))
		t.asm.JEQ(operand.LabelRef(label))
	})
}

// maxOfNumber clears the sign of VMAX's result unless x has it, since that is y for two zeros.
func (s step) maxOfNumber(size int, x, y value) value {
	most, magnitude := s.read(byPrecision(size, s.VMAXPS, s.VMAXPD), x, y), s.splat(size, 1<<(8*size-1)-1)
	return s.and(most, s.or(x, magnitude))
}

func (s step) unordered(size int, x, y value) value {
	return s.do(with(unordered, byPrecision(size, s.VCMPPS, s.VCMPPD)), x, y)
}

package avx2

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"

	"github.com/allfold/allfold/gen/internal/vector"
)

// AssembleStream returns func name(dst, left unsafe.Pointer, n int), which copies
// n cache lines to an aligned dst without fetching it.
func AssembleStream(name string) (string, error) {
	const lineBytes = 2 * vectorBytes
	t := &target{asm: build.NewContext()}
	t.Begin(name, []vector.Scalar{vector.Dst, vector.Left, vector.N})
	t.Label("line")
	for half := range vector.Reg(2) {
		t.asm.VMOVDQU(operand.Mem{Base: scalars[vector.Left], Disp: int(half) * vectorBytes}, ymm(half))
		t.asm.VMOVNTDQ(ymm(half), operand.Mem{Base: scalars[vector.Dst], Disp: int(half) * vectorBytes})
	}
	t.AddConst(vector.Dst, lineBytes)
	t.AddConst(vector.Left, lineBytes)
	t.AddConst(vector.N, -1)
	t.JumpIf(vector.N, vector.AtLeast, 1, "line")
	t.asm.SFENCE() // later stores, such as a flag, must not overtake these
	t.Return()
	t.End()
	return t.print()
}

package avx2

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"

	"github.com/allfold/allfold/gen/internal/vector"
)

const lineBytes = 2 * vectorBytes

// AssembleLineCopies returns two kernels of type func(dst, left unsafe.Pointer, n int)
// that copy cache lines to an aligned dst. streamLines copies n without fetching
// dst. copyLinePairs copies 2n, from both halves at once.
func AssembleLineCopies() (string, error) {
	t := &target{asm: build.NewContext()}
	params := []vector.Scalar{vector.Dst, vector.Left, vector.N}
	dst, src := operand.Mem{Base: scalars[vector.Dst]}, operand.Mem{Base: scalars[vector.Left]}

	t.Begin("streamLines", params)
	t.eachLine(func() { t.moveLine(t.asm.VMOVNTDQ, dst, src) })
	t.asm.SFENCE() // later stores, such as a flag, must not overtake these
	t.Return()
	t.End()

	t.Begin("copyLinePairs", params)
	t.Scale(vector.Block, vector.N, lineBytes)
	t.eachLine(func() {
		half := scalars[vector.Block]
		t.moveLine(t.asm.VMOVDQU, dst, src)
		t.moveLine(t.asm.VMOVDQU, dst.Idx(half, 1), src.Idx(half, 1))
	})
	t.Return()
	t.End()
	return t.print()
}

func (t *target) eachLine(body func()) {
	t.Label("line")
	body()
	t.AddConst(vector.Dst, lineBytes)
	t.AddConst(vector.Left, lineBytes)
	t.AddConst(vector.N, -1)
	t.JumpIf(vector.N, vector.AtLeast, 1, "line")
}

func (t *target) moveLine(store func(from, to operand.Op), dst, src operand.Mem) {
	for at := 0; at < lineBytes; at += vectorBytes {
		t.asm.VMOVDQU(src.Offset(at), ymm(0))
		store(ymm(0), dst.Offset(at))
	}
}

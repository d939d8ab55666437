// Package neon prints ops as arm64 assembly.
//
// Go's assembler lacks most vector arithmetic, so all of it is written as WORD,
// with the instruction beside it in Arm's syntax.
package neon

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/allfold/allfold/gen/internal/vector"
)

const (
	vectorBytes = 16
	// LD2 to LD4 need consecutive registers, so the last four serve only them.
	firstTransfer vector.Reg = 28
	scratch                  = "R9"
)

type target struct {
	file, body strings.Builder
	constants  []vector.Constant
	hasMasks   bool

	name                        string
	params, scratchBytes, slots int
}

// New returns the target for NEON.
func New() vector.Target { return new(target) }

func (*target) Name() string { return "NEON" }

func (t *target) Text() (string, error) {
	for i, c := range t.constants {
		fmt.Fprintf(&t.file, "\nDATA constant%d<>+0(SB)/8, $%#016x\n", i, binary.LittleEndian.Uint64([]byte(c)))
		fmt.Fprintf(&t.file, "DATA constant%d<>+8(SB)/8, $%#016x\n", i, binary.LittleEndian.Uint64([]byte(c[8:])))
		fmt.Fprintf(&t.file, "GLOBL constant%d<>(SB), RODATA|NOPTR, $16\n", i)
	}
	if t.hasMasks {
		for at := vector.MaskBytes; at < 2*vector.MaskBytes; at += 8 {
			fmt.Fprintf(&t.file, "\nDATA masks<>+%d(SB)/8, $-1", at)
		}
		fmt.Fprintf(&t.file, "\nGLOBL masks<>(SB), RODATA|NOPTR, $%d\n", 2*vector.MaskBytes)
	}
	return "#include \"textflag.h\"\n" + t.file.String(), nil
}

func (t *target) line(format string, args ...any) { fmt.Fprintf(&t.body, "\t"+format+"\n", args...) }

func scalar(s vector.Scalar) string { return fmt.Sprint("R", int(s)) }

func (*target) ReachesFar() bool   { return false }
func (*target) AlignLoop()         {}
func (*target) Registers() int     { return int(firstTransfer) }
func (*target) MaskRegisters() int { return 0 }
func (*target) VectorBytes() int   { return vectorBytes }

func (t *target) Begin(name string, params []vector.Scalar, scratchBytes int) {
	t.name, t.params, t.scratchBytes, t.slots = name, len(params), scratchBytes, 0
	t.body.Reset()
	for i, p := range params {
		t.line("MOVD %s+%d(FP), %s", p, 8*i, scalar(p))
	}
}

func (t *target) Return() { t.line("RET") }

func (t *target) End() {
	flags, frame := "NOSPLIT", 0
	if t.slots+t.scratchBytes > 0 {
		flags, frame = "0", t.slotOffset(t.slots)
	}
	fmt.Fprintf(&t.file, "\nTEXT ·%s(SB), %s, $%d-%d\n%s", t.name, flags, frame, 8*t.params, &t.body)
}

func (t *target) Label(name string) { fmt.Fprintf(&t.body, "\n%s:\n", name) }

func (t *target) Jump(label string) { t.line("B %s", label) }

func (t *target) JumpIf(s vector.Scalar, cond vector.Cond, value int, label string) {
	if cond == vector.LacksBit {
		t.line("TBZ $%d, %s, %s", log2(value), scalar(s), label)
		return
	}
	t.line("CMP $%d, %s", value, scalar(s))
	t.line("%s %s", [...]string{vector.Below: "BLT", vector.AtLeast: "BGE", vector.Is: "BEQ"}[cond], label)
}

func (t *target) Scale(dst, src vector.Scalar, factor int) {
	if factor == 1 {
		t.line("MOVD %s, %s", scalar(src), scalar(dst))
		return
	}
	t.line("MOVD $%d, %s", factor, scratch)
	t.line("MUL %s, %s, %s", scratch, scalar(src), scalar(dst))
}

func (t *target) AddConst(dst vector.Scalar, value int) {
	if value < 0 {
		t.line("SUB $%d, %s", -value, scalar(dst))
		return
	}
	t.line("ADD $%d, %s", value, scalar(dst))
}

func (t *target) Add(dst, src vector.Scalar, factor int) {
	t.line("ADD %s<<%d, %s", scalar(src), log2(factor), scalar(dst))
}

func (t *target) PointAtMasks(dst vector.Scalar) {
	t.hasMasks = true
	t.line("MOVD $masks<>+%d(SB), %s", vector.MaskBytes, scalar(dst))
}

func (*target) PrepareStrides() {}

func (t *target) LoadConstant(c vector.Constant, to vector.Reg) {
	if !slices.Contains(t.constants, c) {
		t.constants = append(t.constants, c)
	}
	t.line("MOVD $constant%d<>(SB), %s", slices.Index(t.constants, c), scratch)
	t.line("FMOVQ (%s), F%d", scratch, to)
}

// frameStart skips the saved link register, and keeps the frame aligned. The slots follow the scratch memory.
const frameStart = vectorBytes

func (t *target) slotOffset(slot int) int { return frameStart + t.scratchBytes + slot*vectorBytes }

func (t *target) PointAtScratch(dst vector.Scalar) {
	t.line("ADD $%d, RSP, %s", frameStart, scalar(dst))
}

func (t *target) Spill(from vector.Reg, slot int) {
	t.slots = max(t.slots, slot+1)
	t.line("FMOVQ F%d, %d(RSP)", from, t.slotOffset(slot))
}

func (t *target) Reload(slot int, to vector.Reg) {
	t.line("FMOVQ %d(RSP), F%d", t.slotOffset(slot), to)
}

func log2(n int) int { return bits.TrailingZeros(uint(n)) }

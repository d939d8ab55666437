// Package avx2 prints ops as amd64 assembly, through avo. It uses AVX2 and
// F16C in their VEX forms only, and leaves R14, R15 and the frame pointer alone.
package avx2

import (
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	avoir "github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"

	"github.com/allfold/allfold/gen/internal/ir"
	"github.com/allfold/allfold/gen/internal/vector"
)

const vectorBytes = 32

var (
	scalars = [...]reg.GPPhysical{
		vector.Dst: reg.RDI, vector.Left: reg.RSI, vector.Right: reg.RDX,
		vector.Count: reg.RBX, vector.Block: reg.RAX, vector.N: reg.RCX,
		vector.DstStride: reg.R8, vector.LeftStride: reg.R9, vector.RightStride: reg.R10,
	}
	// No addressing mode multiplies by three.
	tripleStrides = [...]reg.GPPhysical{vector.Dst: reg.R11, vector.Left: reg.R12, vector.Right: reg.R13}
)

type target struct {
	asm       *build.Context
	constants map[vector.Constant]operand.Mem
	slots     []operand.Mem
}

// Assemble returns the kernels of ops, as an assembly file without its heading.
func Assemble(ops []ir.Op) (string, error) {
	t := &target{asm: build.NewContext(), constants: map[vector.Constant]operand.Mem{}}
	for _, op := range ops {
		vector.Compile(t, op)
	}
	return t.print()
}

func (t *target) print() (string, error) {
	file, err := t.asm.Result()
	if err != nil {
		return "", err
	}
	// The registers are real already, so avo's allocator has nothing to do.
	passes := pass.Concat(pass.Verify, pass.Func(pass.IncludeTextFlagHeader), pass.FunctionPass(pass.RequiredISAExtensions))
	if err := passes.Execute(file); err != nil {
		return "", err
	}
	text, err := printer.NewGoAsm(printer.Config{}).Print(file)
	_, body, _ := strings.Cut(string(text), "\n\n")
	return body, err
}

func (*target) ReachesFar() bool { return true }
func (*target) Registers() int   { return 16 }
func (*target) VectorBytes() int { return vectorBytes }

func (t *target) Begin(name string, params []vector.Scalar) {
	var list []string
	for _, p := range params {
		if p.IsPointer() {
			list = append(list, p.String()+" *byte")
		} else {
			list = append(list, p.String()+" int")
		}
	}
	t.slots = nil
	t.asm.Function(name)
	t.asm.SignatureExpr("func(" + strings.Join(list, ", ") + ")")
	for _, p := range params {
		t.asm.Load(t.asm.Param(p.String()), scalars[p])
	}
}

func (t *target) Return() {
	t.asm.VZEROUPPER()
	t.asm.RET()
}

func (t *target) End() {
	if len(t.slots) == 0 {
		t.asm.Attributes(attr.NOSPLIT)
	}
}

func (t *target) Label(name string) { t.asm.Label(name) }

func (t *target) AlignLoop() { t.directive("PCALIGN", operand.U8(64)) }

func (t *target) directive(name string, operands ...operand.Op) {
	t.asm.Instruction(&avoir.Instruction{Opcode: name, Operands: operands})
}

func (t *target) JumpIf(s vector.Scalar, cond vector.Cond, value int, label string) {
	if cond == vector.LacksBit {
		t.asm.TESTQ(immediate(value), scalars[s])
	} else {
		t.asm.CMPQ(scalars[s], immediate(value))
	}
	jumps := [...]func(operand.Op){vector.Below: t.asm.JLT, vector.AtLeast: t.asm.JGE, vector.Is: t.asm.JEQ, vector.LacksBit: t.asm.JEQ}
	jumps[cond](operand.LabelRef(label))
}

func (t *target) Scale(dst, src vector.Scalar, factor int) {
	if factor == 1 {
		t.asm.MOVQ(scalars[src], scalars[dst])
		return
	}
	t.asm.IMUL3Q(immediate(factor), scalars[src], scalars[dst])
}

func (t *target) AddConst(dst vector.Scalar, value int) { t.asm.ADDQ(immediate(value), scalars[dst]) }

func (t *target) Add(dst, src vector.Scalar, factor int) {
	if factor == 1 {
		t.asm.ADDQ(scalars[src], scalars[dst])
		return
	}
	t.asm.LEAQ(operand.Mem{Base: scalars[dst], Index: scalars[src], Scale: uint8(factor)}, scalars[dst])
}

func (t *target) PrepareSpaced() {
	for p, triple := range tripleStrides {
		stride := scalars[vector.Scalar(p).Stride()]
		t.asm.LEAQ(operand.Mem{Base: stride, Index: stride, Scale: 2}, triple)
	}
}

func (t *target) LoadConstant(c vector.Constant, to vector.Reg) {
	if _, ok := t.constants[c]; !ok {
		t.constants[c] = t.asm.StaticGlobal(fmt.Sprint("constant", len(t.constants)))
		t.asm.DataAttributes(attr.RODATA | attr.NOPTR)
		t.asm.AppendDatum(operand.U64(binary.LittleEndian.Uint64(c[:8])))
		t.asm.AppendDatum(operand.U64(binary.LittleEndian.Uint64(c[8:])))
	}
	t.asm.VBROADCASTI128(t.constants[c], ymm(to))
}

func (t *target) Spill(from vector.Reg, slot int) {
	if slot == len(t.slots) {
		t.slots = append(t.slots, t.asm.AllocLocal(vectorBytes))
	}
	t.asm.VMOVDQU(ymm(from), t.slots[slot])
}

func (t *target) Reload(slot int, to vector.Reg) { t.asm.VMOVDQU(t.slots[slot], ymm(to)) }

func immediate(value int) operand.Op { return operand.I32(value) }

func xmm(r vector.Reg) operand.Op { return reg.Vector.Lookup(reg.Index(r), reg.S128) }
func ymm(r vector.Reg) operand.Op { return reg.Vector.Lookup(reg.Index(r), reg.S256) }

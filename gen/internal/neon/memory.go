package neon

import (
	"fmt"
	"strings"

	"github.com/allfold/allfold/gen/internal/ir"
	"github.com/allfold/allfold/gen/internal/vector"
)

var (
	widen  = map[ir.Storage]instruction{ir.Binary16: fcvtl, ir.Binary32: fcvtlDouble, ir.UpperHalf: shll}
	narrow = map[ir.Storage]instruction{ir.Binary16: fcvtn, ir.Binary32: fcvtnDouble, ir.UpperHalf: shrn}

	// wholeMoves fill a register with so many bytes, and zeros.
	wholeMoves = map[int]string{4: "FMOVS", 8: "FMOVD", 16: "FMOVQ"}
)

// A direction writes a move between memory and a register, given the mnemonics
// for loading and for storing.
type direction func(load, store, memory, register string)

func (t *target) loading(load, _, memory, register string) {
	t.line("%s %s, %s", load, memory, register)
}
func (t *target) storing(_, store, memory, register string) {
	t.line("%s %s, %s", store, register, memory)
}

func (t *target) Load(p *vector.Program, a vector.Access) []value {
	fields := p.Append(len(a.Element.Fields), nil, func(out, _ []vector.Reg) {
		if !interleaved(a) {
			t.transferEach(t.loading, a, out)
			return
		}
		t.transferFields(t.loading, a)
		for f, r := range out {
			t.Move(firstTransfer+vector.Reg(f), r)
		}
	})
	return step{t, p}.convert(widen, a, fields)
}

func (t *target) Store(p *vector.Program, a vector.Access, fields []value) {
	p.Append(0, step{t, p}.convert(narrow, a, fields), func(_, in []vector.Reg) {
		if !interleaved(a) {
			t.transferEach(t.storing, a, in)
			return
		}
		for f, r := range in {
			t.Move(r, firstTransfer+vector.Reg(f))
		}
		t.transferFields(t.storing, a)
	})
}

func interleaved(a vector.Access) bool {
	return a.Count*a.Element.Lane == vectorBytes && len(a.Element.Fields) > 1 && !a.Spaced
}

func (s step) convert(by map[ir.Storage]instruction, a vector.Access, fields []value) (converted []value) {
	conversion, needed := by[a.Element.Storage]
	if !needed {
		return fields
	}
	for _, x := range fields {
		converted = append(converted, s.do(conversion, x))
	}
	return converted
}

func (t *target) transferEach(move direction, a vector.Access, fields []vector.Reg) {
	for f, r := range fields {
		t.transferField(move, a, f, r)
	}
}

// transferFields moves whole elements to or from the transfer registers, one for each field.
func (t *target) transferFields(move direction, a vector.Access) {
	var list []string
	for f := range a.Element.Fields {
		list = append(list, fmt.Sprintf("V%d.%s%d", int(firstTransfer)+f, laneLetter(a.Element.FieldSize()), a.Count))
	}
	n := len(list)
	move(fmt.Sprint("VLD", n), fmt.Sprint("VST", n), t.address(a, a.Offset*a.Element.Size()), "["+strings.Join(list, ", ")+"]")
}

// transferField moves one field of each element to or from the low lanes of r.
func (t *target) transferField(move direction, a vector.Access, field int, r vector.Reg) {
	size := a.Element.FieldSize()
	lane := func(size, i int) string { return fmt.Sprintf("V%d.%s[%d]", r, laneLetter(size), i) }
	if a.Spaced {
		stride := scalar(a.Pointer.Stride())
		t.line("ADD $%d, %s, %s", a.Column*a.Element.Size()+field*size, scalar(a.Pointer), scratch)
		if a.Offset > 0 {
			t.line("ADD %s<<%d, %s", stride, log2(a.Offset), scratch)
		}
		for i := range a.Count {
			move("VLD1.P", "VST1.P", fmt.Sprintf("(%s)(%s)", scratch, stride), lane(size, i))
		}
		return
	}
	offset, bytes := a.Offset*a.Element.Size()+field*size, a.Count*size
	if mnemonic, ok := wholeMoves[bytes]; ok {
		move(mnemonic, mnemonic, fmt.Sprintf("%d(%s)", offset, t.base(a)), fmt.Sprint("F", r))
		return
	}
	move("VLD1", "VST1", t.address(a, offset), lane(bytes, 0))
}

// base returns the register that a's Offset counts from.
func (t *target) base(a vector.Access) string {
	if !a.Indexed {
		return scalar(a.Pointer)
	}
	t.line("ADD %s, %s, %s", scalar(vector.RightStride), scalar(a.Pointer), scratch)
	return scratch
}

// address serves the instructions that take no offset.
func (t *target) address(a vector.Access, offset int) string {
	base := t.base(a)
	if offset == 0 {
		return "(" + base + ")"
	}
	t.line("ADD $%d, %s, %s", offset, base, scratch)
	return "(" + scratch + ")"
}

func laneLetter(size int) string { return [...]string{"B", "H", "S", "D"}[log2(size)] }

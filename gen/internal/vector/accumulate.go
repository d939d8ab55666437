package vector

import "github.com/allfold/allfold/gen/internal/ir"

// slotBytes is the room for one accumulator or parameter: the widest vector of any target.
const slotBytes = 64

// CompileAccumulation writes a kernel that maps each of N elements at Left to several terms, and combines each
// term into the lanes of its slot at Dst, in any order. The right operand of terms is the slots at Right.
// N is a multiple of four slots.
func CompileAccumulation(t Target, terms ir.Op, combine []ir.Op) Function {
	const vectors = 4
	k := newKernel(t, terms)
	p := newProgram(t, t.VectorBytes())
	at := func(pointer Scalar, bytes int) Access {
		return Access{Pointer: pointer, Element: terms.In, Offset: bytes / terms.In.Lane, Count: k.lanes}
	}
	var parameters, sums []Value
	for _, n := range terms.Nodes() {
		for n.Code == ir.Right && len(parameters) <= int(n.Imm) {
			parameters = append(parameters, load(p, at(Right, len(parameters)*slotBytes)))
		}
	}
	for i := range vectors {
		operands := [][]Value{{load(p, at(Left, i*t.VectorBytes()))}, parameters}
		for f, term := range p.apply(terms, func(side ir.Code) []Value { return operands[side-ir.Left] }) {
			if i == 0 {
				sums = append(sums, term)
			} else {
				sums[f] = p.combine(combine[f], sums[f], term)
			}
		}
	}
	for f, sum := range sums {
		slot := at(Dst, f*slotBytes)
		t.Store(p, slot, []Value{p.combine(combine[f], sum, load(p, slot))})
	}
	p.fuseLoads()
	return k.function("", []Scalar{Dst, Left, Right, N}, 0, p, func() {
		k.loop("elements", N, vectors*k.lanes, func() {
			k.emit(p)
			k.AddConst(Left, vectors*t.VectorBytes())
		})
	})
}

package vector

import "slices"

// mostFusedReads is how often a step reads the same memory to save a load instruction.
const mostFusedReads = 2

// A fusion is the form of an instruction that reads one of its inputs from memory.
type fusion struct {
	input int
	emit  func(out Reg, others []Reg, memory Access)
}

// Holds notes that v is all of the memory that a describes, unchanged.
func (p *Program) Holds(v Value, a Access) { p.loaded[v] = a }

// MayFuse offers another form of the last instruction, for when one input is straight from memory.
func (p *Program) MayFuse(input int, emit func(out Reg, others []Reg, memory Access)) {
	p.insts[len(p.insts)-1].fusion = &fusion{input, emit}
}

// fuseLoads drops each load whose readers can all go to memory themselves.
// They still come before the stores, which need their results.
func (p *Program) fuseLoads() {
	for v := range Value(p.values + 1) {
		memory, isLoad := p.loaded[v]
		if !isLoad {
			continue
		}
		readers := p.uses()[v]
		needsRegister := func(i int) bool {
			reader := p.insts[i]
			return reader.fusion == nil || reader.in[reader.fusion.input] != v
		}
		twiceInOne := len(slices.Compact(slices.Clone(readers))) < len(readers)
		if len(readers) > mostFusedReads || twiceInOne || slices.ContainsFunc(readers, needsRegister) {
			continue
		}
		for _, i := range readers {
			reader, f := &p.insts[i], p.insts[i].fusion
			reader.in, reader.fusion = slices.Delete(slices.Clone(reader.in), f.input, f.input+1), nil
			reader.emit = func(out, in []Reg) { f.emit(out[0], in, memory) }
		}
		p.insts = slices.DeleteFunc(p.insts, func(i inst) bool { return slices.Contains(i.out, v) })
	}
}

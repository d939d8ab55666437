package vector

import "slices"

// An allocator emits a Program with real registers. When they run out it gives
// up the value whose next use is furthest away: a constant is loaded again
// later, anything else waits in the frame.
type allocator struct {
	target  Target
	program *Program
	pinned  map[Constant]Reg
	held    int             // registers that are not its to give
	holds   []Value         // by register; 0 if it is free
	uses    map[Value][]int // the instructions yet to read a value
	slots   []Value         // by frame slot; 0 if it is free
}

// emit writes p. The pinned constants stay in the highest registers, and so many held values in the lowest.
func emit(t Target, p *Program, pinned map[Constant]Reg, held int) {
	a := allocator{target: t, program: p, pinned: pinned, held: held, uses: p.uses()}
	a.holds = make([]Value, t.Registers()+t.MaskRegisters())
	for _, inst := range p.insts {
		busy := slices.Concat(inst.in, inst.out)
		var in, out []Reg
		for _, v := range inst.in {
			in = append(in, a.fetch(v, busy))
		}
		for _, v := range inst.out {
			out = append(out, a.claim(v, busy))
		}
		inst.emit(out, in)
		for _, v := range inst.in {
			a.uses[v] = a.uses[v][1:]
		}
		for _, v := range busy {
			if len(a.uses[v]) == 0 {
				release(a.holds, v)
				release(a.slots, v)
			}
		}
	}
}

func release(places []Value, v Value) {
	if i := slices.Index(places, v); i >= 0 {
		places[i] = 0
	}
}

func (a *allocator) fetch(v Value, busy []Value) Reg {
	c, isConstant := a.program.constants[v]
	if r, ok := a.pinned[c]; ok && isConstant {
		return r
	}
	if r, ok := a.program.held[v]; ok {
		return r
	}
	if r := slices.Index(a.holds, v); r >= 0 {
		return Reg(r)
	}
	r := a.claim(v, busy)
	if isConstant {
		a.target.LoadConstant(c, r)
	} else {
		a.target.Reload(slices.Index(a.slots, v), r)
	}
	return r
}

func (a *allocator) claim(v Value, busy []Value) Reg {
	if r, ok := a.program.held[v]; ok {
		return r
	}
	first, end := a.held, a.target.Registers()-len(a.pinned)
	if a.program.masks[v] {
		first, end = a.target.Registers(), len(a.holds)
	}
	class := a.holds[first:end]
	r := slices.Index(class, 0)
	if r < 0 {
		for i, held := range class {
			if !slices.Contains(busy, held) && (r < 0 || a.uses[held][0] > a.uses[class[r]][0]) {
				r = i
			}
		}
		a.save(Reg(first + r))
	}
	class[r] = v
	return Reg(first + r)
}

func (a *allocator) save(r Reg) {
	v := a.holds[r]
	if _, isConstant := a.program.constants[v]; isConstant || slices.Contains(a.slots, v) {
		return
	}
	if !slices.Contains(a.slots, 0) {
		a.slots = append(a.slots, 0)
	}
	slot := slices.Index(a.slots, 0)
	a.slots[slot] = v
	a.target.Spill(r, slot)
}

func (p *Program) uses() map[Value][]int {
	uses := map[Value][]int{}
	for i, inst := range p.insts {
		for _, v := range inst.in {
			uses[v] = append(uses[v], i)
		}
	}
	return uses
}

// pressure returns the most vector registers that p needs at once, constants aside.
func (p *Program) pressure() int {
	uses := p.uses()
	live, peak := map[Value]bool{}, 0
	for i, inst := range p.insts {
		for _, v := range inst.out {
			if !p.masks[v] {
				live[v] = true
			}
		}
		peak = max(peak, len(live))
		for _, v := range slices.Concat(inst.in, inst.out) {
			if len(uses[v]) == 0 || slices.Max(uses[v]) == i {
				delete(live, v)
			}
		}
	}
	return peak
}

// pinConstants loads as many of p's constants as it leaves registers for.
func pinConstants(t Target, p *Program, held int) map[Constant]Reg {
	const widestInstruction = 5
	pinned := map[Constant]Reg{}
	spare := t.Registers() - held - max(p.pressure()+1, widestInstruction)
	for v := Value(1); int(v) <= p.values && len(pinned) < spare; v++ {
		if c, ok := p.constants[v]; ok {
			r := Reg(t.Registers() - 1 - len(pinned))
			pinned[c] = r
			t.LoadConstant(c, r)
		}
	}
	return pinned
}

package vector

import (
	"fmt"

	"github.com/allfold/allfold/gen/internal/ir"
)

// halveVector is the passes of a staged kernel within one vector. They share one copy of the op.
func (k staged) halveVector() {
	k.PointAtScratch(cursor)
	k.JumpIf(distance, Below, k.field.Size(), "halved")
	if k.compact {
		k.halveInFrame()
	} else {
		k.halveInRegisters()
	}
}

// halveInFrame is less code. Each load lies within the last store, and so need not wait for the cache.
func (k staged) halveInFrame() {
	half := k.lanes / 2
	k.Label("fold")
	p := newProgram(k.Target, half*k.op.In.Lane)
	k.storeTerms(p, cursor, k.lanes, k.apply(p, k.loadTerms(p, half, false), k.loadTerms(p, half, true)))
	p.fuseLoads()
	k.emit(p)
	k.ShiftRight(distance, 1)
	k.JumpIf(distance, AtLeast, k.field.Size(), "fold")
}

// halveInRegisters holds each field of the vector, and of its upper half. Each pass waits for the one before,
// so this takes a quarter off a total of 16 elements.
func (k staged) halveInRegisters() {
	fields, half := len(k.op.In.Fields), k.lanes/2
	lower, upper := Reg(0), Reg(fields)
	held := func(p *Program, first Reg) (values []Value) {
		for f := range fields {
			values = append(values, p.Held(first+Reg(f)))
		}
		return values
	}
	step := func(lanes int, write func(p *Program)) {
		p := newProgram(k.Target, lanes*k.op.In.Lane)
		write(p)
		emit(k.Target, p, k.pinned, 2*fields)
	}
	reload := func(p *Program) { p.HoldAll(k.loadTerms(p, k.lanes, false), lower) }
	store := func(p *Program) { k.storeTerms(p, cursor, k.lanes, held(p, lower)) }

	step(k.lanes, reload)
	for n := half; n > 0; n /= 2 {
		k.Label(fmt.Sprint("upper", n))
		if n > 1 {
			k.JumpIf(distance, Below, n*k.field.Size(), fmt.Sprint("upper", n/2))
		}
		step(2*n, func(p *Program) {
			for f, x := range held(p, lower) {
				p.Hold(k.Upper(p, x), upper+Reg(f))
			}
		})
		if n > 1 {
			k.Jump("fold")
		}
	}
	k.Label("fold")
	step(half, func(p *Program) { p.HoldAll(k.apply(p, held(p, lower), held(p, upper)), lower) })
	if k.field.Storage != ir.Whole { // it is the store that rounds
		step(k.lanes, store)
		step(k.lanes, reload)
	}
	k.ShiftRight(distance, 1)
	k.JumpIf(distance, AtLeast, k.field.Size(), fmt.Sprint("upper", half))
	step(k.lanes, store)
}

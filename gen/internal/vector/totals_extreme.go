package vector

import "github.com/allfold/allfold/gen/internal/ir"

// A NaNMarker is a Target whose float Max and Min are one instruction, but for the two that bring back a NaN.
// Those two can serve two vectors at once. Sizes are those of a lane.
type NaNMarker interface {
	// ExtremeOfNumbers is ir.Max or ir.Min in the lanes where neither x nor y is NaN.
	ExtremeOfNumbers(p *Program, code ir.Code, size int, x, y Value) Value
	// MarkNaNs puts a NaN into each lane of a held register where x or y has one.
	MarkNaNs(p *Program, size int, marks Reg, x, y Value)
}

// extremeRows takes the whole rows in N into the held registers, if there are enough to pay. Any NaN makes the total
// one, in whichever column. So two more registers gather the NaNs, and have an element of the block in their other lanes.
func (k totals) extremeRows(t NaNMarker) {
	const leastRows = 3
	size, code := k.op.In.Lane, k.op.Results[0].Code
	marks := [...]Reg{Reg(k.held), Reg(k.held + 1)}
	step := func(write func(p *Program)) {
		p := newProgram(k.Target, k.VectorBytes())
		write(p)
		emit(k.Target, p, k.pinned, k.held+len(marks))
	}
	k.JumpIf(N, Below, leastRows*widestRow*size, "few_rows")
	for _, r := range marks {
		k.Move(0, r)
	}
	for r := 0; r < k.held; r += 2 {
		step(func(p *Program) { t.MarkNaNs(p, size, marks[r/2%2], p.Held(Reg(r)), p.Held(Reg(r+1))) })
	}
	k.repeat("extremes", N, widestRow*size, func() {
		k.AddConst(Left, widestRow*size)
		for r := 0; r < k.held; r += 2 {
			step(func(p *Program) {
				x, y := load(p, k.at(Left, r*k.lanes, k.lanes)), load(p, k.at(Left, (r+1)*k.lanes, k.lanes))
				t.MarkNaNs(p, size, marks[r/2%2], x, y)
				p.Hold(t.ExtremeOfNumbers(p, code, size, p.Held(Reg(r)), x), Reg(r))
				p.Hold(t.ExtremeOfNumbers(p, code, size, p.Held(Reg(r+1)), y), Reg(r+1))
			})
		}
	})
	for i, r := range marks {
		step(func(p *Program) { p.Hold(p.combine(k.op, p.Held(Reg(i)), p.Held(r)), Reg(i)) })
	}
	k.Label("few_rows")
}

package kernels

import "github.com/allfold/allfold/kernels/asm"

// blockUnit returns how many elements make one term, when n are totalled by a commutative op.
func blockUnit(n int) int {
	unit := 1
	for ; n > asm.LongestBlock; n = (n-1)/asm.LongestBlock + 1 {
		unit *= asm.LongestBlock
	}
	return unit
}

// A table is the rows that a commutative total puts its terms in. A term is an operand, or else the total of a unit of them.
type table struct {
	first, n     int // the operands
	unit         int
	terms, width int
	merged       int // columns that are handled as one, of more lanes
}

// inRows is total for a commutative op, without its Totals kernel.
func (t *tree[T]) inRows(dst []T, i, n int) {
	r, lanes := table{first: i, n: n, unit: blockUnit(n), merged: 1}, len(dst)
	r.terms = (n-1)/r.unit + 1
	r.width = min(firstPart(r.terms), asm.WidestRow)
	if r.unit == 1 && t.merges(lanes) {
		r.merged = min(r.width, firstPart(tileLen(sizeOf[T]())/lanes+1))
	}
	if r.merged == 1 {
		t.halveColumns(dst, &r, 0, 1)
		return
	}
	tile := borrowTile[T](t.kernel)
	t.halveColumns(tile[:r.merged*lanes], &r, 0, r.merged)
	for half := r.merged / 2; half > 1; half /= 2 {
		t.reduceChunk(base(tile), base(tile), base(tile[half*lanes:]), half*lanes)
	}
	t.reduceChunk(base(dst), base(tile), base(tile[lanes:]), lanes)
	returnTile(t.kernel, tile)
}

// halveColumns totals the columns that are some distance apart, from one on. What meets last is the even ones and the odd ones.
func (t *tree[T]) halveColumns(dst []T, r *table, column, apart int) {
	if apart == r.width {
		t.reduceColumns(dst, r, column)
		return
	}
	t.halveColumns(dst, r, column, 2*apart)
	t.combine(dst, func(odd []T) { t.halveColumns(odd, r, column+apart, 2*apart) })
}

// reduceColumns goes down the merged columns from one on.
func (t *tree[T]) reduceColumns(dst []T, r *table, column int) {
	lanes, row := len(dst)/r.merged, r.width
	operand := func(term int) int { return r.first + term*r.unit }
	total := func(dst []T, term int) { t.total(dst, operand(term), min(r.unit, r.n-term*r.unit)) }
	switch {
	case r.unit > 1:
		total(dst, column)
	case 2*r.width-r.terms <= column:
		t.pair(dst, operand(column), operand(min(r.width, r.terms-r.width)+column))
		row += r.width
	default:
		t.load(dst, operand(column))
	}
	for ; row < r.terms; row += r.width {
		missing := max(0, row+r.width-r.terms) // from the left of a short row
		skipped := max(0, missing-column)
		switch term := row - missing + column + skipped; {
		case skipped >= r.merged:
		case r.unit == 1:
			t.add(dst[skipped*lanes:], operand(term))
		default:
			t.combine(dst, func(right []T) { total(right, term) })
		}
	}
}

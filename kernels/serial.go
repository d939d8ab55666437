package kernels

import "github.com/allfold/allfold/kernels/asm"

// These are the kernels of an op from NewOp. They are unrolled, since the branches
// of the calls are most of their time, and that of a loop would add half.

func applyEach[T any](dst, left, right []T, fn func(left, right T) T) {
	i := 0
	for ; i < len(dst)-3; i += 4 {
		d, l, r := (*[4]T)(dst[i:i+4]), (*[4]T)(left[i:i+4]), (*[4]T)(right[i:i+4])
		d[0] = fn(l[0], r[0])
		d[1] = fn(l[1], r[1])
		d[2] = fn(l[2], r[2])
		d[3] = fn(l[3], r[3])
	}
	for ; i < len(dst); i++ {
		dst[i] = fn(left[i], right[i])
	}
}

// serialTotal returns the kernel that sets dst[0] to the total of one element or more.
// It is none for elements without bytes, and for those of which a row is too large for the stack.
func serialTotal[T any](order Order, fn func(left, right T) T) mapping {
	switch {
	case sizeOf[T]() == 0 || sizeOf[T]() > tileBytes/asm.WidestRow:
		return mapping{}
	case order == Noncommutative:
		return mappingTo(func(x []T) T { return totalInOrder(x, fn) })
	}
	return mappingTo(func(x []T) T { return totalInRows(x, fn) })
}

func totalInOrder[T any](x []T, fn func(left, right T) T) T {
	switch len(x) {
	case 1:
		return x[0]
	case 2:
		return fn(x[0], x[1])
	case 4:
		return fn(fn(x[0], x[1]), fn(x[2], x[3]))
	case 8:
		return fn(fn(fn(x[0], x[1]), fn(x[2], x[3])), fn(fn(x[4], x[5]), fn(x[6], x[7])))
	}
	half := firstPart(len(x))
	return fn(totalInOrder(x[:half], fn), totalInOrder(x[half:], fn))
}

// totalOfUnits puts the total of each unit in its column as it comes, so that it reads x in order.
func totalOfUnits[T any](x []T, fn func(left, right T) T) T {
	var columns [asm.WidestRow]T
	unit := blockUnit(len(x))
	terms := (len(x)-1)/unit + 1
	width := min(firstPart(terms), len(columns))
	for i := range terms {
		rest := x[i*unit:]
		term, column := totalInRows(rest[:min(unit, len(rest))], fn), i%width
		if i >= terms-terms%width { // the short row
			column += width - terms%width
		}
		if i >= width {
			term = fn(columns[column], term)
		}
		columns[column] = term
	}
	return totalInRows(columns[:width], fn)
}

func totalInRows[T any](x []T, fn func(left, right T) T) T {
	if len(x) == 1 {
		return x[0]
	}
	if len(x) > asm.LongestBlock {
		return totalOfUnits(x, fn)
	}
	var room [asm.WidestRow]T
	width := min(firstPart(len(x)), len(room))
	columns, above := room[:width], x[:width]
	for x = x[width:]; len(x) >= width; x, above = x[width:], columns {
		applyEach(columns, above, x, fn)
	}
	missing := width - len(x)
	if &above[0] != &columns[0] {
		copy(columns[:missing], above)
	}
	applyEach(columns[missing:], above[missing:], x, fn)
	for ; width > 1; width /= 2 {
		applyEach(columns[:width/2], columns, columns[width/2:], fn)
	}
	return room[0]
}

package kernels

import (
	"cmp"

	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/kernels/asm"
)

// Total returns x[0] op x[1] op ..., grouped as a tree, so the error of a float sum grows
// like the logarithm of the length. With h the largest power of two below the length:
//
//   - A noncommutative op gives Total(x[:h]) op Total(x[h:]).
//   - A commutative op takes up to 1,024 elements in rows of min(h, 64), with a short last
//     row aligned to the right. It reduces each column from the top, and totals the results.
//   - It cuts more than 1,024 into blocks of the largest power of 1,024 below the length,
//     of which the last may be short, and totals their totals.
//
// So the bits depend on neither the instruction set nor the layout, and a noncommutative
// op sees its operands in order. Built-in ops on [Float16] and [BFloat16] work in float32,
// and round once.
//
// A [Prod] of floats or complex numbers is rounded as if exponents had no bounds until the
// end. So it overflows or underflows only if the whole product does.
//
// The total of nothing is op's identity, and an error if it has none: see [Op.WithIdentity].
func Total[T any](x []T, op Op[T]) (total T, err error) {
	switch k := op.untyped(); {
	case k == nil || k.totals == nil || len(x) == 0:
		return totalOfSlice(x, op)
	case len(x) <= asm.LongestBlock && !raceEnabled:
		k.totals(forAssembly(&total), base(x), 1, len(x), 0)
	default:
		k.totalAdjacent(forAssembly(&total), base(x), len(x))
	}
	return total, nil
}

// totalOfSlice keeps a worker out of Total's frame.
//
//go:noinline
func totalOfSlice[T any](x []T, op Op[T]) (total T, err error) {
	k := op.untyped()
	if err := checkTotal(k, len(x), 1); err != nil {
		return total, err
	}
	if k.serial.kernel != nil && len(x) > 0 {
		k.serial.sum(stackArray(&total), arrayOf(x), len(x))
		return total, nil
	}
	if flushing := k.accumulator; flushing != nil && flushing.totals != nil && flushing.size == k.size && len(x) > 0 {
		if product, ok := quickProduct(flushing, x); ok {
			return product, nil
		}
	}
	if k.accumulator == nil && len(x) > 0 && k.size > 0 {
		return totalInPasses(k, x), nil
	}
	var w worker
	planTotal(&w.job, k)
	w.array = arrayOf(x)
	return runWhole[T](&w, len(x)), nil
}

// totalInPasses leaves its result in a tile first, since a user's function might keep a pointer to the stack.
func totalInPasses[T any](k *kernel, x []T) T {
	var p piece
	p.setStretch(0, len(x))
	tile := borrowTile[T](k)
	k.totalsOfPacked(arrayOf(tile), arrayOf(x), &p)
	total := tile[0]
	returnTile(k, tile)
	return total
}

// checkTotal is for so many results of n elements in all.
func checkTotal(k *kernel, n, results int) error {
	if k.check() == nil && n == 0 && results > 0 && k.identity.first == nil {
		return badArgument("x is empty, and the op has no identity to return for that; give it one with WithIdentity")
	}
	return k.check()
}

// TotalView is [Total] over a view.
func TotalView[T any](x dtype.View[T], op Op[T]) (total T, err error) {
	k, n := op.untyped(), x.Len()
	if k != nil && k.anyOrder && rawOf(&x).MayFill() {
		if elements, ok := filled(&x); ok {
			return Total(elements, op)
		}
	}
	if k != nil && k.totals != nil && 0 < n && n <= asm.LongestBlock && !raceEnabled {
		var few fewElements
		if v := rawOf(&x); v.Form.Block() >= shortBlock && v.Outline == nil && k.anyOrder && k.totalByBlocks(forAssembly(&total), v, &few) {
			return total, nil
		}
		packed, borrowed := packShort(&x, &few)
		k.totals(forAssembly(&total), packed, 1, n, 0)
		borrowed.giveBack()
		return total, nil
	}
	return totalOfView(&x, k)
}

// totalOfView keeps a worker out of TotalView's frame.
func totalOfView[T any](x *dtype.View[T], k *kernel) (total T, err error) {
	if err := cmp.Or(k.check(), x.Err(), checkTotal(k, x.Len(), 1)); err != nil {
		return total, err
	}
	var w worker
	planTotal(&w.job, k)
	openView(&w.source, x)
	return runWhole[T](&w, x.Len()), nil
}

// TotalRows reads x as len(dst) rows of equal length, and sets dst[i] to the [Total] of row i.
//
// If len(dst) does not divide x's length, or dst overlaps x, it returns an error and writes nothing.
func TotalRows[T any](dst []T, x dtype.View[T], op Op[T]) error {
	return totalLines(dst, &x, op.untyped(), false)
}

// TotalColumns reads x as rows of len(dst) elements, and sets dst[i] to the [Total] of column i.
//
// If len(dst) does not divide x's length, or dst overlaps x, it returns an error and writes nothing.
func TotalColumns[T any](dst []T, x dtype.View[T], op Op[T]) error {
	return totalLines(dst, &x, op.untyped(), true)
}

func totalLines[T any](dst []T, x *dtype.View[T], k *kernel, areColumns bool) error {
	n := x.Len() / max(1, len(dst))
	elements, adjacent := x.Contiguous()
	switch {
	case k.check() != nil:
		return k.check()
	case x.Err() != nil:
		return x.Err()
	case n*len(dst) != x.Len():
		return badArgument("x has %d elements, which is not a multiple of the %d of dst", x.Len(), len(dst))
	case adjacent && sharesMemory(dst, elements), !adjacent && overlaps(dst, x):
		return badArgument("dst overlaps x")
	}
	var p piece
	if areColumns {
		p.setWhole(1, n, len(dst))
	} else {
		p.setWhole(len(dst), n, 1)
	}
	if adjacent && k.accumulator == nil && n > 0 && k.size > 0 {
		k.totalsOfPacked(arrayOf(dst), arrayOf(elements), &p)
		return nil
	}
	return totalPiece(arrayOf(dst), x, k, &p)
}

// totalPiece keeps a worker out of the frame of totalLines.
func totalPiece[T any](dst array, x *dtype.View[T], k *kernel, p *piece) error {
	if err := checkTotal(k, x.Len(), p.results()); err != nil {
		return err
	}
	var w worker
	planTotal(&w.job, k)
	openView(&w.source, x)
	w.run(dst, p)
	return nil
}

func planTotal(j *job, k *kernel) {
	a := aggregator{op: k, kind: unconverted}
	a.plan(j, false)
}

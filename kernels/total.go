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
// The total of nothing is a built-in op's identity, and an error for any other op.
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

// totalOfSlice keeps a view out of Total's frame.
//
//go:noinline
func totalOfSlice[T any](x []T, op Op[T]) (T, error) {
	if k := op.untyped(); k != nil && k.flushing != nil && k.flushing.totals != nil && len(x) > 0 {
		if product, ok := quickProduct(k.flushing, x); ok {
			return product, nil
		}
	}
	return TotalView(dtype.Slice(x), op)
}

// TotalView is [Total] over a view.
func TotalView[T any](x dtype.View[T], op Op[T]) (total T, err error) {
	if err := cmp.Or(op.Err(), x.Err()); err != nil {
		return total, err
	}
	k := op.untyped()
	dst := borrowTile[T](k)
	defer returnTile(k, dst)
	if err := totals(k, dst[:1], &x, rows); err != nil {
		return total, err
	}
	return dst[0], nil
}

// TotalRows reads x as len(dst) rows of equal length, and sets dst[i] to the [Total] of row i.
//
// If len(dst) does not divide x's length, or dst overlaps x, it returns an error and writes nothing.
func TotalRows[T any](dst []T, x dtype.View[T], op Op[T]) error {
	if err := checkMatrix(dst, &x, op); err != nil {
		return err
	}
	return totals(op.untyped(), dst, &x, rows)
}

// TotalColumns reads x as rows of len(dst) elements, and sets dst[i] to the [Total] of column i.
//
// If len(dst) does not divide x's length, or dst overlaps x, it returns an error and writes nothing.
func TotalColumns[T any](dst []T, x dtype.View[T], op Op[T]) error {
	if err := checkMatrix(dst, &x, op); err != nil {
		return err
	}
	return totals(op.untyped(), dst, &x, columns)
}

func checkMatrix[T any](dst []T, x *dtype.View[T], op Op[T]) error {
	switch {
	case op.Err() != nil:
		return op.Err()
	case x.Err() != nil:
		return x.Err()
	case x.Len() > 0 && (len(dst) == 0 || x.Len()%len(dst) != 0):
		return badArgument("x has %d elements, which is not a multiple of the %d of dst", x.Len(), len(dst))
	case overlaps(dst, x):
		return badArgument("dst overlaps x")
	}
	return nil
}

// overlaps spares a short packed matrix the copying of two views, which would be a tenth of its time.
func overlaps[T any](dst []T, x *dtype.View[T]) bool {
	if elements, packed := x.Contiguous(); packed {
		return intersect(dst, elements)
	}
	return sizeOf[T]() > 0 && dtype.Overlap(dtype.Slice(dst), *x) != dtype.Disjoint
}

// totals takes checked arguments.
func totals[T any](k *kernel, dst []T, x *dtype.View[T], of axis) error {
	switch {
	case len(dst) == 0:
		return nil
	case x.Len() == 0:
		return fillWithIdentity(k, dst)
	case k.size == 0:
		return nil
	case k.wide == nil:
		m := matrix[T]{results: len(dst), axis: of}
		m.open(cmp.Or(k.flushing, k), x)
		m.totals(dst, 0)
		return m.err
	}
	m := matrix[float32]{results: len(dst), axis: of}
	m.kernel, m.view, m.widen = k.wide, as[dtype.View[float32]](*x), &widenings[k.kind]
	wide := borrowTile[float32](k.wide)
	defer returnTile(k.wide, wide)
	for at := 0; at < len(dst); at += len(wide) {
		n := min(len(wide), len(dst)-at)
		m.totals(wide[:n], at)
		m.check(convert(&narrowings[k.kind], dtype.Slice(dst[at:at+n]), dtype.Slice(wide[:n])))
	}
	return m.err
}

package kernels

import (
	"math/bits"

	"golang.org/x/exp/constraints"

	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/kernels/asm"
)

// AggregateByKey sets dst[keys[i]] to dst[keys[i]] op lift(x[i]), for i in order. It adds to what dst
// holds, so batches accumulate: fill a new one with a's Identity. Halves are rounded at each step.
//
// If keys and x differ in length, a key is no index of dst (even that of a skipped element), or
// dst overlaps the input, it returns an error and writes nothing.
func AggregateByKey[T, A any, K constraints.Integer](dst []A, keys []K, x dtype.View[T], a Aggregator[T, A], opts ...Option) error {
	switch {
	case a.check() != nil:
		return a.check()
	case x.Err() != nil:
		return x.Err()
	case len(keys) != x.Len():
		return badArgument("keys has %d elements and x %d; the lengths must be equal", len(keys), x.Len())
	case sharesMemory(dst, keys):
		return overlapsInput(len(dst), "keys")
	case overlaps(dst, &x):
		return overlapsInput(len(dst), "x")
	}
	if err := checkKeys(keys, len(dst)); err != nil {
		return err
	}
	elements, adjacent := x.Contiguous()
	if adjacent && len(opts) == 0 && sizeOf[K]() == 8 && a.scatterShort(arrayOf(dst), arrayOf(keys), arrayOf(elements), len(keys)) {
		return nil
	}
	return aggregateByKey(dst, keys, &x, &a.aggregator, opts)
}

// scatterShort is AggregateByKey without options, for keys of 64 bits that have been checked. It reports whether it has done that.
func (a *aggregator) scatterShort(dst, keys, x array, n int) (done bool) {
	switch {
	case a.isPlain(): // of any length, since it needs no room
		a.op.scatter(dst.first, keys.first, x.first, n)
	case n > 0 && n <= longestShort && a.custom != nil && a.custom.generated && a.op.assembly && !raceEnabled:
		var s short
		s.array, s.n = x, n
		a.liftShort(&s, func(lifted array) { a.op.scatter(dst.first, keys.first, lifted.first, n) })
	default:
		return false
	}
	return true
}

// aggregateByKey keeps a worker out of AggregateByKey's frame.
func aggregateByKey[T, A any, K constraints.Integer](dst []A, keys []K, x *dtype.View[T], a *aggregator, opts []Option) error {
	var w worker
	a.plan(&w.job, true)
	if err := applyOptions[T](&w.job, x.Len(), opts); err != nil {
		return err
	}
	if sharesMemory(dst, w.bitmap) {
		return overlapsInput(len(dst), "the bitmap")
	}
	openView(&w.source, x)
	w.byKey(arrayOf(dst), arrayOf(keys), conversions[kindOf[K]()][asm.Int64], len(keys))
	return nil
}

// checkKeys takes one pass for the greatest as an unsigned number, which a negative key exceeds.
func checkKeys[K constraints.Integer](keys []K, groups int) error {
	kind := asm.Uint8 + asm.Kind(bits.TrailingZeros(uint(sizeOf[K]())))
	outside := func(key K) bool { return key < 0 || uint64(key) >= uint64(groups) }
	greatest, err := Total(keys, opOf[K](&maxima.get()[kind]))
	if err != nil || len(keys) == 0 || !outside(greatest) {
		return err
	}
	i := 0
	for !outside(keys[i]) {
		i++
	}
	return badArgument("keys[%d] is %d, but dst has %d elements", i, keys[i], groups)
}

// byKey lifts a block with vector code, and adds it to dst an element at a time. widen makes int64s of the keys, unless they are.
func (w *worker) byKey(dst, keys array, widen mapping, n int) {
	for first := 0; first < n && w.op.size > 0; first += asm.LongestBlock {
		var p piece
		p.setStretch(first, min(asm.LongestBlock, n-first))
		indices := keys.from(first)
		if widen.kernel != nil {
			wide := w.buffer(forScaling, int64s, p.n)
			widen.apply(wide, indices, array{}, p.n)
			indices = wide
		}
		w.op.scatter(dst.first, indices.first, w.liftedAlone(&p).first, p.n)
	}
	w.release()
}

// liftedAlone returns the result that each element of a stretch would have by itself.
func (w *worker) liftedAlone(p *piece) array {
	if w.method == nil {
		return w.lifted(p)
	}
	return w.method.alone(forBuiltinCode(w), forBuiltinCode(p))
}

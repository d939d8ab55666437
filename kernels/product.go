package kernels

import (
	"slices"

	"github.com/allfold/allfold/kernels/asm"
)

// A total's grouping multiplies factors that are far apart, so a partial product may leave the
// range though the whole does not. A product of floats is therefore defined as if exponents had no
// bounds. It first runs with the FlushingProd kernels, whose result shows whether any step left the
// range. If none did, that is the defined result. Otherwise it is redone with scaled numbers.

// inRange reports whether a real total of FlushingProd is plainly the product.
func inRange[F float32 | float64](x F) bool { return x != 0 && isFinite(float64(x)) }

// quickProduct is Total for a flushing kernel with Totals, which is one of real numbers.
func quickProduct[T any](k *kernel, x []T) (product T, ok bool) {
	product, _ = Total(x, opOf[T](k)) // a kernel with assembly has no error
	if sizeOf[T]() == 4 {
		return product, inRange(as[float32](product))
	}
	return product, inRange(as[float64](product))
}

// mendProducts redoes those of a piece's results that left the range.
func (w *worker) mendProducts(results array, p piece) {
	switch w.accumulator.kind {
	case asm.Float32:
		mendReal(w, sliceOf[float32](results, p.results()), p, float32Scaling)
	case asm.Float64:
		mendReal(w, sliceOf[float64](results, p.results()), p, float64Scaling)
	case asm.Complex64:
		mendComplex(w, sliceOf[[2]float32](results, p.results()), p, complex64Scaling)
	case asm.Complex128:
		mendComplex(w, sliceOf[[2]float64](results, p.results()), p, complex128Scaling)
	}
}

func mendReal[F float32 | float64](w *worker, dst []F, p piece, s *scaling[F, scaledReal[F]]) {
	for i, product := range dst {
		if inRange(product) {
			continue
		}
		// A flush keeps the sign, and only finite factors give a zero. So one of them that is zero settles it.
		if product != 0 || !hasZero[F](w, p.line(i)) {
			dst[i] = s.product(w, p.line(i))
		}
	}
}

func hasZero[F float32 | float64](w *worker, line piece) bool {
	for rest := line.n; rest > 0; rest -= line.n {
		line.n = min(rest, asm.LongestBlock)
		if slices.Contains(sliceOf[F](w.lifted(&line), line.n), 0) {
			return true
		}
		line.first += line.n * line.rowStep
	}
	return false
}

func mendComplex[F float32 | float64](w *worker, dst [][2]F, p piece, s *scaling[[2]F, scaledComplex]) {
	for i, product := range dst {
		if !isFinite(float64(product[0])) || !isFinite(float64(product[1])) {
			dst[i] = s.product(w, p.line(i))
		}
	}
}

// A scaling multiplies numbers T in a form S that keeps the exponent apart.
type scaling[T, S any] struct {
	lift  mapping
	lower func(S) T
	op    Op[S]
}

func newScaling[T, S any](lift func(T) S, lower func(S) T, multiply func(left, right S) S) *scaling[T, S] {
	return &scaling[T, S]{lower: lower, op: NewOp(Commutative, multiply), lift: mappingFor(func(dst []S, x []T, _ *S) {
		for i := range dst {
			dst[i] = lift(x[i])
		}
	})}
}

var (
	float32Scaling    = newScaling(liftReal[float32], lowerReal[float32], multiplyReal[float32])
	float64Scaling    = newScaling(liftReal[float64], lowerReal[float64], multiplyReal[float64])
	complex64Scaling  = newScaling(liftComplex[float32], lowerComplex[float32], multiplyComplex[float32])
	complex128Scaling = newScaling(liftComplex[float64], lowerComplex[float64], multiplyComplex[float64])
)

// product is the total of a line's scaled numbers.
func (s *scaling[T, S]) product(w *worker, line piece) T {
	var product S
	flushing := w.accumulator
	w.accumulator, w.scale = s.op.untyped(), s.lift
	w.totals(stackArray(&product), line)
	w.accumulator, w.scale = flushing, mapping{}
	return s.lower(product)
}

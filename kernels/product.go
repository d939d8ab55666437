package kernels

import (
	"slices"
	"sync"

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

// mendProducts redoes those of the results, from first on, that left the range.
func (m *matrix[T]) mendProducts(dst []T, first int) {
	switch m.kind {
	case asm.Float32:
		mendReal(as[*matrix[float32]](m), reinterpret[float32](dst), first, float32Scaling)
	case asm.Float64:
		mendReal(as[*matrix[float64]](m), reinterpret[float64](dst), first, float64Scaling)
	case asm.Complex64:
		mendComplex(as[*matrix[[2]float32]](m), reinterpret[[2]float32](dst), first, complex64Scaling)
	case asm.Complex128:
		mendComplex(as[*matrix[[2]float64]](m), reinterpret[[2]float64](dst), first, complex128Scaling)
	}
}

func mendReal[F float32 | float64](m *matrix[F], dst []F, first int, s *scaling[F, scaledReal[F]]) {
	for i, product := range dst {
		if inRange(product) {
			continue
		}
		// A flush keeps the sign, and only finite factors give a zero. So one of them that is zero settles it.
		if factors := m.line(first + i); product != 0 || !hasZero(m, factors) {
			dst[i] = s.lower(s.product(m, factors))
		}
	}
}

func hasZero[F float32 | float64](m *matrix[F], l line) (found bool) {
	tile := borrowTile[F](m.kernel)
	for at := 0; at < l.n && !found; at += len(tile) {
		part := l.part(at, len(tile))
		m.loadLine(tile[:part.n], part)
		found = slices.Contains(tile[:part.n], 0)
	}
	returnTile(m.kernel, tile)
	return found
}

func mendComplex[F float32 | float64](m *matrix[[2]F], dst [][2]F, first int, s *scaling[[2]F, scaledComplex]) {
	for i, product := range dst {
		if !isFinite(float64(product[0])) || !isFinite(float64(product[1])) {
			dst[i] = s.lower(s.product(m, m.line(first+i)))
		}
	}
}

// A scaling multiplies numbers T in a form S that keeps the exponent apart.
type scaling[T, S any] struct {
	lift   func(T) S
	lower  func(S) T
	op     Op[S]
	blocks sync.Pool // of *[asm.LongestBlock]S
}

func newScaling[T, S any](lift func(T) S, lower func(S) T, multiply func(left, right S) S) *scaling[T, S] {
	s := &scaling[T, S]{lift: lift, lower: lower, op: NewOp(Commutative, multiply)}
	s.blocks.New = func() any { return new([asm.LongestBlock]S) }
	return s
}

// These are set by init, since they use Total, which uses them.
var (
	float32Scaling    *scaling[float32, scaledReal[float32]]
	float64Scaling    *scaling[float64, scaledReal[float64]]
	complex64Scaling  *scaling[[2]float32, scaledComplex]
	complex128Scaling *scaling[[2]float64, scaledComplex]
)

func init() {
	float32Scaling = newScaling(liftReal[float32], lowerReal[float32], multiplyReal[float32])
	float64Scaling = newScaling(liftReal[float64], lowerReal[float64], multiplyReal[float64])
	complex64Scaling = newScaling(liftComplex[float32], lowerComplex[float32], multiplyComplex[float32])
	complex128Scaling = newScaling(liftComplex[float64], lowerComplex[float64], multiplyComplex[float64])
}

// product is the Total of a line's scaled numbers.
func (s *scaling[T, S]) product(m *matrix[T], l line) S {
	block := s.blocks.Get().(*[asm.LongestBlock]S)
	defer s.blocks.Put(block)
	unit := blockUnit(l.n)
	terms := block[:(l.n-1)/unit+1]
	if unit == 1 {
		s.liftLine(terms, m, l)
	} else {
		for i := range terms {
			terms[i] = s.product(m, l.part(i*unit, unit))
		}
	}
	product, err := Total(terms, s.op)
	m.check(err)
	return product
}

func (s *scaling[T, S]) liftLine(dst []S, m *matrix[T], l line) {
	tile := borrowTile[T](m.kernel)
	for at := 0; at < l.n; at += len(tile) {
		part := l.part(at, len(tile))
		m.loadLine(tile[:part.n], part)
		for i, x := range tile[:part.n] {
			dst[at+i] = s.lift(x)
		}
	}
	returnTile(m.kernel, tile)
}

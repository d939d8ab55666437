package fuzz

import (
	"math"
	"math/cmplx"
	"slices"
	"unsafe"

	"golang.org/x/exp/constraints"

	"github.com/allfold/allfold/internal/testkit"
	"github.com/allfold/allfold/kernels"
)

// A catalog is the aggregators and the ops under test, each with its model.
type catalog struct {
	aggregators []aggregateCheck
	scans       []scanCheck
}

var subjects = newCatalog()

func newCatalog() *catalog {
	c := new(catalog)
	addInteger[int8](c)
	addInteger[int16](c)
	addInteger[int32](c)
	addInteger[int64](c)
	addUnsigned[uint8](c)
	addUnsigned[uint16](c)
	addUnsigned[uint32](c)
	addUnsigned[uint64](c)
	addFloat[float32](c)
	addFloat[float64](c)
	addHalf(c, kernels.NewFloat16)
	addHalf(c, kernels.NewBFloat16)
	addLocs(c, integers[int8]())
	addLocs(c, floats[float64]())
	addLocs(c, halves(kernels.NewFloat16))
	addComplex[complex64](c)
	addComplex[complex128](c)
	addBools(c)
	addMerges(c)
	addUsers(c)
	addUnusualSizes(c)
	return c
}

func addAggregator[T, A any](c *catalog, name string, a kernels.Aggregator[T, A], of population[T], lift func(T) A, m monoid[A]) {
	c.aggregators = append(c.aggregators, aggregateCheckOf(name, a, of, lift, m))
}

// addLift adds a user's aggregator.
func addLift[T, A any](c *catalog, of population[T], lift func(T) A, op kernels.Op[A], m monoid[A]) {
	addAggregator(c, "a lift to "+op.Name(), kernels.NewAggregator(lift, op), of, lift, m)
}

// addOp adds Using and the scans. A nil scan is the serial loop.
func addOp[T any](c *catalog, op kernels.Op[T], of population[T], m monoid[T], scan func([]T)) {
	if scan == nil {
		scan = serialScan(m.combine)
	}
	addAggregator(c, "Using "+op.Name(), kernels.Using(op), of, func(x T) T { return x }, m)
	c.scans = append(c.scans, scanCheckOf(op, of, m.identity, scan))
}

func commutative[A any](identity A, combine func(l, r A) A) monoid[A] {
	return monoidOf(kernels.Commutative, identity, combine)
}

func sumOf[A constraints.Integer | constraints.Float | constraints.Complex]() monoid[A] {
	return commutative(0, func(l, r A) A { return l + r })
}

// productOf takes its totals from Total, whose rule for the range package kernels tests.
func productOf[A kernels.Number](one A, multiply func(l, r A) A) monoid[A] {
	return monoid[A]{identity: one, combine: multiply, total: func(x []A) A {
		total, err := kernels.Total(x, kernels.Prod[A]())
		if err != nil {
			panic(err)
		}
		return total
	}}
}

// A realType is what the models need to know of one.
type realType[T any] struct {
	population[T]
	of       func(float64) T
	float32  func(T) float32
	float64  func(T) float64
	min, max monoid[T]
}

func nativeType[T constraints.Integer | constraints.Float](of population[T], least, greatest T) realType[T] {
	of.isNaN = func(x T) bool { return math.IsNaN(float64(x)) }
	return realType[T]{
		population: of,
		of:         func(x float64) T { return T(x) },
		float32:    func(x T) float32 { return float32(x) },
		float64:    func(x T) float64 { return float64(x) },
		min:        commutative(greatest, func(l, r T) T { return min(l, r) }),
		max:        commutative(least, func(l, r T) T { return max(l, r) }),
	}
}

func integers[T constraints.Integer]() realType[T] {
	least := min(0, T(1)<<(8*unsafe.Sizeof(T(0))-1))
	special := func(s *sampler) T { return []T{least, ^least, 0, 1, ^T(0)}[s.IntN(5)] }
	return nativeType(population[T]{garbage: special, draw: func(s *sampler) T {
		if s.chance(s.specialOneIn) {
			return special(s)
		}
		return T(s.Uint64())>>s.IntN(s.spread+1) | T(min(s.spread, 1)^1) // odd ones keep a product from 0
	}}, least, ^least)
}

// drawFloat draws numbers whose logarithms cancel, so that a product may stay in range.
func drawFloat(s *sampler) float64 {
	switch {
	case s.chance(s.nanOneIn):
		return math.NaN()
	case s.chance(s.specialOneIn):
		if s.chance(10) {
			return []float64{math.Inf(1), math.Inf(-1), math.MaxFloat32, 1e308, 1e-42, 1e-7, 5e-324}[s.IntN(7)]
		}
		return math.Copysign(0, float64(s.spread*s.IntN(2)-1)) // only -0 if there is no spread
	}
	return math.Ldexp(1+(s.Float64()-0.5)/16, s.IntN(2*s.spread+1)-s.spread) * float64(1-2*s.IntN(2))
}

func garbageFloat(s *sampler) float64 {
	return []float64{math.NaN(), math.Inf(1), math.Inf(-1), 0, 30000}[s.IntN(5)]
}

func floats[F float32 | float64]() realType[F] {
	return nativeType(population[F]{
		draw:    func(s *sampler) F { return F(drawFloat(s)) },
		garbage: func(s *sampler) F { return F(garbageFloat(s)) },
	}, F(math.Inf(-1)), F(math.Inf(1)))
}

type half interface {
	kernels.Half
	Float32() float32
}

// inFloat32 returns the model of a built-in op on halves.
func inFloat32[H half](round func(float32) H, m monoid[float32]) monoid[H] {
	return monoid[H]{
		identity: round(m.identity),
		combine:  func(l, r H) H { return round(m.combine(l.Float32(), r.Float32())) },
		total:    func(x []H) H { return round(m.total(widened(x))) },
	}
}

func widened[H half](x []H) []float32 {
	return testkit.Numbered(len(x), func(i int) float32 { return x[i].Float32() })
}

func halves[H half](round func(float32) H) realType[H] {
	wide := floats[float32]()
	return realType[H]{
		population: population[H]{
			draw:    func(s *sampler) H { return round(wide.draw(s)) },
			garbage: func(s *sampler) H { return round(wide.garbage(s)) },
			isNaN:   func(x H) bool { return wide.isNaN(x.Float32()) },
		},
		of:      func(x float64) H { return round(float32(x)) },
		float32: func(x H) float32 { return x.Float32() },
		float64: func(x H) float64 { return float64(x.Float32()) },
		min:     inFloat32(round, wide.min),
		max:     inFloat32(round, wide.max),
	}
}

func rangesOf[T any](r realType[T]) monoid[kernels.Range[T]] {
	return commutative(kernels.Range[T]{Min: r.min.identity, Max: r.max.identity}, func(a, b kernels.Range[T]) kernels.Range[T] {
		return kernels.Range[T]{Min: r.min.combine(a.Min, b.Min), Max: r.max.combine(a.Max, b.Max)}
	})
}

func addReal[T kernels.Real](c *catalog, r realType[T]) {
	addAggregator(c, "Count", kernels.Count[T](), r.population, func(T) int64 { return 1 }, sumOf[int64]())
	addAggregator(c, "SumAs", kernels.SumAs[float32, T](), r.population, r.float32, sumOf[float32]())
	addAggregator(c, "SumAs", kernels.SumAs[float64, T](), r.population, r.float64, sumOf[float64]())
	addAggregator(c, "MinMax", kernels.MinMax[T](), r.population, func(x T) kernels.Range[T] { return kernels.Range[T]{Min: x, Max: x} }, rangesOf(r))
	addAggregator(c, "MeanVar", kernels.MeanVar[T](), r.population, func(x T) kernels.Moments { return momentsOfOne(r.float64(x)) }, twoPassMoments)
	addOp(c, kernels.Min[T](), r.population, r.min, nil)
	addOp(c, kernels.Max[T](), r.population, r.max, nil)
}

func addInteger[T constraints.Integer](c *catalog) {
	r := integers[T]()
	addReal(c, r)
	addAggregator(c, "SumAs", kernels.SumAs[int64, T](), r.population, func(x T) int64 { return int64(x) }, sumOf[int64]())
	addOp(c, kernels.Sum[T](), r.population, sumOf[T](), nil)
	addOp(c, kernels.Prod[T](), r.population, commutative(1, func(l, r T) T { return l * r }), nil)
	addOp(c, kernels.And[T](), r.population, commutative(^T(0), func(l, r T) T { return l & r }), nil)
	addOp(c, kernels.Or[T](), r.population, commutative(0, func(l, r T) T { return l | r }), nil)
	addOp(c, kernels.Xor[T](), r.population, commutative(0, func(l, r T) T { return l ^ r }), nil)
}

func addUnsigned[T constraints.Unsigned](c *catalog) {
	addInteger[T](c)
	addAggregator(c, "SumAs", kernels.SumAs[uint64, T](), integers[T]().population, func(x T) uint64 { return uint64(x) }, sumOf[uint64]())
}

func multiply[F float32 | float64](l, r F) F { return F(l * r) }

func addFloat[F float32 | float64](c *catalog) {
	r := floats[F]()
	addReal(c, r)
	addOp(c, kernels.Sum[F](), r.population, sumOf[F](), documentedSums[F])
	addOp(c, kernels.Prod[F](), r.population, productOf(1, multiply[F]), nil)

	minusZero := sumOf[F]()
	minusZero.identity = F(math.Copysign(0, -1))
	addOp(c, kernels.Sum[F]().WithIdentity(minusZero.identity), r.population, minusZero, documentedSums[F])
	addOp(c, kernels.NewOp(kernels.Commutative, minusZero.combine).WithIdentity(minusZero.identity), r.population, minusZero, nil)
	addLift(c, r.population, func(x F) F { return 1 / x }, kernels.Prod[F](), productOf(1, multiply[F]))
}

func addHalf[H half](c *catalog, round func(float32) H) {
	r := halves(round)
	inWide := func(scan func([]float32)) func([]H) {
		return func(x []H) {
			wide := widened(x)
			scan(wide)
			for i := range x {
				x[i] = round(wide[i])
			}
		}
	}
	sum, minusZero := inFloat32(round, sumOf[float32]()), inFloat32(round, sumOf[float32]())
	minusZero.identity = r.of(math.Copysign(0, -1))
	addReal(c, r)
	addOp(c, kernels.Sum[H](), r.population, sum, inWide(documentedSums))
	addOp(c, kernels.Sum[H]().WithIdentity(minusZero.identity), r.population, minusZero, inWide(documentedSums))
	addOp(c, kernels.Prod[H](), r.population, inFloat32(round, productOf(1, multiply[float32])), inWide(serialScan(multiply[float32])))
	addOp(c, kernels.NewOp(kernels.Commutative, sum.combine).WithIdentity(sum.identity), r.population, commutative(sum.identity, sum.combine), nil)
	addLift(c, r.population, func(x H) H { return round(x.Float32() / 3) }, kernels.Sum[H](), sum)
}

func addLocs[T kernels.Real](c *catalog, r realType[T]) {
	of := population[kernels.Loc[T]]{
		draw:    func(s *sampler) kernels.Loc[T] { return kernels.Loc[T]{Value: r.draw(s), Index: s.IntN(1000) - 5} },
		garbage: func(s *sampler) kernels.Loc[T] { return kernels.Loc[T]{Value: r.garbage(s), Index: -9} },
	}
	located := func(m monoid[T]) monoid[kernels.Loc[T]] {
		return commutative(kernels.Loc[T]{Value: m.identity, Index: math.MaxInt}, func(a, b kernels.Loc[T]) kernels.Loc[T] {
			best := r.float64(m.combine(a.Value, b.Value))
			isBest := func(x T) bool { return math.Float64bits(r.float64(x)) == math.Float64bits(best) || r.isNaN(x) }
			if !isBest(a.Value) || isBest(b.Value) && b.Index < a.Index {
				return b
			}
			return a
		})
	}
	addOp(c, kernels.MaxLoc[T](), of, located(r.max), nil)
	addOp(c, kernels.MinLoc[T](), of, located(r.min), nil)
}

func addComplex[C complex64 | complex128](c *catalog) {
	of := population[C]{
		draw: func(s *sampler) C {
			z := cmplx.Rect(drawFloat(s), s.Float64())
			if s.chance(s.nanOneIn) {
				z = []complex128{complex(1, math.NaN()), complex(math.NaN(), math.Inf(1))}[s.IntN(2)]
			}
			return C(z)
		},
		garbage: func(s *sampler) C { return C(complex(garbageFloat(s), garbageFloat(s))) },
		isNaN:   func(z C) bool { return math.IsNaN(real(complex128(z))) || math.IsNaN(imag(complex128(z))) },
	}
	addAggregator(c, "Count", kernels.Count[C](), of, func(C) int64 { return 1 }, sumOf[int64]())
	addOp(c, kernels.Sum[C](), of, sumOf[C](), nil)
	addOp(c, kernels.Prod[C](), of, productOf(1, func(l, r C) C {
		a, b := complex128(l), complex128(r)
		return C(complex(multiply(real(a), real(b))-multiply(imag(a), imag(b)), multiply(real(a), imag(b))+multiply(imag(a), real(b))))
	}), nil)
}

func addBools(c *catalog) {
	mostly := func(usual bool) population[bool] {
		return population[bool]{
			draw:    func(s *sampler) bool { return usual != s.chance(s.specialOneIn) },
			garbage: func(*sampler) bool { return !usual },
			isNaN:   func(bool) bool { return false },
		}
	}
	addOp(c, kernels.And[bool](), mostly(true), commutative(true, func(l, r bool) bool { return l && r }), nil)
	addOp(c, kernels.Or[bool](), mostly(false), commutative(false, func(l, r bool) bool { return l || r }), nil)
	addOp(c, kernels.Xor[bool](), mostly(false), commutative(false, func(l, r bool) bool { return l != r }), nil)
}

// addMerges adds the ops of aggregators, on their results.
func addMerges(c *catalog) {
	addRanges(c, integers[int8]())
	addRanges(c, floats[float64]())
	addRanges(c, halves(kernels.NewFloat16))
	draw := func(s *sampler) kernels.Moments {
		return mergeMoments(kernels.Moments{}, kernels.Moments{N: s.Int64N(4) << s.IntN(40), Mean: drawFloat(s), M2: s.Float64()})
	}
	addOp(c, kernels.MeanVar[int8]().Op(), population[kernels.Moments]{draw: draw, garbage: draw}, commutative(kernels.Moments{}, mergeMoments), nil)
}

func addRanges[T kernels.Real](c *catalog, r realType[T]) {
	draw := func(s *sampler) kernels.Range[T] { return kernels.Range[T]{Min: r.draw(s), Max: r.draw(s)} }
	addOp(c, kernels.MinMax[T]().Op(), population[kernels.Range[T]]{draw: draw, garbage: draw}, rangesOf(r), nil)
}

func drawAffine(s *sampler) testkit.Affine { return testkit.Affine{A: s.Uint32() | 1, B: s.Uint32()} }

var composition = monoidOf(kernels.Noncommutative, testkit.Affine{A: 1}, testkit.Compose)

func addUsers(c *catalog) {
	affines := population[testkit.Affine]{draw: drawAffine, garbage: drawAffine}
	compose := kernels.NewOp(kernels.Noncommutative, testkit.Compose).WithIdentity(composition.identity)
	addOp(c, compose, affines, composition, nil)
	addOp(c, kernels.NewSliceOp(kernels.Noncommutative, composeSlices).WithIdentity(composition.identity).Named("slices"), affines, composition, nil)
	addLift(c, floats[float64]().population, func(x float64) testkit.Affine {
		return testkit.Affine{A: uint32(math.Float64bits(x)>>32) | 1, B: 7}
	}, compose, composition)

	// A skipped pointer is nil, so that lifting or combining it panics.
	pointers := population[*testkit.Affine]{
		draw:     func(s *sampler) *testkit.Affine { return new(drawAffine(s)) },
		garbage:  func(*sampler) *testkit.Affine { return nil },
		pointers: true,
	}
	boxed := monoidOf(kernels.Noncommutative, &composition.identity, func(l, r *testkit.Affine) *testkit.Affine { return new(testkit.Compose(*l, *r)) })
	boxed.pointers = true
	composeBoxed := kernels.NewOp(kernels.Noncommutative, boxed.combine).WithIdentity(boxed.identity)
	addOp(c, composeBoxed, pointers, boxed, nil)
	addLift(c, pointers, func(x *testkit.Affine) *testkit.Affine { return &testkit.Affine{A: x.A, B: ^x.B} }, composeBoxed, boxed)
	addLift(c, pointers, func(x *testkit.Affine) int64 { return int64(x.B) }, kernels.Sum[int64](), sumOf[int64]())
	addAggregator(c, "Count", kernels.Count[*testkit.Affine](), pointers, func(*testkit.Affine) int64 { return 1 }, sumOf[int64]())
}

func addUnusualSizes(c *catalog) {
	type large [520]testkit.Affine // more than a tile
	draw := func(s *sampler) (x large) {
		x[0], x[len(x)-1] = drawAffine(s), drawAffine(s)
		return x
	}
	ends := monoidOf(kernels.Noncommutative, large{0: {A: 1}, len(large{}) - 1: {A: 1}}, func(l, r large) (x large) {
		x[0], x[len(x)-1] = testkit.Compose(l[0], r[0]), testkit.Compose(l[len(x)-1], r[len(x)-1])
		return x
	})
	addOp(c, kernels.NewOp(kernels.Noncommutative, ends.combine).WithIdentity(ends.identity), population[large]{draw: draw, garbage: draw, longest: 1030}, ends, nil)

	none := func(*sampler) struct{} { return struct{}{} }
	empties, nothing := population[struct{}]{draw: none, garbage: none}, commutative(struct{}{}, func(_, _ struct{}) struct{} { return struct{}{} })
	ignore := kernels.NewOp(kernels.Commutative, nothing.combine).WithIdentity(struct{}{})
	addOp(c, ignore, empties, nothing, nil)
	addLift(c, empties, func(struct{}) int64 { return 3 }, kernels.Sum[int64](), sumOf[int64]())
	addLift(c, integers[int64]().population, func(int64) struct{} { return struct{}{} }, ignore, nothing)
}

// The models of MeanVar pin its bits on every instruction set. Package kernels tests its accuracy.

func momentsOfOne(x float64) kernels.Moments {
	return kernels.Moments{N: 1, Mean: x, M2: 0 * math.Abs(x)}
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// mergeMoments is the update of Chan, Golub and LeVeque.
func mergeMoments(l, r kernels.Moments) kernels.Moments {
	switch {
	case r.N == 0:
		return l
	case l.N == 0:
		return r
	}
	weight, delta := float64(r.N)/float64(l.N+r.N), r.Mean-l.Mean
	mean := l.Mean + multiply(delta, weight)
	if !isFinite(delta) {
		mean = multiply(l.Mean, 1-weight) + multiply(r.Mean, weight)
	}
	return kernels.Moments{N: l.N + r.N, Mean: mean, M2: l.M2 + r.M2 + multiply(delta*weight*delta, float64(l.N))}
}

// twoPassMoments takes the corrected two-pass algorithm for a block, and merges blocks as Total does.
var twoPassMoments = monoid[kernels.Moments]{combine: mergeMoments, total: mergedBlocks}

func mergedBlocks(x []kernels.Moments) kernels.Moments {
	var blocks []kernels.Moments
	for block := range slices.Chunk(x, 1024) {
		moments := twoPasses(block)
		overflowed := !isFinite(moments.M2) && !slices.ContainsFunc(block, func(x kernels.Moments) bool { return !isFinite(x.Mean) })
		if overflowed {
			serialScan(mergeMoments)(block)
			moments = block[len(block)-1]
		}
		blocks = append(blocks, moments)
	}
	return documentedTotal(blocks, kernels.Commutative, mergeMoments)
}

func twoPasses(x []kernels.Moments) kernels.Moments {
	sum := func(term func(float64) float64) float64 {
		return sumOf[float64]().total(testkit.Numbered(len(x), func(i int) float64 {
			if x[i].N == 0 {
				return 0
			}
			return term(x[i].Mean)
		}))
	}
	n := sum(func(float64) float64 { return 1 })
	mean := sum(func(x float64) float64 { return x }) / n
	switch {
	case n == 0:
		return kernels.Moments{}
	case !isFinite(mean):
		return kernels.Moments{N: int64(n), Mean: mean, M2: math.NaN()}
	}
	residue := sum(func(x float64) float64 { return x - mean })
	squares := sum(func(x float64) float64 { return multiply(x-mean, x-mean) })
	if !isFinite(squares) {
		return kernels.Moments{N: int64(n), Mean: mean, M2: squares}
	}
	return kernels.Moments{N: int64(n), Mean: mean + residue/n, M2: max(0, squares-multiply(residue, residue/n))}
}

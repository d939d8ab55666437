package kernels

import (
	"math"
	"reflect"

	"github.com/allfold/allfold/kernels/asm"
)

// Wide is the types that [SumAs] adds in.
type Wide interface {
	~int64 | ~uint64 | ~float32 | ~float64
}

// A Range is the least and the greatest of some numbers. Of none, Min is the type's greatest value and Max its least.
type Range[T any] struct{ Min, Max T }

// Moments are the count and the mean of some numbers, and the sum of their squared deviations from that. Of none, all are 0.
type Moments struct {
	N        int64
	Mean, M2 float64
}

// Variance returns M2 / (N - ddof): the population's for a ddof of 0, and a sample's for 1. It is NaN unless N > ddof.
func (m Moments) Variance(ddof int) float64 {
	if m.N <= int64(ddof) {
		return math.NaN()
	}
	return m.M2 / (float64(m.N) - float64(ddof))
}

// An Aggregator lifts each T to an A, and combines those with an op that has an identity.
// It is immutable and safe for concurrent use. The zero Aggregator is an error.
type Aggregator[T, A any] struct {
	_ [0]*T
	_ [0]*A
	aggregator
}

// An aggregator is an Aggregator without its types.
type aggregator struct {
	op     *kernel     // nil if it is the zero value
	method *method     // nil for a total of the lifted elements
	kind   uint8       // the asm.Kind of T, if a built-in kernel converts it
	custom *customLift // or nil
}

// A method is how a built-in aggregator works that is more than a total of lifted elements.
type method struct {
	// domain returns the op for the elements of a leaf, which are of a kind.
	domain func(from asm.Kind, stepwise bool) *kernel
	leaf   func(w *worker, dst array, p *piece)
	// alone returns the result that each element of a stretch would have by itself.
	alone func(w *worker, p *piece) array
	// short reports whether it has set dst. It is never asked to skip NaNs.
	short func(a *aggregator, dst array, s *short) (done bool)
	// counts says that the elements' values matter only if NaNs are skipped.
	counts bool
}

// unconverted is the kind of an aggregator whose elements are those of its op.
const unconverted = uint8(asm.Kinds)

// A customLift is what NewAggregator makes of a function.
type customLift struct {
	element *elementType // of T
	lift    liftFunc
	// generated says that it has assembly, so its types have no pointers, and that it keeps nothing.
	generated bool
	// clearNaNs is that of a mask, if it is generated and its elements can be NaN.
	clearNaNs func(valid []uint64, x array, n int)
}

// A liftFunc lifts n elements. Those whose bit is clear become the identity. valid may be nil.
type liftFunc func(dst, x array, valid validity, n int)

// NewAggregator returns the aggregator that calls lift for each element that is not skipped. lift must be pure.
// op needs an identity: see [Op.WithIdentity].
func NewAggregator[T, A any](lift func(T) A, op Op[A]) Aggregator[T, A] {
	if lift == nil {
		return refusedAggregator[T, A](badArgument("the aggregator's lift function is nil"))
	}
	a := Aggregator[T, A]{aggregator: Using(op).aggregator}
	identity := a.Identity()
	a.custom = &customLift{element: newElementType[T](), lift: func(dst, x array, valid validity, n int) {
		lifted, elements, words := sliceOf[A](dst, n), sliceOf[T](x, n), valid.words()
		for i := range lifted {
			if isValid(words, i) {
				lifted[i] = lift(elements[i])
			} else {
				lifted[i] = identity
			}
		}
	}}
	return a
}

func refusedAggregator[T, A any](err error) Aggregator[T, A] {
	return Aggregator[T, A]{aggregator: aggregator{op: &kernel{err: err}}}
}

func builtinAggregator[T, A any](op *kernel, m *method, kind uint8) Aggregator[T, A] {
	return Aggregator[T, A]{aggregator: aggregator{op: op, method: m, kind: kind}}
}

// Using returns the aggregator that combines the elements as they are. Its results have the bits of [Total].
// op needs an identity: see [Op.WithIdentity].
func Using[T any](op Op[T]) Aggregator[T, T] {
	if op.kernel == nil {
		return refusedAggregator[T, T](errZeroOp)
	}
	return builtinAggregator[T, T](op.untyped(), nil, unconverted)
}

// Count returns the aggregator that counts the elements that are not skipped.
func Count[T any]() Aggregator[T, int64] {
	return builtinAggregator[T, int64](&sums.get()[asm.Int64], &counting, unconverted)
}

// SumAs returns the aggregator that converts each element to A, as Go does, and adds those. A sum of integers wraps
// at 64 bits. An integer A for floats, and uint64 for signed integers, are errors.
func SumAs[A Wide, T Real]() Aggregator[T, A] {
	sum := memberFor[A](&sums)
	from, to := kindOf[T](), sum.kind
	if !isFloat(to) && (isFloat(from) || to == asm.Uint64 && from <= asm.Int64) {
		return refusedAggregator[T, A](lossySum(reflect.TypeFor[A](), reflect.TypeFor[T]()))
	}
	if from == to || !isFloat(to) && sizeOf[T]() == sizeOf[A]() {
		return builtinAggregator[T, A](sum, nil, unconverted)
	}
	return builtinAggregator[T, A](sum, nil, uint8(from))
}

func lossySum(sum, element reflect.Type) error {
	return badArgument("SumAs cannot add %v as %v, which lacks some of its values", element, sum)
}

// MinMax returns the aggregator of the least and the greatest element, by the rules of [Min] and [Max]: a NaN wins.
func MinMax[T Real]() Aggregator[T, Range[T]] {
	op := memberFor[T](&ranges)
	return builtinAggregator[T, Range[T]](op, &bounding, uint8(op.kind))
}

// MeanVar returns the aggregator of the count, the mean and the variance. It works in float64, to which it rounds an
// integer beyond 2^53. It is stable: a mean of 1e9 does not disturb a variance of 1.
//
// With an infinity or a NaN the Mean is what a [Sum] would give, and M2 is NaN.
func MeanVar[T Real]() Aggregator[T, Moments] {
	return builtinAggregator[T, Moments](&moments.get()[asm.Float64], &twoPasses, uint8(kindOf[T]()))
}

// Op returns the op that merges a's results: of batches, or of ranks.
func (a Aggregator[T, A]) Op() Op[A] { return opOf[A](a.op) }

// Identity returns a's result for no elements. It is the zero A if a has an error.
func (a Aggregator[T, A]) Identity() (identity A) {
	if a.check() == nil {
		identity = *firstOf[A](a.op.identity)
	}
	return identity
}

// Err reports why a cannot be used, or nil. Every use of such an aggregator returns the same error.
func (a Aggregator[T, A]) Err() error { return a.check() }

var (
	errZeroAggregator = badArgument("the aggregator is the zero Aggregator; make one with kernels.SumAs, kernels.NewAggregator or their kin")
	errNoIdentity     = badArgument("the op has no identity; give it one with WithIdentity")
)

func (a *aggregator) check() error {
	switch {
	case a.op == nil:
		return errZeroAggregator
	case a.op.err != nil:
		return a.op.err
	case a.op.identity.first == nil:
		return errNoIdentity
	}
	return nil
}

// isPlain reports whether a is usable, and just its op.
func (a *aggregator) isPlain() bool {
	return a.method == nil && a.custom == nil && a.kind == unconverted && a.check() == nil
}

// wideSum returns none unless a is SumAs of short integers in 64 bits, or of float32 in float64.
func (a *aggregator) wideSum() mapping {
	if a.method != nil || a.kind >= unconverted || isFloat(a.op.kind) && asm.Kind(a.kind) != asm.Float32 {
		return mapping{}
	}
	return wideSums[a.kind]
}

// plan tells a job what to make of its elements. If a lone step of the op matters, halves are not widened.
func (a *aggregator) plan(j *job, stepwise bool) {
	j.method, j.op, j.accumulator, j.element = a.method, a.op, a.op, a.op.element
	if a.op.accumulator != nil && !stepwise {
		j.accumulator = a.op.accumulator
	}
	j.domain = j.accumulator
	from := asm.Kind(a.kind)
	if a.kind == unconverted {
		from = a.op.kind
	} else {
		j.element = plainTypes[encodings[from].size]
	}
	if a.method != nil {
		j.domain = a.method.domain(from, stepwise)
	}
	to := j.domain.kind
	if to == asm.Uint64 { // zeros extend an unsigned integer either way
		to = asm.Int64
	}
	if a.kind != unconverted || j.domain != a.op {
		j.convert = conversions[from][to]
	}
	j.wideSum = a.wideSum()
	if a.custom != nil {
		j.element, j.lift = a.custom.element, a.custom.lift
	}
}

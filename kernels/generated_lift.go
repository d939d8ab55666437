package kernels

import (
	"reflect"

	"github.com/allfold/allfold/internal/isa"
)

// A LiftImpl is the kernels that opgen has made of a function from T to A. Use keyed fields: more may come.
type LiftImpl[T, A any] struct {
	_ struct{}
	// Portable sets dst[i] to the function of src[i]. It gets the elements that are skipped too.
	Portable func(dst []A, src []T)
	// Assembly is the kernel for each instruction set of this architecture. With any, neither type may have pointers.
	Assembly []LiftAssembly[T, A]
}

// LiftAssembly is a [LiftImpl]'s kernel for one instruction set. Use keyed fields: more may come.
type LiftAssembly[T, A any] struct {
	_ struct{}
	// ISA and FMA are as in [Assembly].
	ISA string
	FMA bool
	// Lift is Portable for n elements, a multiple of Step. That is a power of two.
	Lift func(dst *A, src *T, n int)
	Step int
}

// NewGeneratedAggregator is [NewAggregator] for the best of impl's assembly that this CPU
// can run, and else its portable loop. It is what opgen's output calls.
func NewGeneratedAggregator[T, A any](impl LiftImpl[T, A], op Op[A]) Aggregator[T, A] {
	if impl.Portable == nil {
		return NewAggregator[T](nil, op)
	}
	byISA := map[string]LiftAssembly[T, A]{}
	for _, a := range impl.Assembly {
		if a.Lift != nil && a.Step > 0 && (!a.FMA || isa.HasFMA) {
			byISA[a.ISA] = a
		}
	}
	l := &generatedLift[T, A]{portable: impl.Portable, result: newElementType[A]()}
	element := newElementType[T]()
	best, hasAssembly := isa.Best(byISA)
	if hasAssembly {
		l.assembly, l.result, element = best, l.result.asPlain(), element.asPlain()
	}
	a := Aggregator[T, A]{aggregator: Using(op).aggregator}
	l.identity = a.Identity()
	a.custom = &customLift{element: element, lift: l.lift, generated: hasAssembly}
	if kind, isNumber := kindOfType(reflect.TypeFor[T]()); isNumber && hasAssembly {
		a.custom.clearNaNs = nanClearers[kind]
	}
	return a
}

// A generatedLift cannot panic on garbage. So it lifts all the elements, and then replaces those that are skipped.
type generatedLift[T, A any] struct {
	portable func(dst []A, src []T)
	assembly LiftAssembly[T, A] // or the zero value
	result   *elementType
	identity A
}

func (l *generatedLift[T, A]) lift(dst, x array, valid validity, n int) {
	lifted, elements, step := sliceOf[A](dst, n), sliceOf[T](x, n), l.assembly.Step
	if step == 0 || n < step {
		l.portable(lifted, elements)
	} else {
		reportAccess(dst.first, n*dst.size, x.first, x.first, n*x.size)
		l.assembly.Lift(&lifted[0], &elements[0], n&^(step-1))
		if n&(step-1) != 0 { // the last step overlaps the one before
			l.assembly.Lift(&lifted[n-step], &elements[n-step], step)
		}
	}
	if valid != nil {
		fillNulls(l.result, dst, dst, valid, n, arrayAt(&l.identity))
	}
}

package kernels

import (
	"fmt"
	"sync"

	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/kernels/asm"
)

// ErrArgument is wrapped by every error of this package. It is [dtype.ErrArgument].
var ErrArgument = dtype.ErrArgument

func badArgument(format string, args ...any) error {
	return fmt.Errorf("%w: "+format, append([]any{ErrArgument}, args...)...)
}

var errZeroOp = badArgument("op is the zero Op; make one with kernels.Sum, kernels.NewOp or their kin")

// An Order says whether an op's operands may change places.
type Order int

const (
	// Noncommutative ops always see their operands in the order given.
	Noncommutative Order = iota
	// Commutative ops allow more algorithms.
	Commutative
)

// String returns "noncommutative" or "commutative".
func (o Order) String() string {
	switch o {
	case Noncommutative:
		return "noncommutative"
	case Commutative:
		return "commutative"
	}
	return fmt.Sprintf("Order(%d)", int(o))
}

// An Op combines two elements into one. It must be associative and pure.
// An Op is immutable and safe for concurrent use. The zero Op is an error.
type Op[T any] struct {
	kernel *kernelOf[T]
}

// kernelOf keeps ops of different element types from being converted into each other.
type kernelOf[T any] kernel

// A kernel is an op without its element type, so that named types share it.
type kernel struct {
	name  string
	order Order
	err   error

	size       int // of an element, in bytes
	contiguous asm.Contiguous
	strided    asm.Strided // may be nil
	totals     asm.Totals  // may be nil
	columns    asm.Columns // may be nil
	assembly   bool        // the race detector cannot see what the kernels touch
	tiles      *sync.Pool  // scratch space for tileLen elements

	element *elementType
	scan    mapping // none for halves, which scan in their accumulator
	serial  mapping // totals adjacent elements, for an op from NewOp
	scatter scatter
	// identity is the total of nothing. Its first is nil if the op has none.
	identity array

	// Of a built-in op:
	kind        asm.Kind
	isSum       bool
	anyOrder    bool    // it is on integers, so no order or grouping changes a bit
	accumulator *kernel // what totals it, unless it does so itself: in float32 for halves, and flushing for a Prod of floats
	mend        mender  // if it marks a product that has left the range
}

func opOf[T any](k *kernel) Op[T] { return Op[T]{(*kernelOf[T])(k)} }

func (op Op[T]) untyped() *kernel { return (*kernel)(op.kernel) }

// NewOp returns the op that calls fn for each pair of elements.
// In a collective any rank may combine any of them, so fn should do the same on every rank.
func NewOp[T any](order Order, fn func(left, right T) T) Op[T] {
	if fn == nil {
		return NewSliceOp[T](order, nil)
	}
	op := NewSliceOp(order, func(dst, left, right []T) { applyEach(dst, left, right, fn) })
	op.kernel.strided, op.kernel.scan = stridedLoop(fn), serialScan(fn)
	op.kernel.serial = serialTotal(order, fn)
	op.kernel.scatter = scatterFor(func(dst, x *T) { *dst = fn(*dst, *x) })
	return op
}

// NewSliceOp returns the op that calls fn for stretches of elements. The three
// slices have one length, and dst may be left or right. fn must not keep them.
func NewSliceOp[T any](order Order, fn func(dst, left, right []T)) Op[T] {
	k := &kernel{order: order, size: sizeOf[T](), contiguous: asm.Untyped(fn), tiles: newTiles[T](), element: newElementType[T]()}
	serveSerially(k, fn)
	switch {
	case fn == nil:
		k.err = badArgument("the op's function is nil")
	case order != Commutative && order != Noncommutative:
		k.err = badArgument("order is %d; want kernels.Commutative or kernels.Noncommutative", order)
	}
	return opOf[T](k)
}

// serveSerially gives k the kernels that take one element at a time.
func serveSerially[T any](k *kernel, fn func(dst, left, right []T)) {
	k.scan = serialSliceScan(fn, k)
	k.scatter = scatterFor(func(dst, x *T) { fn(alone(dst), alone(dst), alone(x)) })
}

// Err reports why op cannot be used, or nil. Every use of such an op returns the same error.
func (op Op[T]) Err() error { return op.untyped().check() }

func (k *kernel) check() error {
	if k == nil {
		return errZeroOp
	}
	return k.err
}

// Order reports whether op is commutative.
func (op Op[T]) Order() Order {
	if op.kernel == nil {
		return Noncommutative
	}
	return op.kernel.order
}

// Name returns op's name, such as "Sum". Ops from [NewOp] and [NewSliceOp] have none.
func (op Op[T]) Name() string {
	if op.kernel == nil {
		return ""
	}
	return op.kernel.name
}

// Named returns op under another name. Collectives compare names to catch ranks
// that use different ops, and show them in errors.
func (op Op[T]) Named(name string) Op[T] {
	if op.kernel == nil {
		return op
	}
	renamed := *op.kernel
	renamed.name = name
	return Op[T]{&renamed}
}

// WithIdentity returns op with x as its total of nothing. x op y and y op x must be y, for any y.
// Aggregators and [Exscan] need one. Built-in ops have theirs.
func (op Op[T]) WithIdentity(x T) Op[T] {
	if op.kernel == nil {
		return op
	}
	return opOf[T](op.untyped().withIdentity(arrayAt(&x)))
}

func (k kernel) withIdentity(x array) *kernel {
	k.identity = x
	if k.accumulator == nil {
		return &k
	}
	if isHalf(k.kind) {
		x = arrayAt(new(float32))
		conversions[k.kind][asm.Float32].apply(x, k.identity, array{}, 1)
	}
	k.accumulator = k.accumulator.withIdentity(x)
	return &k
}

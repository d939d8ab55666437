package kernels

import (
	"reflect"
	"strconv"

	"golang.org/x/exp/constraints"

	"github.com/allfold/allfold/kernels/asm"
)

// Real is the element types that have an order.
type Real interface {
	constraints.Integer | constraints.Float | Half
}

// Number is the element types that add and multiply.
type Number interface {
	Real | constraints.Complex
}

// Bits is the element types of the bitwise and logical ops.
type Bits interface {
	constraints.Integer | ~bool
}

// A Loc is a value and where it came from, for [MaxLoc] and [MinLoc].
type Loc[T any] struct {
	Value T
	Index int
}

// Sum returns the op left + right.
func Sum[T Number]() Op[T] { return opOf[T](&sums[kindOf[T]()]) }

// Prod returns the op left * right. As in Go, a complex product is computed in
// float64. Each real product is rounded, also where the compiler would fuse it.
func Prod[T Number]() Op[T] { return opOf[T](&products[kindOf[T]()]) }

// Max returns the op max(left, right): a NaN wins, and -0 is less than +0.
func Max[T Real]() Op[T] { return opOf[T](&maxima[kindOf[T]()]) }

// Min returns the op min(left, right): a NaN wins, and -0 is less than +0.
func Min[T Real]() Op[T] { return opOf[T](&minima[kindOf[T]()]) }

// And returns the op left & right, or left && right for bool.
func And[T Bits]() Op[T] {
	if reflect.TypeFor[T]().Kind() == reflect.Bool {
		return opOf[T](&logicalAnd)
	}
	return opOf[T](&ands[kindOf[T]()])
}

// Or returns the op left | right, or left || right for bool.
func Or[T Bits]() Op[T] { return opOf[T](&ors[kindOf[T]()]) }

// Xor returns the op left ^ right, or left != right for bool.
func Xor[T Bits]() Op[T] { return opOf[T](&xors[kindOf[T]()]) }

// MaxLoc returns the op that keeps the operand whose Value [Max] would.
// A tie, also between two NaNs, goes to the smaller Index.
func MaxLoc[T Real]() Op[Loc[T]] { return opOf[Loc[T]](&maxLocs[kindOf[T]()]) }

// MinLoc returns the op that keeps the operand whose Value [Min] would.
// A tie, also between two NaNs, goes to the smaller Index.
func MinLoc[T Real]() Op[Loc[T]] { return opOf[Loc[T]](&minLocs[kindOf[T]()]) }

// A family is one built-in op for every kind.
type family [asm.Kinds]kernel

var sums, products, maxima, minima, ands, ors, xors, maxLocs, minLocs, widenings, narrowings family

var flushingProducts, productErrors, ranges family

// logicalAnd is that of bytes, with true for an identity. momentsMerge is MeanVar's op.
var logicalAnd, momentsMerge kernel

var pointerFreeTiles = newTiles[uint64]()

func init() {
	installBuiltins()
	asm.KindOfSum = func(op any) (asm.Kind, bool) {
		if op, ok := op.(interface{ untyped() *kernel }); ok && op.untyped() != nil {
			return op.untyped().kind, op.untyped().isSum
		}
		return 0, false
	}
}

// installBuiltins gives the built-in ops their kernels for the chosen instruction set.
func installBuiltins() {
	sums.install(&asm.Sum, kernel{name: "Sum", isSum: true}, scalarIdentity(zero))
	products.install(&asm.Prod, kernel{name: "Prod"}, scalarIdentity(one))
	maxima.install(&asm.Max, kernel{name: "Max"}, scalarIdentity(least))
	minima.install(&asm.Min, kernel{name: "Min"}, scalarIdentity(greatest))
	ands.install(&asm.And, kernel{name: "And"}, scalarIdentity(allOnes))
	ors.install(&asm.Or, kernel{name: "Or"}, scalarIdentity(zero))
	xors.install(&asm.Xor, kernel{name: "Xor"}, scalarIdentity(zero))
	maxLocs.install(&asm.MaxLoc, kernel{name: "MaxLoc"}, locatedIdentity(least))
	minLocs.install(&asm.MinLoc, kernel{name: "MinLoc"}, locatedIdentity(greatest))
	ranges.install(&asm.MinMax, kernel{name: "MinMax"}, rangeIdentity)
	widenings.install(&asm.Widen, kernel{}, scalarIdentity(zero))
	narrowings.install(&asm.Narrow, kernel{}, scalarIdentity(zero))
	productErrors.install(&asm.ProdError, kernel{}, scalarIdentity(zero))
	flushingProducts.install(&asm.FlushingProd, kernel{flushes: true}, scalarIdentity(one))

	momentsMerge = kernel{name: "MeanVar"}
	momentsMerge.install(&asm.Moments, new(identityValue))
	logicalAnd = *ands[asm.Uint8].withIdentity(arrayAt(new(true)))
	installAccumulators()
	installHorizontal()
	installMappings()
}

// An identityMaker writes the identity of a kind's element, which has a size.
type identityMaker func(v *identityValue, kind asm.Kind, size int)

func scalarIdentity(i identity) identityMaker {
	return func(v *identityValue, kind asm.Kind, _ int) { v.set(0, kind, i) }
}

// locatedIdentity has the greatest index, since a tie goes to the smaller.
func locatedIdentity(i identity) identityMaker {
	return func(v *identityValue, kind asm.Kind, size int) {
		v.set(0, kind, i)
		v.set(size-sizeOf[int](), intKind, greatest)
	}
}

func rangeIdentity(v *identityValue, kind asm.Kind, size int) {
	v.set(0, kind, greatest)
	v.set(size/2, kind, least)
}

func (f *family) install(table *asm.Table, common kernel, makeIdentity identityMaker) {
	identities := new([asm.Kinds]identityValue)
	for kind := range asm.Kinds {
		if entry := &table[kind]; entry.Portable != nil {
			makeIdentity(&identities[kind], kind, entry.Size)
			f[kind] = common
			f[kind].kind = kind
			f[kind].install(entry, &identities[kind])
		}
	}
}

func (k *kernel) install(entry *asm.Kernels, identity *identityValue) {
	k.order, k.size = Commutative, entry.Size
	k.element, k.tiles = plainTypes[k.size], pointerFreeTiles
	k.identity = array{pointer(identity), k.size}
	k.contiguous, k.scan, k.scatter = entry.Portable, mapping{kernel: entry.Scan}, entry.Scatter
	k.accelerate(entry.Assembly)
}

func installAccumulators() {
	for _, kind := range [...]asm.Kind{asm.Float32, asm.Float64, asm.Complex64, asm.Complex128} {
		products[kind].accumulator = &flushingProducts[kind]
		flushingProducts[kind].scan = products[kind].scan // a scan multiplies in order, so it leaves the range only with a result
	}
	for _, half := range [...]asm.Kind{asm.Float16, asm.BFloat16} {
		for _, f := range [...]*family{&sums, &maxima, &minima} {
			f[half].accumulator = &f[asm.Float32]
		}
		products[half].accumulator = &flushingProducts[asm.Float32]
	}
}

// These are nil without assembly.
var (
	dots  [asm.Kinds]asm.Dot
	split asm.Split
)

func installHorizontal() {
	for kind := range dots {
		sums[kind].columns = asm.SumColumns[kind][ISA()]
		dots[kind] = asm.Dots[kind][ISA()]
	}
	split = asm.Splits[ISA()]
}

const (
	intKind  = asm.Int32 + strconv.IntSize/64
	uintKind = asm.Uint32 + strconv.IntSize/64
)

var kinds = [...]asm.Kind{
	reflect.Bool: asm.Uint8, reflect.Int: intKind, reflect.Uint: uintKind, reflect.Uintptr: uintKind,
	reflect.Int8: asm.Int8, reflect.Int16: asm.Int16, reflect.Int32: asm.Int32, reflect.Int64: asm.Int64,
	reflect.Uint8: asm.Uint8, reflect.Uint16: asm.Uint16, reflect.Uint32: asm.Uint32, reflect.Uint64: asm.Uint64,
	reflect.Float32: asm.Float32, reflect.Float64: asm.Float64,
	reflect.Complex64: asm.Complex64, reflect.Complex128: asm.Complex128,
}

func kindOf[T any]() asm.Kind {
	t := reflect.TypeFor[T]()
	if kind := t.Kind(); kind != reflect.Struct {
		return kinds[kind]
	}
	return halfKind(t)
}

func halfKind(t reflect.Type) asm.Kind {
	if float16 := reflect.TypeFor[Float16](); t == float16 || t != reflect.TypeFor[BFloat16]() && t.ConvertibleTo(float16) {
		return asm.Float16
	}
	return asm.BFloat16
}

// kindOfType is kindOf for a type that may be no number or bool.
func kindOfType(t reflect.Type) (_ asm.Kind, ok bool) {
	switch kind := t.Kind(); {
	case kind <= reflect.Complex128:
		return kinds[kind], true
	case kind == reflect.Struct && (t.ConvertibleTo(reflect.TypeFor[Float16]()) || t.ConvertibleTo(reflect.TypeFor[BFloat16]())):
		return halfKind(t), true
	}
	return 0, false
}

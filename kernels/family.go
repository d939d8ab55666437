package kernels

import (
	"reflect"

	"github.com/allfold/allfold/internal/isa"
	"github.com/allfold/allfold/kernels/asm"
)

// A family is one built-in op for every kind.
type family [asm.Kinds]kernel

// Nothing that Sum needs may refer to another family, or every program would link that too.
var (
	sums     = lazy[family]{make: newSums}
	products = lazy[family]{make: newProducts}
	maxima   = lazy[family]{make: func() *family { return newFamily("Max", asm.Max(), scalarIdentity(least)).wideningHalves() }}
	minima   = lazy[family]{make: func() *family { return newFamily("Min", asm.Min(), scalarIdentity(greatest)).wideningHalves() }}
	ands     = lazy[family]{make: func() *family { return newFamily("And", asm.And(), scalarIdentity(allOnes)) }}
	ors      = lazy[family]{make: func() *family { return newFamily("Or", asm.Or(), scalarIdentity(zero)) }}
	xors     = lazy[family]{make: func() *family { return newFamily("Xor", asm.Xor(), scalarIdentity(zero)) }}
	maxLocs  = lazy[family]{make: func() *family { return newFamily("MaxLoc", asm.MaxLoc(), locatedIdentity(least)) }}
	minLocs  = lazy[family]{make: func() *family { return newFamily("MinLoc", asm.MinLoc(), locatedIdentity(greatest)) }}
	ranges   = lazy[family]{make: func() *family { return newFamily("MinMax", asm.MinMax(), rangeIdentity) }}
	moments  = lazy[family]{make: func() *family { return newFamily("MeanVar", asm.Moments(), scalarIdentity(zero)) }}

	widenings     = lazy[family]{make: func() *family { return newFamily("", asm.Widen(), scalarIdentity(zero)) }}
	narrowings    = lazy[family]{make: func() *family { return newFamily("", asm.Narrow(), scalarIdentity(zero)) }}
	quotients     = lazy[family]{make: func() *family { return newFamily("", asm.Quotient(), scalarIdentity(one)) }}
	productErrors = lazy[family]{make: func() *family { return newFamily("", asm.ProdError(), scalarIdentity(zero)) }}

	// logicalAnd is that of bytes, with true for an identity.
	logicalAnd = lazy[kernel]{make: func() *kernel { return ands.get()[asm.Uint8].withIdentity(arrayAt(new(true))) }}
)

var pointerFreeTiles = newTiles[uint64]()

func init() {
	installMappings()
	asm.KindOfSum = func(op any) (asm.Kind, bool) {
		if op, ok := op.(interface{ untyped() *kernel }); ok && op.untyped() != nil {
			return op.untyped().kind, op.untyped().isSum
		}
		return 0, false
	}
}

// memberFor returns a family's kernel for T. It spells out kindOf and get, which are too long to inline, and would double its time.
func memberFor[T any](l *lazy[family]) *kernel {
	if f, kind := l.value.Load(), reflect.TypeFor[T]().Kind(); f != nil && kind < reflect.Kind(len(kinds)) {
		return &f[kinds[kind]]
	}
	return &l.get()[kindOf[T]()]
}

// newFamily gives an op the kernels of the chosen instruction set.
func newFamily(name string, table *asm.Table, makeIdentity identityMaker) *family {
	f, identities := new(family), new([asm.Kinds]identityValue)
	for kind := range asm.Kinds {
		entry := &table[kind]
		if entry.Portable == nil {
			continue
		}
		makeIdentity(&identities[kind], kind, entry.Size)
		f[kind] = kernel{
			name: name, order: Commutative, kind: kind, size: entry.Size, anyOrder: kind <= asm.Uint64,
			element: plainTypes[entry.Size], tiles: pointerFreeTiles, identity: array{pointer(&identities[kind]), entry.Size},
			contiguous: entry.Portable, scan: mapping{kernel: entry.Scan}, scatter: entry.Scatter,
		}
		f[kind].accelerate(entry.Assembly)
	}
	return f
}

// wideningHalves has f total halves in float32.
func (f *family) wideningHalves() *family {
	f[asm.Float16].accumulator, f[asm.BFloat16].accumulator = &f[asm.Float32], &f[asm.Float32]
	return f
}

func newSums() *family {
	f := newFamily("Sum", asm.Sum(), scalarIdentity(zero)).wideningHalves()
	for kind, columns := range bestOfEach(asm.SumColumns()) {
		f[kind].isSum = true
		f[kind].columns = columns
	}
	f[asm.Int32].columns, f[asm.Int64].columns = f[asm.Uint32].columns, f[asm.Uint64].columns
	return f
}

func newProducts() *family {
	f := newFamily("Prod", asm.Prod(), scalarIdentity(one))
	flushing := newFamily("", asm.FlushingProd(), scalarIdentity(one))
	for kind, mend := range productMenders() {
		f[kind].accumulator = &flushing[kind]
		flushing[kind].mend = mend
		flushing[kind].scan = f[kind].scan // a scan multiplies in order, so it leaves the range only with a result
	}
	f[asm.Float16].accumulator, f[asm.BFloat16].accumulator = &flushing[asm.Float32], &flushing[asm.Float32]
	return f
}

// bestOfEach picks the form of each kind's kernel that may run. It is nil if there is none.
func bestOfEach[K any](all [asm.Kinds]map[string]K) *[asm.Kinds]K {
	var best [asm.Kinds]K
	for kind, forms := range all {
		best[kind], _ = isa.Best(forms)
	}
	return &best
}

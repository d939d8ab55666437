package dtype

import (
	"math"
	"math/bits"
	"unsafe"
)

// Field returns the view of one field of each record. field must return a
// pointer into the record it is given, as in func(p *Particle) *float64 { return &p.Mass }.
// The records may hold pointers.
//
// The place must be the same in all records, whatever they hold. To check that in constant time, field is
// called for up to 64 of them, for the zero record, and for one whose numbers and flags are all set.
// If it picks another place in any of those, the view is an error. It must not change a record.
func Field[S, T any](records []S, field func(*S) *T) View[T] {
	return inlined(func() View[T] {
		if field == nil || len(records) == 0 {
			return noField[T](field == nil)
		}
		pick := func(record *S) (*T, int) { return field(record), 1 }
		return fieldView(records, pick, sampler[S, T]()(records, pick))
	})
}

// ArrayField is [Field] for an array in each record, or a part of one, as in
// func(p *Particle) []float64 { return p.Force[:] }. Its length must be the same in all records too.
func ArrayField[S, T any](records []S, field func(*S) []T) View[T] {
	return inlined(func() View[T] {
		if field == nil || len(records) == 0 {
			return noField[T](field == nil)
		}
		pick := func(record *S) (*T, int) {
			elements := field(record)
			return unsafe.SliceData(elements), len(elements)
		}
		return fieldView(records, pick, sampler[S, T]()(records, pick))
	})
}

func noField[T any](isNil bool) View[T] {
	if isNil {
		return badView[T]("the field function is nil")
	}
	return View[T]{}
}

// A picker is the function of a Field or an ArrayField. It returns n elements of a record.
type picker[S, T any] = func(record *S) (first *T, n int)

// A place is where some elements lie in a record. Without any bytes, its offset is 0.
type place struct {
	offset uintptr
	n      int
}

func placeOf[S, T any](record *S, first *T, n int) place {
	if n == 0 || unsafe.Sizeof(*first) == 0 {
		return place{0, n}
	}
	return place{uintptr(unsafe.Pointer(first)) - uintptr(unsafe.Pointer(record)), n}
}

func isInRecord[S, T any](p place) bool {
	recordSize, bytes := unsafe.Sizeof(*new(S)), uintptr(p.n)*unsafe.Sizeof(*new(T))
	return bytes <= recordSize && p.offset <= recordSize-bytes
}

const otherPlace = "the field is not the same part of %s; its place must be the same in all records, whatever they hold"

// fieldView ends Field and ArrayField.
func fieldView[S, T any](records []S, pick picker[S, T], sampled sample) View[T] {
	first := sampled.first
	recordSize, size := int(unsafe.Sizeof(records[0])), int(unsafe.Sizeof(*new(T)))
	overflow, n := bits.Mul(uint(len(records)), uint(first.n))
	switch {
	case overflow > 0 || n > math.MaxInt:
		return badView[T]("%d records of %d elements overflow an int", len(records), first.n)
	case !isInRecord[S, T](first):
		return badView[T]("the field of %d bytes lies outside its record of %d bytes", first.n*size, recordSize)
	case sampled.to > 0:
		return badView[T](otherPlace, sampled.String())
	}
	if which := strayProbe(pick, first); which != "" {
		return badView[T](otherPlace, which)
	}
	if n == 0 {
		return View[T]{}
	}
	base := unsafe.Add(unsafe.Pointer(&records[0]), first.offset)
	if h, ok := runHandle(base, len(records), first.n, int64(recordSize), size); ok {
		return View[T]{(*T)(base), h.n, h.form, nil}
	}
	return viewOf[T](handleOf(base, size, shape{count: len(records), stride: recordSize, block: first.n}, 0))
}

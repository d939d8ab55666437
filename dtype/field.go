package dtype

import (
	"fmt"
	"reflect"
	"sync"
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
	if field == nil {
		return ArrayField[S, T](records, nil)
	}
	return ArrayField(records, func(record *S) []T {
		if p := field(record); p != nil {
			return unsafe.Slice(p, 1)
		}
		return make([]T, 1) // outside the record, like nil
	})
}

// ArrayField is [Field] for an array in each record, or a part of one, as in
// func(p *Particle) []float64 { return p.Force[:] }. Its length must be the same in all records too.
func ArrayField[S, T any](records []S, field func(*S) []T) View[T] {
	if field == nil {
		return badView[T]("the field function is nil")
	}
	if len(records) == 0 {
		return View[T]{}
	}
	elements := field(&records[0])
	first := placeOf(&records[0], elements)
	recordSize, bytes := sizeOf[S](), len(elements)*sizeOf[T]()
	var arithmetic checked
	arithmetic.mul(len(records), len(elements))
	switch {
	case arithmetic.overflow:
		return badView[T]("%d records of %d elements overflow an int", len(records), len(elements))
	case bytes > recordSize || first.offset > uintptr(recordSize-bytes):
		return badView[T]("the field of %d bytes lies outside its record of %d bytes", bytes, recordSize)
	}
	if other, found := findOtherPlace(records, field, first); found {
		return badView[T]("the field is not the same part of %s; its place must be the same in all records, whatever they hold", other)
	}
	if len(elements) == 0 {
		return View[T]{}
	}
	return viewOf(&elements[0], shape{count: len(records), stride: recordSize, block: len(elements)})
}

// A place is where some elements lie in a record. Without any bytes, its offset is 0.
type place struct {
	offset uintptr
	n      int
}

func placeOf[S, T any](record *S, elements []T) place {
	if len(elements) == 0 || sizeOf[T]() == 0 {
		return place{0, len(elements)}
	}
	return place{uintptr(unsafe.Pointer(&elements[0])) - uintptr(unsafe.Pointer(record)), len(elements)}
}

// sampledRecords bounds the records that a field function is tried on.
const sampledRecords = 64

// findOtherPlace names two records in which field picks different places, if it comes upon any.
func findOtherPlace[S, T any](records []S, field func(*S) []T, first place) (which string, found bool) {
	samples := min(len(records), sampledRecords)
	spacing := len(records) / samples
	for sample := 1; sample < samples; sample++ {
		i := sample*spacing + sample%spacing // so that no period hides in the spacing
		if sample == samples-1 {
			i = len(records) - 1
		}
		if placeOf(&records[i], field(&records[i])) != first {
			return fmt.Sprint("records 0 and ", i), true
		}
	}
	probes := probeRecordsOf[S]()
	switch {
	case !picks(field, &probes.zero, first):
		return "record 0 and the zero record", true
	case !picks(field, &probes.set, first):
		return "record 0 and one whose numbers and flags are all set", true
	}
	return "", false
}

// picks reports whether field picks a place in a made-up record. If it panics, it depends on what the record holds.
func picks[S, T any](field func(*S) []T, record *S, want place) (same bool) {
	defer func() { _ = recover() }()
	return placeOf(record, field(record)) == want
}

// probeRecords have each flag both ways, so they expose a choice that is too rare for a sample.
type probeRecords[S any] struct{ zero, set S }

// keptProbes has the *probeRecords of each type, so that making a view allocates nothing.
var keptProbes sync.Map

// Probes of records above largestKeptProbe bytes are not worth their memory.
const largestKeptProbe = 64 << 10

func probeRecordsOf[S any]() *probeRecords[S] {
	t := reflect.TypeFor[S]()
	if kept, ok := keptProbes.Load(t); ok {
		return kept.(*probeRecords[S])
	}
	probes := new(probeRecords[S])
	setScalars(unsafe.Pointer(&probes.set), t)
	if t.Size() <= largestKeptProbe {
		keptProbes.Store(t, probes)
	}
	return probes
}

// setScalars sets each byte of the numbers and bools in a value to 1, and leaves all that has a pointer.
// It writes through p because package reflect sets no unexported field.
func setScalars(p unsafe.Pointer, t reflect.Type) {
	scalar := t
	for scalar.Kind() == reflect.Array {
		scalar = scalar.Elem()
	}
	switch {
	case t.Size() == 0:
	case scalar.Kind() <= reflect.Complex128:
		bytes := unsafe.Slice((*byte)(p), t.Size())
		for i := range bytes {
			bytes[i] = 1
		}
	case t.Kind() == reflect.Array:
		for i := range uintptr(t.Len()) {
			setScalars(unsafe.Add(p, i*t.Elem().Size()), t.Elem())
		}
	case t.Kind() == reflect.Struct:
		for field := range t.Fields() {
			setScalars(unsafe.Add(p, field.Offset), field.Type)
		}
	}
}

package dtype

import (
	"reflect"
	"sync/atomic"
	"unsafe"
)

// probeRecords have each flag both ways, so they expose a choice that is too rare for a sample.
type probeRecords[S any] struct{ zero, set S }

// strayProbe names a probe in which the field has another place, if there is one.
// If pick panics, it depends on what the record holds.
func strayProbe[S, T any](pick picker[S, T], want place) (which string) {
	var probes *probeRecords[S]
	list := &keptProbes[unsafe.Sizeof(probes.zero)%uintptr(len(keptProbes))]
	for kept := list.Load(); kept != nil && probes == nil; kept = kept.next {
		probes, _ = kept.probes.(*probeRecords[S])
	}
	if probes == nil {
		probes = newProbes[S](list)
	}
	defer func() {
		if which != "" {
			_ = recover()
		}
	}()
	which = "record 0 and the zero record"
	if first, n := pick(&probes.zero); placeOf(&probes.zero, first, n) != want {
		return which
	}
	which = "record 0 and one whose numbers and flags are all set"
	if first, n := pick(&probes.set); placeOf(&probes.set, first, n) != want {
		return which
	}
	return ""
}

// A keptProbe has the *probeRecords of a type, so that making a view allocates nothing.
type keptProbe struct {
	probes any
	next   *keptProbe
}

// keptProbes are lists by the record's size, which is the one thing about a type that generic code has as a constant.
var keptProbes [251]atomic.Pointer[keptProbe]

// Probes of records above largestKeptProbe bytes are not worth their memory.
const largestKeptProbe = 64 << 10

// newProbes may lose the race to keep them. The next call then makes them again.
func newProbes[S any](list *atomic.Pointer[keptProbe]) *probeRecords[S] {
	probes, t := new(probeRecords[S]), reflect.TypeFor[S]()
	setScalars(unsafe.Pointer(&probes.set), t)
	if next := list.Load(); t.Size() <= largestKeptProbe {
		list.CompareAndSwap(next, &keptProbe{probes, next})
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

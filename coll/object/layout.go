package object

import (
	"encoding"
	"encoding/gob"
	"math"
	"reflect"
	"sync"
)

// A layout says how the values of one type travel.
type layout struct {
	marshaller *marshaller // or nil
	raw        bool        // it is a number whose bytes are copied

	// Of a struct, the indices of the fields that are exported or embedded, and of the others, which must be zero.
	sent, hidden []int
	embedded     []int // embedded fields with a marshaller, which if promoted would leave out the other fields
}

var layouts sync.Map // from reflect.Type

func layoutOf(t reflect.Type) *layout {
	known, ok := layouts.Load(t)
	if !ok {
		known, _ = layouts.LoadOrStore(t, newLayout(t))
	}
	return known.(*layout)
}

func newLayout(t reflect.Type) *layout {
	l := &layout{marshaller: marshallerOf(t)}
	switch t.Kind() {
	case reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64,
		reflect.Float32, reflect.Float64, reflect.Complex64, reflect.Complex128:
		l.raw = l.marshaller == nil
	case reflect.Struct:
		for i := range t.NumField() {
			field := t.Field(i)
			switch {
			case field.IsExported() || field.Anonymous:
				l.sent = append(l.sent, i)
			case field.Name != "_":
				l.hidden = append(l.hidden, i)
			}
			if base, _ := baseOf(field.Type); field.Anonymous && marshallerOf(base) != nil {
				l.embedded = append(l.embedded, i)
			}
		}
	}
	return l
}

// baseOf returns what t leads to through unnamed pointers, and how many those are.
func baseOf(t reflect.Type) (base reflect.Type, pointers int) {
	for ; t.Kind() == reflect.Pointer && t.Name() == ""; t = t.Elem() {
		pointers++
	}
	return t, pointers
}

// A marshaller calls a pair of methods on an addressable value.
type marshaller struct {
	marshal   func(reflect.Value) ([]byte, error)
	unmarshal func(reflect.Value, []byte) error
}

func marshallerOf(t reflect.Type) *marshaller {
	if m := pairOf(t, gob.GobEncoder.GobEncode, gob.GobDecoder.GobDecode); m != nil {
		return m
	}
	return pairOf(t, encoding.BinaryMarshaler.MarshalBinary, encoding.BinaryUnmarshaler.UnmarshalBinary)
}

// pairOf returns nil unless t has both methods.
func pairOf[M, U any](t reflect.Type, marshal func(M) ([]byte, error), unmarshal func(U, []byte) error) *marshaller {
	if p := reflect.PointerTo(t); !p.Implements(reflect.TypeFor[M]()) || !p.Implements(reflect.TypeFor[U]()) {
		return nil
	}
	return &marshaller{
		marshal:   func(v reflect.Value) ([]byte, error) { return marshal(v.Addr().Interface().(M)) },
		unmarshal: func(v reflect.Value, data []byte) error { return unmarshal(v.Addr().Interface().(U), data) },
	}
}

// isZero is reflect's IsZero, except that -0 is not zero.
func isZero(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Float32, reflect.Float64:
		return math.Float64bits(v.Float()) == 0
	case reflect.Complex64, reflect.Complex128:
		return math.Float64bits(real(v.Complex()))|math.Float64bits(imag(v.Complex())) == 0
	case reflect.Array:
		for i := range v.Len() {
			if !isZero(v.Index(i)) {
				return false
			}
		}
		return true
	case reflect.Struct:
		for i := range v.NumField() {
			if !isZero(v.Field(i)) {
				return false
			}
		}
		return true
	}
	return v.IsZero()
}

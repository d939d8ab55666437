package object

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"reflect"
)

// An encoder appends values, which are addressable, to data.
type encoder struct {
	data  []byte
	depth int
	path  map[reference]bool      // the references that enclose the current value, from suspectDepth on
	types map[reflect.Type]uint64 // those in interfaces so far, numbered from 1
}

// Only a value that is nested beyond suspectDepth is searched for cycles.
const suspectDepth = 100

type reference struct {
	address uintptr
	length  int
	of      reflect.Type
}

// A fieldError names the innermost field of a value that cannot be sent.
type fieldError struct {
	of    reflect.Type
	field string
	cause error
}

func (e *fieldError) Error() string { return fmt.Sprintf("field %s of %s: %v", e.field, e.of, e.cause) }
func (e *fieldError) Unwrap() error { return e.cause }

func (e *encoder) number(n uint64) { e.data = binary.AppendUvarint(e.data, n) }

func (e *encoder) bytes(b []byte) {
	e.number(uint64(len(b)))
	e.data = append(e.data, b...)
}

// indirect follows the pointers from v to its base. If the nth is nil it writes n, and otherwise 0 and the base.
func (e *encoder) indirect(v reflect.Value) error {
	_, pointers := baseOf(v.Type())
	for i := range pointers {
		if v.IsNil() {
			e.number(uint64(i + 1))
			return nil
		}
		v = v.Elem()
	}
	e.number(0)
	return e.value(v)
}

func (e *encoder) value(v reflect.Value) error { return e.valueAs(v, layoutOf(v.Type())) }

// valueAs is value for a loop, which looks the layout up once.
func (e *encoder) valueAs(v reflect.Value, l *layout) (err error) {
	if e.depth == maxDepth {
		return fmt.Errorf("it is nested more than %d deep", maxDepth)
	}
	e.depth++
	switch {
	case l.marshaller != nil:
		err = e.marshalled(v, l)
	case l.raw:
		e.data = append(e.data, memoryOf(v, 1)...)
	default:
		err = e.byKind(v, l)
	}
	e.depth--
	return err
}

func (e *encoder) byKind(v reflect.Value, l *layout) error {
	switch v.Kind() {
	case reflect.Bool:
		e.number(bit(v.Bool()))
	case reflect.Int:
		e.data = binary.AppendVarint(e.data, v.Int())
	case reflect.Uint, reflect.Uintptr:
		e.number(v.Uint())
	case reflect.String:
		e.number(uint64(v.Len()))
		e.data = append(e.data, v.String()...)
	case reflect.Array:
		return e.elements(v)
	case reflect.Struct:
		return e.fields(v, l)
	case reflect.Interface:
		return e.dynamic(v)
	case reflect.Pointer, reflect.Slice, reflect.Map:
		return e.referent(v)
	default:
		if !v.IsNil() {
			return fmt.Errorf("a %s can be sent only if it is nil", v.Type())
		}
	}
	return nil
}

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// referent writes a pointer, a slice or a map.
func (e *encoder) referent(v reflect.Value) error {
	if v.IsNil() {
		e.number(0)
		return nil
	}
	length := 0
	if v.Kind() != reflect.Pointer {
		length = v.Len()
	}
	if e.depth > suspectDepth {
		r := reference{v.Pointer(), length, v.Type()}
		if e.path[r] {
			return fmt.Errorf("a %s in it contains itself", v.Type())
		}
		if e.path == nil {
			e.path = map[reference]bool{}
		}
		e.path[r] = true
		defer delete(e.path, r)
	}
	e.number(uint64(length) + 1)
	switch v.Kind() {
	case reflect.Pointer:
		return e.value(v.Elem())
	case reflect.Slice:
		return e.elements(v)
	}
	return e.entries(v)
}

func (e *encoder) elements(v reflect.Value) error {
	l := layoutOf(v.Type().Elem())
	if v.Len() > 0 && l.raw {
		e.data = append(e.data, memoryOf(v.Index(0), v.Len())...)
		return nil
	}
	for i := range v.Len() {
		if err := e.valueAs(v.Index(i), l); err != nil {
			return err
		}
	}
	return nil
}

func (e *encoder) entries(v reflect.Value) error {
	key, element := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
	keyLayout, elementLayout := layoutOf(key.Type()), layoutOf(element.Type())
	for entry := v.MapRange(); entry.Next(); {
		key.SetIterKey(entry)
		element.SetIterValue(entry)
		if err := e.valueAs(key, keyLayout); err != nil {
			return err
		}
		if err := e.valueAs(element, elementLayout); err != nil {
			return err
		}
	}
	return nil
}

func (e *encoder) fields(v reflect.Value, l *layout) error {
	for _, i := range l.hidden {
		if !isZero(v.Field(i)) {
			return fmt.Errorf("field %s of %s is unexported, and not zero; export it, clear it, or give the type MarshalBinary and UnmarshalBinary", v.Type().Field(i).Name, v.Type())
		}
	}
	for _, i := range l.sent {
		switch err := e.value(fieldOf(v, i)); err.(type) {
		case nil:
		case *fieldError:
			return err
		default:
			return &fieldError{v.Type(), v.Type().Field(i).Name, err}
		}
	}
	return nil
}

// dynamic writes an interface: its type's number, then the type itself if it is new, and then the value.
func (e *encoder) dynamic(v reflect.Value) error {
	if v.IsNil() {
		e.number(0)
		return nil
	}
	t := v.Elem().Type()
	number, known := e.types[t]
	if !known {
		if e.types == nil {
			e.types = map[reflect.Type]uint64{}
		}
		number = uint64(len(e.types) + 1)
		e.types[t] = number
	}
	e.number(number)
	if !known {
		specimen, err := specimenOf(v.Elem())
		if err != nil {
			return err
		}
		base, pointers := baseOf(t)
		e.bytes(specimen)
		e.number(uint64(pointers))
		e.number(describe(base).shape)
	}
	addressable := reflect.New(t).Elem()
	addressable.Set(v.Elem())
	return e.value(addressable)
}

func (e *encoder) marshalled(v reflect.Value, l *layout) error {
	if isZero(v) {
		e.number(zeroForm)
		return nil
	}
	data, promoted, err := marshal(v, l)
	switch {
	case err != nil:
		return err
	case promoted:
		e.number(fieldsForm)
		return e.fields(v, l)
	}
	e.number(marshalledForm)
	e.bytes(data)
	return nil
}

// marshal also reports whether the marshaller is that of an embedded field, and so would lose the
// other fields. Reflection does not tell where a method comes from, but it gives the same bytes.
func marshal(v reflect.Value, l *layout) (data []byte, promoted bool, err error) {
	var embedded []reflect.Value
	for _, i := range l.embedded {
		field := reflect.Indirect(fieldOf(v, i))
		if !field.IsValid() { // a promoted method would follow the nil pointer
			return nil, true, nil
		}
		embedded = append(embedded, field)
	}
	data, err = l.marshaller.marshal(v)
	if err != nil {
		return nil, false, err
	}
	for _, field := range embedded {
		theirs, err := layoutOf(field.Type()).marshaller.marshal(field)
		if err == nil && bytes.Equal(data, theirs) {
			return nil, true, nil
		}
	}
	return data, false, nil
}

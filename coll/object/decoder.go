package object

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"reflect"
)

// A decoder takes values off data, into variables that are addressable and zero.
type decoder struct {
	data  []byte
	types []reflect.Type // those in interfaces so far
}

var errMalformed = errors.New("its encoding is malformed")

func (d *decoder) number() (uint64, error) {
	n, size := binary.Uvarint(d.data)
	if size <= 0 {
		return 0, errMalformed
	}
	d.data = d.data[size:]
	return n, nil
}

func (d *decoder) take(n uint64) ([]byte, error) {
	if n > uint64(len(d.data)) {
		return nil, errMalformed
	}
	taken := d.data[:n:n]
	d.data = d.data[n:]
	return taken, nil
}

func (d *decoder) bytes() ([]byte, error) {
	n, err := d.number()
	if err != nil {
		return nil, err
	}
	return d.take(n)
}

func (d *decoder) fill(memory []byte) error {
	data, err := d.take(uint64(len(memory)))
	copy(memory, data)
	return err
}

// indirect reads what encoder.indirect wrote. The sender's type may have had more pointers, or fewer.
func (d *decoder) indirect(v reflect.Value) error {
	nilAt, err := d.number()
	if err != nil {
		return err
	}
	_, pointers := baseOf(v.Type())
	if nilAt > uint64(pointers) {
		return fmt.Errorf("it is a nil pointer, which a %s cannot hold", v.Type())
	}
	for i := range pointers {
		if nilAt == uint64(i+1) {
			return nil
		}
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	return d.value(v)
}

func (d *decoder) value(v reflect.Value) error { return d.valueAs(v, layoutOf(v.Type())) }

// valueAs is value for a loop, which looks the layout up once.
func (d *decoder) valueAs(v reflect.Value, l *layout) error {
	switch {
	case l.marshaller != nil:
		return d.marshalled(v, l)
	case l.raw:
		return d.fill(memoryOf(v, 1))
	}
	switch v.Kind() {
	case reflect.Bool, reflect.Int, reflect.Uint, reflect.Uintptr:
		return d.scalar(v)
	case reflect.String:
		text, err := d.bytes()
		v.SetString(string(text))
		return err
	case reflect.Array:
		return d.elements(v)
	case reflect.Struct:
		return d.fields(v, l)
	case reflect.Interface:
		return d.dynamic(v)
	case reflect.Pointer, reflect.Slice, reflect.Map:
		return d.referent(v)
	}
	return nil
}

func (d *decoder) scalar(v reflect.Value) error {
	n, err := d.number()
	signed := int64(n>>1) ^ -int64(n&1) // as binary.AppendVarint folds it
	switch {
	case err != nil:
		return err
	case v.Kind() == reflect.Bool:
		v.SetBool(n != 0)
	case v.CanInt() && !v.OverflowInt(signed):
		v.SetInt(signed)
	case v.CanUint() && !v.OverflowUint(n):
		v.SetUint(n)
	default:
		return fmt.Errorf("a number in it overflows this machine's %s", v.Type())
	}
	return nil
}

func (d *decoder) referent(v reflect.Value) error {
	n, err := d.number()
	switch {
	case err != nil || n == 0:
		return err
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return d.value(v.Elem())
	case n-1 > math.MaxInt:
		return errMalformed
	case v.Kind() == reflect.Map:
		return d.entries(v, int(n-1))
	}
	v.Set(reflect.MakeSlice(v.Type(), int(n-1), int(n-1)))
	return d.elements(v)
}

func (d *decoder) elements(v reflect.Value) error {
	l := layoutOf(v.Type().Elem())
	if v.Len() > 0 && l.raw {
		return d.fill(memoryOf(v.Index(0), v.Len()))
	}
	for i := range v.Len() {
		if err := d.valueAs(v.Index(i), l); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) entries(v reflect.Value, n int) error {
	v.Set(reflect.MakeMapWithSize(v.Type(), n))
	key, element := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
	keyLayout, elementLayout := layoutOf(key.Type()), layoutOf(element.Type())
	for range n {
		key.SetZero()
		element.SetZero()
		if err := d.valueAs(key, keyLayout); err != nil {
			return err
		}
		if err := d.valueAs(element, elementLayout); err != nil {
			return err
		}
		v.SetMapIndex(key, element)
	}
	if v.Len() != n {
		return fmt.Errorf("keys of a %s that differed have arrived equal", v.Type())
	}
	return nil
}

func (d *decoder) fields(v reflect.Value, l *layout) error {
	for _, i := range l.sent {
		if err := d.value(fieldOf(v, i)); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) dynamic(v reflect.Value) error {
	number, err := d.number()
	if err != nil || number == 0 {
		return err
	}
	if number > uint64(len(d.types)) {
		t, err := d.newType()
		if err != nil {
			return err
		}
		d.types = append(d.types, t)
	}
	x := reflect.New(d.types[number-1]).Elem()
	if err := d.value(x); err != nil {
		return err
	}
	v.Set(x)
	return nil
}

func (d *decoder) newType() (reflect.Type, error) {
	specimen, badSpecimen := d.bytes()
	pointers, badPointers := d.number()
	shape, badShape := d.number()
	if badSpecimen != nil || badPointers != nil || badShape != nil {
		return nil, errMalformed
	}
	t, err := typeOfSpecimen(specimen)
	if err != nil {
		return nil, err
	}
	if describe(t).shape != shape {
		return nil, fmt.Errorf("the sender's %s has another structure", t)
	}
	for range pointers {
		t = reflect.PointerTo(t)
	}
	return t, nil
}

func (d *decoder) marshalled(v reflect.Value, l *layout) error {
	form, err := d.number()
	switch {
	case err != nil || form == zeroForm:
		return err
	case form == fieldsForm:
		return d.fields(v, l)
	}
	data, err := d.bytes()
	if err != nil {
		return err
	}
	return l.marshaller.unmarshal(v, data)
}

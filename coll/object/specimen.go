package object

import (
	"bytes"
	"encoding/gob"
	"reflect"
	"sync"
)

// The types in interfaces are those of gob.Register. Gob does not show its registry, so a type
// travels as a specimen: some value of it, in an interface, by gob.

var (
	specimens     sync.Map // from reflect.Type to the encoding of its zero value
	specimenTypes sync.Map // from such an encoding, as a string, to reflect.Type
)

// specimenOf returns a specimen of the base of v's type.
func specimenOf(v reflect.Value) ([]byte, error) {
	base, _ := baseOf(v.Type())
	if known, ok := specimens.Load(base); ok {
		return known.([]byte), nil
	}
	specimen, err := gobEncode(reflect.New(base))
	if err == nil {
		_, err = typeOfSpecimen(specimen)
	}
	if err == nil {
		specimens.Store(base, specimen)
		return specimen, nil
	}
	// A marshaller need not work on the zero value. It also keeps gob from following a cycle.
	if layoutOf(base).marshaller != nil {
		return gobEncode(v)
	}
	return nil, err
}

func gobEncode(v reflect.Value) ([]byte, error) {
	var w bytes.Buffer
	x := v.Interface()
	err := guard(func() error { return gob.NewEncoder(&w).Encode(&x) })
	return w.Bytes(), err
}

// typeOfSpecimen returns the base of a specimen's type.
func typeOfSpecimen(specimen []byte) (reflect.Type, error) {
	if known, ok := specimenTypes.Load(string(specimen)); ok {
		return known.(reflect.Type), nil
	}
	var x any
	if err := guard(func() error { return gob.NewDecoder(bytes.NewReader(specimen)).Decode(&x) }); err != nil {
		return nil, err
	}
	base, _ := baseOf(reflect.TypeOf(x))
	if layoutOf(base).marshaller == nil { // other specimens may be any number of different values
		specimenTypes.Store(string(specimen), base)
	}
	return base, nil
}

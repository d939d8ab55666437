package object

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"reflect"

	"github.com/allfold/allfold/coll/internal/fault"
)

// An encoded value starts with one of these, since gob cannot send nil by itself.
const (
	isNil byte = iota
	isGob
)

// encode appends x to data.
func encode[T any](data []byte, x T) ([]byte, error) {
	v := reflect.ValueOf(&x).Elem()
	if (v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface) && v.IsNil() {
		return append(data, isNil), nil
	}
	w := bytes.NewBuffer(append(data, isGob))
	err := guard(func() error {
		if err := new(walk).visit(v, 0); err != nil {
			return err
		}
		return gob.NewEncoder(w).Encode(&x)
	})
	if err != nil {
		return nil, err
	}
	return w.Bytes(), nil
}

func decode[T any](data []byte) (x T, _ error) {
	if len(data) == 1 && data[0] == isNil {
		return x, nil
	}
	if err := guard(func() error { return gob.NewDecoder(bytes.NewReader(data[1:])).Decode(&x) }); err != nil {
		return *new(T), fault.BadArgument("a value cannot be decoded: %w", err)
	}
	return x, nil
}

// guard turns a panic in the user's code into an error, so that the other ranks can be told.
func guard(f func() error) (err error) {
	defer func() {
		if recovered := recover(); recovered != nil {
			err = fault.Interruption(recovered)
		}
	}()
	return f()
}

const (
	// mostDepth keeps gob's recursion far from the limit of a stack, which nobody can recover from.
	mostDepth = 100_000
	// Only a walk that gets beyond suspectDepth looks for cycles.
	suspectDepth = 100
)

// A walk looks for values that gob would never finish.
type walk struct{ path map[reference]bool }

type reference struct {
	address uintptr
	length  int
	of      reflect.Type
}

func (w *walk) visit(v reflect.Value, depth int) error {
	if !v.IsValid() || !describe(v.Type()).unbounded {
		return nil
	}
	if depth > mostDepth {
		return fmt.Errorf("it is nested more than %d deep", mostDepth)
	}
	if kind := v.Kind(); depth > suspectDepth && (kind == reflect.Pointer || kind == reflect.Map || kind == reflect.Slice) {
		r := reference{address: v.Pointer(), of: v.Type()}
		if kind == reflect.Slice {
			r.length = v.Len()
		}
		if w.path[r] {
			return fmt.Errorf("a %s in it contains itself", v.Type())
		}
		if w.path == nil {
			w.path = map[reference]bool{}
		}
		w.path[r] = true
		defer delete(w.path, r)
	}
	for part := range parts(v) {
		if err := w.visit(part, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// parts yields the values in v that gob sends.
func parts(v reflect.Value) func(func(reflect.Value) bool) {
	return func(yield func(reflect.Value) bool) {
		switch v.Kind() {
		case reflect.Pointer, reflect.Interface:
			yield(v.Elem())
		case reflect.Struct:
			for field, value := range v.Fields() {
				if field.IsExported() && !yield(value) {
					return
				}
			}
		case reflect.Map:
			for key, value := range v.Seq2() {
				if !yield(key) || !yield(value) {
					return
				}
			}
		default:
			for i := 0; i < v.Len() && yield(v.Index(i)); i++ {
			}
		}
	}
}

package object

import (
	"reflect"

	"github.com/allfold/allfold/coll/internal/fault"
)

// Both ends know a value's type, so its encoding holds only the data:
//
//	bool, int, uint, uintptr   a varint
//	other numbers              their bytes in memory
//	string                     its length, and its bytes
//	array, struct              the elements or fields in order, without the hidden ones
//	slice, map                 0 for nil, or else one more than the length; the elements, or keys and elements
//	pointer                    0 for nil, or else 1 and what it points to
//	interface                  0 for nil, or else a reference to its type, and the value
//	func, chan                 nothing, as they must be nil
//	a type with a marshaller   a form, and what that calls for
//
// Gob itself would not do: it omits zeros, so a pointer to one arrives as nil, and -0 as 0.

// The forms of a value whose type has a marshaller.
const (
	zeroForm       = iota // nothing follows
	marshalledForm        // the marshaller's bytes, as a string
	fieldsForm            // the struct's fields, since the marshaller is only that of an embedded one
)

// maxDepth keeps the recursion far from the limit of a stack, which nobody can recover from.
const maxDepth = 100_000

// encode appends x to data. It appends at least a byte.
func encode[T any](data []byte, x T) ([]byte, error) {
	e := encoder{data: data}
	if err := guard(func() error { return e.indirect(reflect.ValueOf(&x).Elem()) }); err != nil {
		return nil, err
	}
	return e.data, nil
}

func decode[T any](data []byte) (x T, _ error) {
	d := decoder{data: data}
	if err := guard(func() error { return d.indirect(reflect.ValueOf(&x).Elem()) }); err != nil {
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

package buffer

import (
	"fmt"
	"hash/fnv"
	"io"
	"reflect"
	"sync"

	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/kernels"
)

// An Op is a kernels.Op of any element type.
type Op interface {
	Name() string
	Order() kernels.Order
	Err() error
}

// An Element stands for a type T once the code is no longer generic.
type Element struct {
	Name  string
	Size  int
	Shape uint64 // equal for types of equal structure
	Err   error  // why T cannot be sent

	typed typed
}

// maxBytes is the largest element. One is never split between frames.
const maxBytes = 1 << 30

var elements sync.Map // from reflect.Type

// ElementOf returns the one Element of T.
func ElementOf[T any]() *Element {
	t := reflect.TypeFor[T]()
	known, ok := elements.Load(t)
	if !ok {
		shape := fnv.New64a()
		e := &Element{Name: t.String(), Size: int(t.Size()), typed: typedAs[T]{}}
		e.Err = writeShape(shape, t, t.String())
		if e.Size > maxBytes {
			e.Err = fault.BadArgument("the element type %s has %d bytes; the limit is %d", t, e.Size, maxBytes)
		}
		e.Shape = shape.Sum64()
		known, _ = elements.LoadOrStore(t, e)
	}
	return known.(*Element)
}

// Is reports whether e is the Element of T. It is cheaper than ElementOf.
func Is[T any](e *Element) bool {
	_, ok := e.typed.(typedAs[T])
	return ok
}

// writeShape describes t without its names, and refuses pointers.
func writeShape(w io.Writer, t reflect.Type, path string) error {
	fmt.Fprint(w, t.Kind(), t.Size(), "(")
	defer fmt.Fprint(w, ")")
	switch t.Kind() {
	case reflect.Array:
		return writeShape(w, t.Elem(), path+"[0]")
	case reflect.Struct:
		for f := range t.Fields() {
			// Only their field's name tells the 16-bit floats apart.
			if f.PkgPath == reflect.TypeFor[kernels.Order]().PkgPath() {
				fmt.Fprint(w, f.Name)
			}
			if err := writeShape(w, f.Type, path+"."+f.Name); err != nil {
				return err
			}
		}
	case reflect.Chan, reflect.Func, reflect.Interface, reflect.Map, reflect.Pointer, reflect.Slice, reflect.String, reflect.UnsafePointer:
		what := fmt.Sprintf("%s is of type %s", path, t)
		if path == t.String() {
			what = "it is " + path
		}
		return fault.BadArgument("the element type must be free of pointers, but %s; package coll/object sends such values", what)
	}
	return nil
}

package object

import (
	"encoding"
	"encoding/gob"
	"fmt"
	"hash/fnv"
	"io"
	"reflect"
	"sync"
)

// A description is what ranks compare of a type.
type description struct {
	name  string
	shape uint64 // equal for types whose exported fields have the same names and kinds
	// unbounded says that a value may nest to any depth: the type is recursive, or has an interface.
	unbounded bool
}

var descriptions sync.Map // from reflect.Type

func typeOf[T any]() *description { return describe(reflect.TypeFor[T]()) }

func describe(t reflect.Type) *description {
	known, ok := descriptions.Load(t)
	if !ok {
		hash := fnv.New64a()
		w := shapeWriter{Writer: hash, open: map[reflect.Type]bool{}, numbers: map[reflect.Type]int{}}
		w.write(t)
		known, _ = descriptions.LoadOrStore(t, &description{t.String(), hash.Sum64(), w.unbounded})
	}
	return known.(*description)
}

type shapeWriter struct {
	io.Writer
	open      map[reflect.Type]bool // those that are being written
	numbers   map[reflect.Type]int  // of the named ones that have been met
	unbounded bool
}

func marshalsItself(t reflect.Type) bool {
	t = reflect.PointerTo(t)
	return t.Implements(reflect.TypeFor[gob.GobEncoder]()) || t.Implements(reflect.TypeFor[encoding.BinaryMarshaler]())
}

func (w *shapeWriter) write(t reflect.Type) {
	if number, met := w.numbers[t]; met {
		w.unbounded = w.unbounded || w.open[t]
		fmt.Fprint(w, "#", number)
		return
	}
	if marshalsItself(t) {
		fmt.Fprint(w, t.Name(), ";")
		return
	}
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map, reflect.Struct:
		if t.Name() != "" {
			w.numbers[t], w.open[t] = len(w.numbers), true
			defer delete(w.open, t)
		}
	}
	if t.Kind() == reflect.Pointer { // gob sends what it points to
		w.write(t.Elem())
		return
	}
	fmt.Fprint(w, t.Kind(), "(")
	defer fmt.Fprint(w, ")")
	switch t.Kind() {
	case reflect.Interface:
		w.unbounded = true
	case reflect.Map:
		w.write(t.Key())
		w.write(t.Elem())
	case reflect.Array:
		fmt.Fprint(w, t.Len())
		fallthrough
	case reflect.Slice:
		w.write(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if field.IsExported() {
				fmt.Fprint(w, field.Name, " ")
				w.write(field.Type)
			}
		}
	}
}

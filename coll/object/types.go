package object

import (
	"fmt"
	"hash/fnv"
	"io"
	"reflect"
	"sync"
)

// A description is what ranks compare of a type.
type description struct {
	name  string
	shape uint64 // equal for types whose fields that travel have the same names and kinds
}

var descriptions sync.Map // from reflect.Type

func typeOf[T any]() *description { return describe(reflect.TypeFor[T]()) }

// describe gives a pointer the shape of its base, so that one rank may send a *T and another receive a T.
func describe(t reflect.Type) *description {
	known, ok := descriptions.Load(t)
	if !ok {
		hash := fnv.New64a()
		base, _ := baseOf(t)
		w := shapeWriter{Writer: hash, numbers: map[reflect.Type]int{}}
		w.write(base)
		known, _ = descriptions.LoadOrStore(t, &description{t.String(), hash.Sum64()})
	}
	return known.(*description)
}

type shapeWriter struct {
	io.Writer
	numbers map[reflect.Type]int // of the named types that have been met
}

func (w *shapeWriter) write(t reflect.Type) {
	if number, met := w.numbers[t]; met {
		fmt.Fprint(w, "#", number)
		return
	}
	l := layoutOf(t)
	if l.marshaller != nil {
		fmt.Fprint(w, t.Name(), ";")
		if l.embedded == nil { // its fields never travel
			return
		}
	}
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map, reflect.Struct:
		if t.Name() != "" {
			w.numbers[t] = len(w.numbers)
		}
	}
	fmt.Fprint(w, t.Kind(), "(")
	defer fmt.Fprint(w, ")")
	switch t.Kind() {
	case reflect.Map:
		w.write(t.Key())
		w.write(t.Elem())
	case reflect.Array:
		fmt.Fprint(w, t.Len())
		w.write(t.Elem())
	case reflect.Pointer, reflect.Slice:
		w.write(t.Elem())
	case reflect.Struct:
		for _, i := range l.sent {
			fmt.Fprint(w, t.Field(i).Name, " ")
			w.write(t.Field(i).Type)
		}
	}
}

package object

import (
	"reflect"
	"unsafe"
)

// memoryOf returns the bytes of n adjacent numbers. Reflection would take them one by one, and change a signalling NaN.
func memoryOf(first reflect.Value, n int) []byte {
	return unsafe.Slice((*byte)(first.Addr().UnsafePointer()), n*int(first.Type().Size()))
}

// fieldOf returns a field that can be set. Reflection withholds that from an embedded one whose type is unexported.
func fieldOf(v reflect.Value, i int) reflect.Value {
	field := v.Field(i)
	if field.CanSet() {
		return field
	}
	return reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()
}

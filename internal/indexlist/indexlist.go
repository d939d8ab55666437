// Package indexlist shows package kernels the offsets inside a view, which are no part of the public API.
package indexlist

import "unsafe"

// Of takes a pointer to a dtype.View. If that has the offset of each of its elements at hand,
// Of returns those, in elements from origin. They must not be changed. Package dtype sets it.
var Of func(view unsafe.Pointer) (origin unsafe.Pointer, offsets []int)

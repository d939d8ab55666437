// Package dtype says where elements lie in a slice.
//
// A [Layout] is MPI's derived datatype, with every offset counted in elements,
// so one layout serves any element type. A [View] applies a layout to a slice,
// or picks a field from a slice of records. Either way it is a sequence of
// elements: two views match when their Len is equal, whatever their layouts.
//
// [Copy] moves elements between views. Packages kernels and coll reduce and
// communicate them where they lie. Nothing writes the gaps between a view's
// elements, so another goroutine may own those.
package dtype

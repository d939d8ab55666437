// Package gen is the op compiler. It has no API: everything below it is
// internal, apart from its commands.
//
// An op is a graph of expressions over lanes (internal/ir). Three back ends
// print it: internal/avx2, internal/neon and internal/portable. The first two
// share their loops and their register allocator (internal/vector).
//
// The built-in ops are written as graphs in internal/builtin, and
// "make generate" compiles them into kernels/asm.
package gen

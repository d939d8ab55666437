// Package gen is the op compiler. Users run it as cmd/opgen. Its insides may change
// in any release; package optest, which opgen's output calls, may not.
//
// An op is a graph of expressions over lanes (internal/ir). Three back ends
// print it: internal/x86, internal/neon and internal/portable. The first two
// share their loops and their register allocator (internal/vector).
//
// internal/lower makes such a graph of a user's Go function, by inlining its calls,
// unrolling its loops and turning its branches into selects. The built-in ops are
// written as graphs in internal/builtin, and "make generate" compiles them into kernels/asm.
package gen

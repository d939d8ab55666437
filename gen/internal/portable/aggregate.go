package portable

import (
	"fmt"

	"github.com/allfold/allfold/gen/internal/ir"
)

// Scan returns the declaration of op's serial asm.Map that scans, for a package like Function's.
func Scan(name string, op ir.Op) string {
	const text = `func %s(dst, x, arg unsafe.Pointer, n int) {
out, in := unsafe.Slice((*%[2]s)(dst), n), unsafe.Slice((*%[2]s)(x), n)
carry := *(*%[2]s)(arg)
for i := range in {
%[3]sout[i] = carry
}
}
`
	return fmt.Sprintf(text, name, op.In.GoType, plain.statements(op, "carry", "carry", "in[i]"))
}

// Scatter returns the declaration of op's asm.Scatter, for a package like Function's.
func Scatter(name string, op ir.Op) string {
	const text = `func %s(dst, keys, x unsafe.Pointer, n int) {
in := unsafe.Slice((*%[2]s)(x), n)
for i, key := range unsafe.Slice((*int64)(keys), n) {
total := (*%[2]s)(unsafe.Add(dst, uintptr(key)*unsafe.Sizeof(in[0])))
%[3]s}
}
`
	return fmt.Sprintf(text, name, op.In.GoType, plain.statements(op, "(*total)", "(*total)", "in[i]"))
}

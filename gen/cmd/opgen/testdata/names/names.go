// Package names declares what generated code would like to.
package names

import (
	std "math"

	. "github.com/allfold/allfold/gen/cmd/opgen/testdata/names/v1"
)

type (
	dst   float64
	i     uint8
	right struct {
		Reading
		d dst
		i i
		n int
	}
)

var math, unsafe, kernels, v0, true, len int

func min(a, b dst) dst { return dst(std.Min(float64(a), float64(b))) }

//allfold:op optest commutative
func left(l, r right) right {
	return right{Reading{l.Level + r.Level, max(l.Peak, r.Peak)}, min(l.d, r.d), l.i | r.i, l.n + r.n}
}

//allfold:op tt commutative
func t(l, r Level) Level { return l ^ r }

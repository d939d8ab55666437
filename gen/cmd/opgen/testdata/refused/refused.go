// Package refused has ops that opgen refuses. A comment gives the column and the start of each error.
package refused

import (
	"math"
	"time"
)

var global int32

//allfold:op Euclid commutative
func euclid(l, r int32) int32 {
	for l != r { // 2: a loop without a constant bound
		l, r = min(l, r), max(l, r)-min(l, r)
	}
	return l
}

//allfold:op Repeat commutative
func repeat(l, r int32) int32 {
	for range r { // 2: a loop without a constant bound
		l++
	}
	return l
}

//allfold:op Forever commutative
func forever(l, r int32) int32 {
	for { // 2: the op is too large
	}
}

//allfold:op Nested commutative
func nested(l, r int32) int32 {
	for range 1 << 30 { // 2: the op is too large
		for range 1 << 30 {
		}
	}
	return l
}

//allfold:op Exits commutative
func exits(l, r int32) int32 {
	var big [10000]int32
	for i := range int32(1 << 30) { // 2: the op is too large
		if l == i {
			return big[0]
		}
	}
	return l
}

//allfold:op Long commutative
func long(l, r int32) int32 { // 6: the op is too large: it unrolls to 4097 operations
	for range 4095 {
		l += r
	}
	return l
}

func f0() {}
func f1() {
	f0()
	f0()
	f0()
	f0()
	f0()
	f0()
	f0()
	f0()
	f0()
	f0()
	f0()
	f0()
	f0()
	f0()
	f0()
}
func f2() {
	f1()
	f1()
	f1()
	f1()
	f1()
	f1()
	f1()
	f1()
	f1()
	f1()
	f1()
	f1()
	f1()
	f1()
	f1()
}
func f3() {
	f2()
	f2()
	f2()
	f2()
	f2()
	f2()
	f2()
	f2()
	f2()
	f2()
	f2()
	f2()
	f2()
	f2()
	f2()
}
func f4() {
	f3()
	f3()
	f3()
	f3()
	f3()
	f3()
	f3()
	f3()
	f3()
	f3()
	f3()
	f3()
	f3()
	f3()
	f3()
}
func f5() {
	f4()
	f4()
	f4()
	f4()
	f4()
	f4()
	f4()
	f4()
	f4()
	f4()
	f4()
	f4()
	f4()
	f4()
	f4()
}

//allfold:op Tree commutative
func tree(l, r int32) int32 {
	f5() // 2: the op is too large
	return l
}

//allfold:op Huge commutative
func huge(l, r int32) int32 {
	var table [1 << 15][1 << 15]int8 // 6: the op is too large
	return l + int32(table[0][0])
}

func ping(x int32) int32 { return pong(x) }
func pong(x int32) int32 { return ping(x) } // 35: the recursive call of ping

//allfold:op Recursive commutative
func recursive(l, r int32) int32 { return ping(l) }

//allfold:op Exp commutative
func exp(l, r float64) float64 { return math.Exp(l) } // 41: the call of math.Exp

//allfold:op Shift commutative
func shift(l, r int32) int32 { return l << r } // 44: the shift count r

//allfold:op Rem commutative
func rem(l, r int32) int32 { return l % r } // 41: the integer divisor r

//allfold:op Zero commutative
func zero(l, r int32) int32 {
	for i := range int32(2) {
		l += r / i // 12: the integer divisor i is zero
	}
	return l
}

//allfold:op Index commutative
func index(l, r [2]int8) [2]int8 { l[r[0]] = 1; return l } // 38: the index r[0]

//allfold:op Beyond commutative
func beyond(l, r [2]int8) [2]int8 {
	for i := range l {
		l[i] += r[i+1] // 13: the index i + 1 is 2, which is out of range
	}
	return l
}

//allfold:op Either commutative
func either(l, r int32) int32 {
	p := &l
	if r > l {
		p = &r
	}
	return *p // 9: a pointer whose target depends on the operands
}

//allfold:op Read commutative
func read(l, r int32) int32 { return l + global } // 42: the package-level name global

//allfold:op Write commutative
func write(l, r int32) int32 { global = l; return l } // 32: the package-level name global

//allfold:op Closure commutative
func closure(l, r int32) int32 { return func() int32 { return l }() } // 41: the call of (func() int32 literal)

//allfold:op Slice commutative
func slice(l, r int32) int32 { s := []int32{l}; return s[0] } // 32: a value of type []int32

//allfold:op Goto commutative
func jump(l, r int32) int32 {
	goto end // 2: goto
end:
	return l
}

func broken(x int32) int32 { return x + missing } // 41: undefined: missing

//allfold:op Broken commutative
func callsBroken(l, r int32) int32 { return broken(l) }

//allfold:op Wide commutative
func wide(l, r [33]int8) [33]int8 { return l } // 16: the element type [33]int8 is not supported: it has more than 32

//allfold:op Text commutative
func text(l, r string) string { return l } // 16: the element type string

//allfold:op Foreign commutative
func foreign(l, r time.Time) time.Time { return l } // 19: the element type time.Time is not supported: its field wall

//allfold:op Mixed commutative
func mixed(l int8, r uint8) int8 { return l } // 6: the signature

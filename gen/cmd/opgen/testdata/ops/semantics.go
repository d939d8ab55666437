package ops

func bump(p *int32) bool {
	*p++
	return *p&2 == 0
}

// corners has the rules of Go that inlining and unrolling could get wrong.
//
//allfold:op CornersOp noncommutative unchecked
func corners(l, r [4]int32) [4]int32 {
	if l[0] > r[0] && bump(&l[1]) || bump(&r[1]) { // side effects only where evaluated
		l[2]--
	}
	switch l[3]&1 == 0 {
	case bump(&r[2]), bump(&r[3]):
		l[3] ^= r[3]
	}
	for i, x := range l { // ranges over a copy
		l[(i+1)%4] += x
	}
	for i, x := range &r { // does not
		r[(i+1)%4] += x
	}
	var counters [2]*int
	for i := 0; i < 2; i++ { // each iteration has its own i
		counters[i] = &i
	}
	i := *counters[0]
	i, l[i] = 3, l[i]^r[*counters[1]] // the index is evaluated first
	l[i] += r[i] << i
	return l
}

type lanes[T ~int16 | ~float32] [2]T

func (v *lanes[T]) scale(by T) {
	for i := range v {
		v[i] = T(v[i]*by) + T(3)/2
	}
}

func (v lanes[T]) total() (sum T) {
	v.scale(2)
	return v[0] + v[1]
}

func totalOf[T any, V interface{ total() T }](v V) T { return v.total() }

type both struct {
	small lanes[int16]
	real  lanes[float32]
}

// generics inlines the same functions for two types.
//
//allfold:op GenericsOp noncommutative unchecked
func generics(l, r both) both {
	type view struct{ *lanes[int16] }
	view{&l.small}.scale(totalOf[int16](r.small))
	rows := [...]*lanes[float32]{new(l.real), {1: totalOf[float32](&r.real)}}
	l.real = lanes[float32]{rows[0][1], rows[1][1]}
	return l
}

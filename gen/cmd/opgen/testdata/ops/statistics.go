// Package ops has ops as people write them.
package ops

import (
	"cmp"
	"math"

	"github.com/allfold/allfold/kernels"
)

type Moments struct {
	N        int64
	Mean, M2 float64
}

//allfold:op WelfordOp commutative
func welford(l, r Moments) Moments {
	if l.N == 0 {
		return r
	}
	if r.N == 0 {
		return l
	}
	n := l.N + r.N
	delta := r.Mean - l.Mean
	return Moments{n, l.Mean + delta*float64(r.N)/float64(n), l.M2 + r.M2 + delta*delta*float64(l.N)*float64(r.N)/float64(n)}
}

type Best struct {
	Value float32
	Index int32
}

func (b Best) beats(other Best) bool {
	switch mine, theirs := math.IsNaN(float64(b.Value)), math.IsNaN(float64(other.Value)); {
	case mine != theirs:
		return mine
	case mine, b.Value == other.Value:
		return b.Index < other.Index
	}
	return b.Value > other.Value
}

//allfold:op ArgmaxOp commutative
func argmax(l, r Best) Best {
	if r.beats(l) {
		return r
	}
	return l
}

type Summary struct {
	Min, Max float32
	Sum      float64
	Count    int
}

func (s *Summary) Merge(other *Summary) *Summary {
	if other == nil || other.Count == 0 {
		return s
	}
	if s.Count == 0 {
		*s = *other
		return s
	}
	s.Min, s.Max = min(s.Min, other.Min), max(s.Max, other.Max)
	s.Sum += other.Sum
	s.Count += other.Count
	return s
}

//allfold:op SummaryOp commutative
func summarize(l, r Summary) Summary { return *l.Merge(&r).Merge(nil) }

type Compensated struct{ Sum, Error float64 }

func twoSum(a, b float64) (sum, err float64) {
	sum = a + b
	virtual := sum - a
	err = (a - (sum - virtual)) + (b - virtual)
	return
}

//allfold:op KahanOp commutative
func kahan(l, r Compensated) (c Compensated) {
	sum, err := twoSum(l.Sum, r.Sum)
	c.Sum, c.Error = twoSum(twoSum(sum, err+(l.Error+r.Error)))
	return c
}

type Podium struct{ First, Second int16 }

//allfold:op TopTwoOp commutative
func topTwo(l, r Podium) Podium {
	if l.First < r.First {
		l, r = r, l
	}
	return Podium{l.First, larger(l.Second, r.First)}
}

func larger[T cmp.Ordered](a, b T) T {
	if a > b {
		return a
	}
	return b
}

//allfold:op TopThreeOp commutative
func topThree(l, r [3]int32) [3]int32 {
	for _, x := range r {
		if x <= l[len(l)-1] {
			break
		}
		l[2] = x
		for j := 2; j > 0 && l[j] > l[j-1]; j-- {
			l[j], l[j-1] = l[j-1], l[j]
		}
	}
	return l
}

type Optional[T any] struct {
	Valid bool
	Value T
}

func (o Optional[T]) or(other Optional[T]) Optional[T] {
	if !o.Valid {
		return other
	}
	return o
}

//allfold:op EarliestOp commutative
func earliest(l, r Optional[uint32]) Optional[uint32] {
	if l.Valid && r.Valid {
		return Optional[uint32]{Valid: true, Value: min(l.Value, r.Value)}
	}
	return l.or(r)
}

//allfold:op HalfSumOp commutative
func halfSum(l, r kernels.Float16) kernels.Float16 {
	return kernels.NewFloat16(l.Float32() + r.Float32())
}

type Gradient struct {
	Peak  kernels.BFloat16
	Steps uint8
}

//allfold:op GradientOp commutative
func gradient(l, r Gradient) Gradient {
	peak := math.Max(math.Abs(float64(l.Peak.Float32())), math.Abs(float64(r.Peak.Float32())))
	return Gradient{kernels.NewBFloat16(float32(peak)), uint8(min(int(l.Steps)+int(r.Steps), math.MaxUint8))}
}

//allfold:op NormOp commutative
func norm(l, r float32) float32 { return float32(math.Sqrt(float64(l*l + r*r))) }

//allfold:op FiniteMinOp commutative
func finiteMin(l, r float64) float64 {
	finite := math.Inf(1)
	for _, x := range [...]float64{l, r} {
		if math.IsNaN(x) || math.IsInf(x, 0) {
			continue
		}
		finite = math.Min(finite, x)
	}
	return finite
}

//allfold:op SignOp commutative
func sign(l, r float64) float64 {
	return math.Copysign(math.Max(math.Abs(l), math.Abs(r)), math.Copysign(1, l)*math.Copysign(1, r))
}

type Status uint8

const (
	Unknown Status = iota
	Healthy
	Slow
	Failed
)

func (s Status) severity() (n uint8) {
	switch s {
	default:
		return 0
	case Failed:
		n++
		fallthrough
	case Slow:
		n++
		fallthrough
	case Healthy:
		n++
	}
	return n
}

//allfold:op WorstOp noncommutative
func worst(l, r Status) Status {
	if r.severity() > l.severity() {
		return r
	}
	return l
}

//allfold:op ResidueOp commutative unchecked
func residue(l, r uint32) uint32 {
	const modulus = 1_000_000_007
	if l += r; l >= modulus {
		l -= modulus
	}
	return l
}

package ops

import "math"

type Point struct{ X, Y, Z float32 }

func (p Point) lower(q Point) Point { return Point{min(p.X, q.X), min(p.Y, q.Y), min(p.Z, q.Z)} }
func (p Point) upper(q Point) Point { return Point{max(p.X, q.X), max(p.Y, q.Y), max(p.Z, q.Z)} }

type Box struct{ Min, Max Point }

//allfold:op BoxOp commutative
func box(l, r Box) Box {
	if l == (Box{}) {
		return r
	} else if r == (Box{}) {
		return l
	}
	return Box{Min: l.Min.lower(r.Min), Max: l.Max.upper(r.Max)}
}

type Interval struct{ Lo, Hi float64 }

func (i Interval) empty() bool { return i.Lo > i.Hi }

//allfold:op UnionOp commutative
func union(l, r Interval) Interval {
	switch {
	case l.empty():
		return r
	case r.empty():
		return l
	default:
		return Interval{math.Min(l.Lo, r.Lo), math.Max(l.Hi, r.Hi)}
	}
}

type Matrix3 [3][3]float64

//allfold:op Product3Op noncommutative
func product3(l, r Matrix3) (p Matrix3) {
	for i := 0; i < 3; i++ {
		for j := 0; j < 3; j++ {
			for k := 0; k < 3; k++ {
				p[i][j] += l[i][k] * r[k][j]
			}
		}
	}
	return p
}

type Matrix4 struct{ m [16]float32 }

func (m *Matrix4) at(i, j int) *float32 { return &m.m[4*i+j] }

//allfold:op Product4Op noncommutative
func product4(l, r Matrix4) Matrix4 {
	var p Matrix4
	for n := range p.m {
		i, j := n/4, n%4
		for k := range 4 {
			*p.at(i, j) += *l.at(i, k) * *r.at(k, j)
		}
	}
	return p
}

// A Relation is a 2x2 matrix of bools.
type Relation [2][2]bool

//allfold:op ReachOp noncommutative
func reach(l, r Relation) (through Relation) {
	for i, row := range l {
	columns:
		for j := range row {
			for k, linked := range row {
				if linked && r[k][j] {
					through[i][j] = true
					continue columns
				}
			}
		}
	}
	return
}

type Mass struct{ Weight, Centre float32 }

func (m *Mass) absorb(other Mass) {
	if total := m.Weight + other.Weight; total > 0 {
		m.Centre, m.Weight = (m.Centre*m.Weight+other.Centre*other.Weight)/total, total
	}
}

type Body struct {
	Mass
	_     [2]byte
	Flags uint16
}

//allfold:op BodyOp commutative
func body(l, r Body) Body {
	l.absorb(r.Mass)
	l.Flags |= r.Flags
	return l
}

// The fields of these follow one formula, so their vector code does not take them apart.

//allfold:op Product2Op noncommutative
func product2(l, r [4]float32) [4]float32 {
	return [4]float32{l[0]*r[0] + l[1]*r[2], l[0]*r[1] + l[1]*r[3], l[2]*r[0] + l[3]*r[2], l[2]*r[1] + l[3]*r[3]}
}

//allfold:op CrossOp noncommutative unchecked
func cross(l, r [2]int8) [2]int8 { return [2]int8{1: max(l[0], r[1]>>1), 0: max(l[1], r[0]>>1)} }

//allfold:op HistogramOp commutative
func histogram(l, r [7]uint16) [7]uint16 {
	for bin, count := range r {
		l[bin] += count
	}
	return l
}

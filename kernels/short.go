package kernels

import (
	"math/bits"

	"github.com/allfold/allfold/kernels/asm"
)

// Up to longestShort adjacent elements, planning a job would take longer than the job. A built-in or generated aggregator then
// runs its kernels straight from here, on the stack. Whatever is unusual, an error too, is left to the traversal.
const longestShort = moreBytes / 8

// A short is such an input.
type short struct {
	array
	n     int
	valid [1 + longestShort/64]uint64 // a validity
	// nulls says that valid is set, and nans that NaNs are skipped.
	nulls, nans bool
	room        array // for n elements of 8 bytes
}

// aggregateShort reports whether it has set dst.
func (a *aggregator) aggregateShort(dst, x array, n int, opts []Option) (done bool) {
	if n == 0 || n > longestShort || a.check() != nil || raceEnabled {
		return false
	}
	switch wide := a.wideSum(); {
	case wide.kernel != nil && len(opts) == 0:
		wide.kernel(dst.first, x.first, nil, n)
		return true
	case len(opts) == 1 && 8*n <= fewBytes && a.totalFewValid(dst, x, n, &opts[0], wide):
		return true
	}
	return a.op.accumulator == nil && a.aggregateInPasses(dst, x, n, opts)
}

// totalFewValid is for a sum of elements that fit fewElements, if the option is a bitmap. It needs no short, and so takes a fifth less time.
func (a *aggregator) totalFewValid(dst, x array, n int, o *Option, wide mapping) (done bool) {
	isSum := wide.kernel != nil || a.isPlain() && a.op.isSum && a.op.totals != nil && a.op.size <= 8
	if !isSum || o.bytes == 0 || o.number < 0 || !covers(o.bits(), o.number, n) {
		return false
	}
	valid, filled := [...]uint64{loadBits(a.op.identity), wordAt(o.bits(), uint(o.number))}, lineIn(new(fewElements))
	nullFillings[bits.TrailingZeros(uint(x.size))].kernel(filled, x.first, forAssembly(&valid), n)
	if wide.kernel != nil {
		wide.kernel(dst.first, filled, nil, n)
	} else {
		a.op.totals(dst.first, filled, 1, n, 0)
	}
	return true
}

// aggregateInPasses is aggregateShort for any other options.
func (a *aggregator) aggregateInPasses(dst, x array, n int, opts []Option) (done bool) {
	isBuiltin := a.custom == nil && a.op.element.plain
	isGenerated := a.custom != nil && a.custom.generated && a.op.totals != nil
	if !isBuiltin && !isGenerated {
		return false
	}
	var s short
	s.array, s.n = x, n
	for i := range opts {
		if !s.apply(&opts[i]) {
			return false
		}
	}
	if isGenerated {
		if s.nans && a.custom.clearNaNs == nil {
			return false
		}
		a.liftShort(&s, func(lifted array) { a.op.totals(dst.first, lifted.first, 1, n, 0) })
		return true
	}
	if s.nans && (a.method != nil || isComplex(a.op.kind) || a.op.size > 8) {
		return false
	}
	switch {
	case a.method != nil && a.method.counts:
		return a.reduceShort(dst, &s) // it needs no room
	case 8*n <= fewBytes:
		var room fewElements
		s.room.first = lineIn(&room)
		return a.reduceShort(dst, &s)
	}
	var room moreElements
	s.room.first = lineIn(&room)
	return a.reduceShort(dst, &s)
}

func (a *aggregator) reduceShort(dst array, s *short) (done bool) {
	if a.method != nil {
		return a.method.short(forBuiltinCode(a), dst, forBuiltinCode(s))
	}
	return a.totalShort(dst, s)
}

func (s *short) apply(o *Option) (ok bool) {
	switch o.kind {
	case validOption:
		bitmap := o.bits()
		if bitmap == nil {
			return o.number >= 0
		}
		if s.nulls || o.number < 0 || !covers(bitmap, o.number, s.n) {
			return false
		}
		for at := 0; at < s.n; at += 64 {
			s.valid[1+at/64] = wordAt(bitmap, uint(o.number+at)) & (^uint64(0) >> max(0, at+64-s.n))
		}
		s.nulls = true
	case skipNaNOption:
		s.nans = true
	case parallelOption:
		return o.number >= 0
	}
	return true
}

// kept returns how many elements are not null.
func (s *short) kept() int {
	if !s.nulls {
		return s.n
	}
	return bits.OnesCount64(s.valid[1]) + bits.OnesCount64(s.valid[2])
}

func (s *short) convert(from, to asm.Kind, size int) {
	if convert := conversions[from][to]; convert.kernel != nil {
		convert.kernel(s.room.first, s.first, nil, s.n)
		s.first, s.size = s.room.first, size
	}
}

// fillNulls gives the nulls the low bytes of a word.
func (s *short) fillNulls(fill uint64) {
	if s.nulls {
		s.valid[0] = fill
		nullFillings[bits.TrailingZeros(uint(s.size))].kernel(s.room.first, s.first, forAssembly(&s.valid), s.n)
		s.first = s.room.first
	}
}

func (a *aggregator) totalShort(dst array, s *short) (done bool) {
	k := a.op
	if wide := a.wideSum(); wide.kernel != nil && !(s.nans && isFloat(k.kind)) {
		s.fillNulls(0)
		wide.kernel(dst.first, s.first, nil, s.n)
		return true
	}
	if k.totals == nil || k.size > 8 {
		return false
	}
	if a.kind != unconverted {
		s.convert(asm.Kind(a.kind), k.kind, k.size)
	}
	s.fillNulls(loadBits(k.identity))
	if s.nans && isFloat(k.kind) {
		nanFillings[k.kind].kernel(s.room.first, s.first, k.identity.first, s.n)
		s.first = s.room.first
	}
	k.totals(dst.first, s.first, 1, s.n, 0)
	return true
}

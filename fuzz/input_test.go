package fuzz

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/internal/testkit"
	"github.com/allfold/allfold/kernels"
)

// This file draws the arguments of aggregates and scans.

// Arenas are memory between guard pages, one for each argument.
type arenas struct{ x, dst, keys, bitmap []byte }

func newArenas(t testing.TB) *arenas {
	const size = 48 << 20
	return &arenas{testkit.Guarded(t, size), testkit.Guarded(t, size), testkit.Guarded(t, size), testkit.Guarded(t, size)}
}

// guarded returns n elements at either end of an arena, or from the heap if they do not fit.
func guarded[T any](t testkit.Trial, arena []byte, n int) []T {
	size := n * int(unsafe.Sizeof(*new(T)))
	if size == 0 || size > len(arena) {
		return make([]T, n)
	}
	if !t.Chance(3) {
		arena = arena[len(arena)-size:]
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&arena[0])), n)
}

// firstDifference returns the index of the first elements that differ in their bits, or -1. All NaNs are alike, and
// pointers are compared by what they point to.
func firstDifference[T any](got, want []T) int {
	bitsOf := func(x *T) []byte { return unsafe.Slice((*byte)(unsafe.Pointer(x)), unsafe.Sizeof(*x)) }
	for i := range want {
		if !bytes.Equal(bitsOf(&got[i]), bitsOf(&want[i])) && fmt.Sprint(got[i]) != fmt.Sprint(want[i]) {
			return i
		}
	}
	return -1
}

// A sampler makes bulk data, which would be too many choices for a Trial.
type sampler struct {
	*rand.Rand
	specialOneIn int // how rare zeros, infinities and extremes are; 0 for never
	nanOneIn     int
	spread       int // of the exponents
}

func drawSampler(t testkit.Trial) *sampler {
	return &sampler{
		Rand:         rand.New(rand.NewPCG(uint64(t.Between(0, 1<<15)), 0)),
		specialOneIn: testkit.Pick(t, 0, 0, 0, 3000, 50, 1),
		nanOneIn:     testkit.Pick(t, 0, 0, 0, 3000),
		spread:       testkit.Pick(t, 3, 0, 0, 12, 100),
	}
}

func (s *sampler) chance(oneIn int) bool { return oneIn > 0 && s.IntN(oneIn) == 0 }

// A population is the values that a test gives to a type.
type population[T any] struct {
	draw     func(*sampler) T
	garbage  func(*sampler) T // for the elements that are skipped, and the gaps
	isNaN    func(T) bool     // nil if the type is no number
	pointers bool
	longest  int // 0 for no limit
}

func (p population[T]) allocate(t testkit.Trial, arena []byte, n int) []T {
	if p.pointers {
		arena = nil
	}
	return guarded[T](t, arena, n)
}

func drawLength(t testkit.Trial) int {
	return testkit.Pick(t, t.Between(0, 20), t.Between(0, 300), 1024+t.Between(-2, 2), 2048+t.Between(-2, 2), t.Between(0, 5000))
}

func drawShape(t testkit.Trial) []int {
	shape := []int{drawLength(t)}
	for range t.Between(0, 3) {
		n := testkit.Pick(t, 2, 3, 1, 5, 16, 17, 64, 65, t.Between(0, 130))
		if product(shape)*n <= 20_000 {
			shape = slices.Insert(shape, t.Between(0, len(shape)), n)
		}
	}
	return shape
}

func product(shape []int) int {
	all := 1
	for _, n := range shape {
		all *= n
	}
	return all
}

// blocksOf returns the layout of blocks of adjacent elements at a stride.
func blocksOf(block, stride int) model {
	return model{
		layout:  dtype.Resized(dtype.Contiguous(block, dtype.Elem()), 0, stride),
		offsets: testkit.Numbered(block, testkit.Identity),
		lbs:     []int{0},
		ubs:     []int{stride},
		text:    fmt.Sprintf("blocks of %d, %d apart", block, stride),
	}
}

// repeated places n elements of a layout's items, from one on.
func repeated(m model, from, n int) placed {
	p := placed{model: m, count: (from + n + len(m.offsets) - 1) / len(m.offsets), from: from, to: from + n}
	items := model{offsets: make([]int, 0, p.count*len(m.offsets))}
	for i, extent := 0, m.extent(); i < p.count; i++ {
		for _, offset := range m.offsets {
			items.offsets = append(items.offsets, i*extent+offset)
		}
	}
	lo, _ := span(items.offsets)
	p.all = items.offsets
	return p.moved(-lo)
}

// drawPlacement draws a view for an array of a shape. Its blocks may be the array's rows or slabs.
func drawPlacement(t testkit.Trial, shape []int) placed {
	n := product(shape)
	switch t.Between(0, 7) {
	case 1, 2:
		return repeated(blocksOf(1, testkit.Pick(t, 2, 3, 4, 5, -1, -2, 0)), 0, n)
	case 3, 4:
		block := max(1, product(shape[t.Between(0, len(shape)-1):]))
		block = testkit.Pick(t, block, block, 2*block, (block+1)/2, 1024, t.Between(2, 70))
		stride := testkit.Pick(t, block+1, block+5, -block, 0)
		return repeated(blocksOf(block, stride), testkit.Pick(t, 0, 0, 0, 1, block), n)
	case 5:
		m := modeller{Trial: t}.draw(t.Between(1, 3))
		lo, hi := span(m.offsets)
		if len(m.offsets) > 0 && hi-lo < 1<<12 && max(m.extent(), -m.extent()) <= 8*len(m.offsets) {
			return repeated(m, t.Between(0, 3), n)
		}
	case 6:
		cut := t.Between(0, n)
		first, second := drawPlacement(t, []int{cut}), drawPlacement(t, []int{n - cut})
		first = first.moved(second.room())
		return placed{model: model{text: fmt.Sprint(first, "; ", second)}, pieces: []placed{first, second}, all: slices.Concat(first.indices(), second.indices()), to: n}
	}
	return repeated(blocksOf(1, 1), 0, n)
}

// An input is the elements of an aggregate, and its options.
type input[T any] struct {
	view    dtype.View[T]
	values  []T    // packed
	skipped []bool // by the options
	opts    []kernels.Option
	text    string
}

func drawInput[T any](t testkit.Trial, a *arenas, s *sampler, of population[T], shape []int) (in input[T]) {
	p := drawPlacement(t, shape)
	indices := p.indices()
	var valid kernels.Option
	valid, in.skipped, in.text = drawBitmap(t, a, s, len(indices))
	workers, skipNaN := testkit.Pick(t, 1, 2, 3, 0, 8, 1000), of.isNaN != nil && t.Chance(3)
	in.opts = []kernels.Option{valid, kernels.Parallel(workers)}
	if skipNaN {
		in.opts = slices.Insert(in.opts, t.Between(0, 2), kernels.SkipNaN())
		s.nanOneIn = testkit.Pick(t, 5, 100, 2, 1, 0)
	}
	in.text += fmt.Sprintf(", SkipNaN %v, %d workers, %v", skipNaN, workers, p)

	memory := of.allocate(t, a.x, p.room())
	garbage := testkit.Several(7, func() T { return of.garbage(s) })
	for i := range memory {
		memory[i] = garbage[i%len(garbage)]
	}
	for i, at := range indices {
		if !in.skipped[i] {
			memory[at] = of.draw(s)
		}
	}
	in.view, in.values = view(memory, p), of.allocate(t, nil, len(indices))
	for i, at := range indices {
		in.values[i] = memory[at]
		in.skipped[i] = in.skipped[i] || skipNaN && of.isNaN(memory[at])
	}
	return in
}

// drawBitmap returns the shortest bitmap that will do, with random bits around those that count.
func drawBitmap(t testkit.Trial, a *arenas, s *sampler, n int) (_ kernels.Option, skipped []bool, text string) {
	skipped = make([]bool, n)
	if t.Chance(3) {
		return testkit.Pick(t, kernels.Option{}, kernels.Valid(nil, 5)), skipped, "no bitmap"
	}
	offset, percent, run := t.Between(0, 130), testkit.Pick(t, 50, 10, 1, 99, 0, 100), testkit.Pick(t, 1, 1, 1, 70, 1500)
	bitmap := guarded[byte](t, a.bitmap, (offset+n+7)/8)
	for i := range bitmap {
		bitmap[i] = byte(s.Uint32())
	}
	isNull := false
	for i := range skipped {
		if i%run == 0 {
			isNull = s.IntN(100) < percent
		}
		skipped[i] = isNull
		at, bit := (offset+i)/8, byte(1)<<((offset+i)%8)
		bitmap[at] |= bit
		if isNull {
			bitmap[at] &^= bit
		}
	}
	return kernels.Valid(bitmap, offset), skipped, fmt.Sprintf("%d%% nulls in runs of %d from bit %d", percent, run, offset)
}

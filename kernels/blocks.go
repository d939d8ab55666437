package kernels

import (
	"sync"
	"unsafe"

	"github.com/allfold/allfold/kernels/asm"
)

// These run the Totals and Dot kernels. No element of theirs is longer than 8 bytes, or has a pointer.

type block [asm.LongestBlock]uint64

var blocks = sync.Pool{New: func() any { return new(block) }}

func borrowBlock[T any]() []T {
	return unsafe.Slice((*T)(unsafe.Pointer(blocks.Get().(*block))), asm.LongestBlock)
}

func returnBlock[T any](b []T) { blocks.Put((*block)(base(b))) }

// totalBlocks runs the Totals kernel on x, or else dot on x and y. It is never inlined because its prologue is the preemption point.
//
//go:noinline
func (k *kernel) totalBlocks(dot asm.Dot, dst, x, y unsafe.Pointer, count, block, stride int) {
	for i := 0; raceEnabled && i < count; i++ {
		reportAccess(dst, count*k.size, unsafe.Add(x, i*stride), unsafe.Add(y, i*stride), block*k.size)
	}
	if dot == nil {
		k.totals(dst, x, count, block, stride)
	} else {
		dot(dst, x, y, count, block, stride)
	}
}

// totalAdjacent totals n > 0 adjacent elements.
func (k *kernel) totalAdjacent(dst, x unsafe.Pointer, n int) { k.totalProducts(nil, dst, x, x, n) }

// totalProducts is totalAdjacent for the products of x and y, unless dot is nil.
func (k *kernel) totalProducts(dot asm.Dot, dst, x, y unsafe.Pointer, n int) {
	if n <= asm.LongestBlock {
		k.totalBlocks(dot, dst, x, y, 1, n, 0)
		return
	}
	var few [32]uint64
	unit, terms := blockUnit(n), forAssembly(&few)
	count := (n-1)/unit + 1
	if count > len(few) {
		many := borrowBlock[uint64]()
		defer returnBlock(many)
		terms = base(many)
	}
	for i, done := 0, 0; i < count; i += done {
		term, at, whole := unsafe.Add(terms, i*k.size), i*unit*k.size, n/unit-i
		if done = min(whole, len(few)); unit == asm.LongestBlock && done > 0 {
			k.totalBlocks(dot, term, unsafe.Add(x, at), unsafe.Add(y, at), done, unit, unit*k.size)
			continue
		}
		done = 1
		k.totalProducts(dot, term, unsafe.Add(x, at), unsafe.Add(y, at), min(unit, n-i*unit))
	}
	k.totals(dst, terms, 1, count, 0)
}

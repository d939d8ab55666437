package buffer

import (
	"math/bits"
	"sync"
)

// Scratch is pooled memory.
type Scratch struct{ Bytes []byte }

// pools holds Scratch by the logarithm of its size.
var pools [bits.UintSize]sync.Pool

func class(bytes int) int { return bits.Len(uint(max(bytes, 256) - 1)) }

// Borrow returns at least so many bytes, which start on a cache line.
func Borrow(bytes int) *Scratch {
	if s, ok := pools[class(bytes)].Get().(*Scratch); ok {
		return s
	}
	return &Scratch{Allocate(1 << class(bytes))}
}

// Return gives s back. It may be nil.
func (s *Scratch) Return() {
	if s != nil {
		pools[class(len(s.Bytes))].Put(s)
	}
}

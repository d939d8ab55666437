package board

import (
	"sync/atomic"
	"unsafe"

	"github.com/allfold/allfold/coll/internal/buffer"
)

const (
	// line keeps counters apart. CPUs fetch 64-byte lines in pairs.
	line = 128
	// inlineBytes of data share the cache line of a cell's header.
	inlineBytes = 48
	cellBytes   = 1024
	// Longer data starts on a line of its own.
	inlineAt, dataAt = 0, inlineBytes
)

type cell struct {
	call  atomic.Uint64
	stamp uint64
	data  [inlineBytes + cellBytes]byte
	_     [line - 64]byte
}

type counter struct {
	atomic.Uint64
	_ [line - 8]byte
}

type desk struct {
	cells  [2]cell
	done   counter // the last call whose share this member has finished
	closed counter // member 0's only: the last call that all have finished
	pinned counter // 1 while this member touches the buffers of others
}

// A Room is the memory that the members of one communicator share.
type Room struct {
	desks    []desk
	asleepOn []atomic.Int32 // by member: whom it is parked on, plus one
	sleepers []atomic.Int32 // by member: how many are parked on it

	shortBytes int // the most that a call may post in a cell; negative if none may
	quickSpins int

	loans   []loan
	revoked atomic.Bool // a call has failed, and its buffers are the user's again
}

// NewRoom returns a room for goroutines.
func NewRoom(members int, crowded bool) *Room {
	memory := buffer.Allocate(members * int(unsafe.Sizeof(desk{})+8))
	r := &Room{loans: make([]loan, members), quickSpins: 1, shortBytes: cellBytes}
	r.desks, memory = carve[desk](memory, members)
	r.asleepOn, memory = carve[atomic.Int32](memory, members)
	r.sleepers, _ = carve[atomic.Int32](memory, members)
	if !crowded {
		r.quickSpins, r.shortBytes = 2000, 128
	}
	// On the short path every member reads every cell, which is quadratic work.
	switch {
	case members > 64:
		r.shortBytes = -1
	case members > 16:
		r.shortBytes = inlineBytes
	}
	return r
}

// carve takes n values off the front of memory.
func carve[T any](memory []byte, n int) (values []T, rest []byte) {
	rest = memory[n*int(unsafe.Sizeof(*new(T))):]
	return unsafe.Slice((*T)(unsafe.Pointer(&memory[0])), n), rest
}

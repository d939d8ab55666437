package shm

import (
	"math/bits"
	"sync/atomic"
	"unsafe"

	"github.com/allfold/allfold/coll/internal/buffer"
)

const (
	// line keeps apart what different cores write. CPUs fetch 64-byte lines in pairs.
	line, page  = 128, 4 << 10
	inlineBytes = line - 8
	leastRing   = 4 << 10
	// A long part goes in quarters, so the reader copies out while the writer copies in. Each costs a cache miss.
	leastPiece = 16 << 10
)

// A cell is one write: inline if it is short, and else in the data ring. So a short
// message is one cache line, with its header and its flag.
type cell struct {
	// From the top: 32 bits that count cells from 1; 8 of placement; 24 of length.
	word   atomic.Uint64
	inline [inlineBytes]byte
}

// A placement is 0 for inline data, and else inRing plus the padding before the data there. With endsPage the next data
// starts on a new page, where the reader's prefetcher does not take away the lines that the writer has claimed for it.
const inRing, endsPage, paddingBits = 1 << 7, 1 << 6, 1<<6 - 1

// The state of one direction. Each word has one writer, so a process that dies can hold up nobody but its peer.
type channelState struct {
	freed   atomic.Uint64 // what the reader is done with, as a position
	_       [line - 8]byte
	blocked atomic.Uint32 // the writer wants its doorbell rung when there is room
	closed  atomic.Uint32 // by the writer
	_       [line - 8]byte
}

// A position counts the cells and the bytes of the data ring that have been used. Both wrap.
type position struct{ cells, bytes uint32 }

// A channel is one direction between two processes, as one of them sees it.
type channel struct {
	*channelState
	cells []cell
	ring  []byte
	at    position
	known position // the last value of freed that this side has read or written
}

// A Shape is what the layout of a transport's segment depends on.
type Shape struct {
	Ranks        int
	InboundBytes int // a power of two, which a rank's incoming data rings share
}

func (s Shape) ringBytes() int { return max(leastRing, s.InboundBytes>>bits.Len(uint(s.Ranks-2))) }
func (s Shape) cellCount() int { return min(64, s.ringBytes()/512) }

func (s Shape) channelBytes() int {
	return wholePages(int(unsafe.Sizeof(channelState{}))+s.cellCount()*line) + s.ringBytes()
}

func wholePages(bytes int) int { return (bytes + page - 1) &^ (page - 1) }

// newChannel takes memory of channelBytes.
func (s Shape) newChannel(memory []byte) (c channel) {
	state, memory := buffer.Carve[channelState](memory, 1)
	c.cells, memory = buffer.Carve[cell](memory, s.cellCount())
	c.channelState, c.ring = &state[0], memory[len(memory)-s.ringBytes():]
	return c
}

func (c *channel) cell() *cell { return &c.cells[int(c.at.cells)&(len(c.cells)-1)] }

// rest returns the data ring from the position on, as far as it goes without wrapping.
func (c *channel) rest() []byte { return c.ring[int(c.at.bytes)&(len(c.ring)-1):] }

// used returns how much of the ring a cell takes at the position. The next starts on a cache line of its own.
func (c *channel) used(placement, bytes int) int {
	switch end := placement&paddingBits + bytes; {
	case placement == 0:
		return 0
	case placement&endsPage != 0:
		return end + -(int(c.at.bytes)+end)&(page-1)
	default:
		return (end + 63) &^ 63
	}
}

// advance passes a cell that has used so many bytes of the ring.
func (c *channel) advance(used int) {
	c.at.cells++
	c.at.bytes += uint32(used)
}

// publish hands the reader a cell.
func (c *channel) publish(placement, bytes int) {
	c.cell().word.Store(uint64(c.at.cells+1)<<32 | uint64(placement)<<24 | uint64(bytes))
	c.advance(c.used(placement, bytes))
}

// contents returns the data of a cell with that word, and how much of the ring it uses.
func (c *channel) contents(word uint64) (data []byte, used int) {
	placement, bytes := int(uint8(word>>24)), int(word&(1<<24-1))
	if placement == 0 {
		return c.cell().inline[:min(bytes, inlineBytes)], 0
	}
	rest := c.rest()
	data = rest[min(len(rest), placement&paddingBits):]
	return data[:min(len(data), bytes)], min(len(rest), c.used(placement, bytes))
}

func (c *channel) hasNext() bool { return uint32(c.cell().word.Load()>>32) == c.at.cells+1 }

// room returns how much of the ring a write may use, or -1 if there is no cell.
func (c *channel) room() int {
	if int(c.at.cells-c.known.cells) == len(c.cells) {
		return -1
	}
	return len(c.ring) - int(c.at.bytes-c.known.bytes)
}

// roomFor is room. It reads the reader's cache line only if it has to.
func (c *channel) roomFor(bytes int) int {
	if c.room() < bytes {
		freed := c.freed.Load()
		c.known = position{uint32(freed >> 32), uint32(freed)}
	}
	return c.room()
}

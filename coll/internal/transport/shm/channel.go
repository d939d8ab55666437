package shm

import (
	"math/bits"
	"sync/atomic"
	"unsafe"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/cache"
	"github.com/allfold/allfold/coll/internal/threshold"
)

const (
	// line keeps apart what different cores write. CPUs fetch 64-byte lines in pairs.
	line = 128
	// page is the span that x86 prefetchers stay within, whatever the size of the system's pages.
	// Rounding to those would only make short channels take more memory.
	page = 4 << 10
	// Of a cell's inline data, firstLineBytes share the cache line of its word.
	inlineBytes, firstLineBytes = line - 8, 64 - 8
	_                           = uint(inlineBytes-32-threshold.ChannelInline) + uint(32+threshold.ChannelInline-inlineBytes) // they agree
	leastRing                   = 4 << 10
	// A long part goes in quarters, so the reader copies out while the writer copies in. Each costs a cache miss.
	leastPiece = threshold.Piece
)

// A cell is one write: inline if it is short, and else in a fragment or the data ring. So a short
// message is one cache line, with its header and its flag.
type cell struct {
	// From the top: 24 bits that count cells from 1; 16 of placement; 4 that say how many cells are likely to follow at once; 20 of length.
	word   atomic.Uint64
	inline [inlineBytes]byte
}

// A placement is 0 for inline data. Otherwise its low bits are the padding before the data.
type placement uint16

const (
	paddingBits placement = 1<<6 - 1
	inRing      placement = 1 << 6
	// With endsPage the ring's next data starts on a new page, where the reader's prefetcher
	// does not take away the lines that the writer has claimed for it.
	endsPage placement = 1 << 8
	// With inFragment the high byte is the fragment's number.
	inFragment placement = 1 << 7
)

func fragmentPlacement(number uint8) placement { return inFragment | placement(number)<<8 }

func (p placement) padding() int    { return int(p & paddingBits) }
func (p placement) fragment() uint8 { return uint8(p >> 8) }

const countShift, placementShift, followersShift, mostFollowers = 40, 24, 20, 1<<4 - 1

func unpack(word uint64) (_ placement, bytes int) {
	return placement(word >> placementShift), int(word & (1<<followersShift - 1))
}

// The state of one direction. Each word has one writer, so a process that dies can hold up nobody but its peer.
type channelState struct {
	freed    atomic.Uint64 // what the reader is done with, as a position
	_        [line - 8]byte
	blocked  atomic.Uint32 // the writer wants its doorbell rung when there is room
	closed   atomic.Uint32 // by the writer
	withheld atomic.Bool   // the writer has frames for which there was no room
	_        [line - 12]byte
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
	InboundBytes int // a power of two up to 2 MiB, which a rank's incoming data rings share
}

func (s Shape) ringBytes() int { return max(leastRing, s.InboundBytes>>bits.Len(uint(s.Ranks-2))) }
func (s Shape) cellCount() int { return min(64, s.ringBytes()/512) }

// pairBytes is the size of two processes' fragments: about as much as their rings, or 0 if those are short.
func (s Shape) pairBytes() int { return 2 * (s.ringBytes() / mostPiece) * fragmentBytes }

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

func (c *channel) cellAt(count uint32) *cell { return &c.cells[cache.CellIndex(count, len(c.cells))] }
func (c *channel) cell() *cell               { return c.cellAt(c.at.cells) }

// claim starts fetching the lines that a write of so many bytes uses of a cell, so many ahead of the position.
func (c *channel) claim(ahead, bytes int) {
	if bytes > inlineBytes {
		bytes = 0
	}
	cache.WillFill(c.cellAt(c.at.cells+uint32(ahead)), 8+bytes)
}

// rest returns the data ring from the position on, as far as it goes without wrapping.
func (c *channel) rest() []byte { return c.ring[int(c.at.bytes)&(len(c.ring)-1):] }

// used returns how much of the ring a cell takes at the position. The next starts on a cache line of its own.
func (c *channel) used(p placement, bytes int) int {
	end := p.padding() + bytes
	switch {
	case p&endsPage != 0:
		return end + -(int(c.at.bytes)+end)&(page-1)
	default:
		return (end + 63) &^ 63
	}
}

// advance passes a cell.
func (c *channel) advance(p placement, bytes int) {
	c.at.cells++
	if p&inRing != 0 {
		c.at.bytes += uint32(c.used(p, bytes))
	}
}

// next is the count in the word of the cell at the position, once that is published.
func (c *channel) next() uint64 { return countAfter(c.at.cells) }

func countAfter(cells uint32) uint64 { return uint64(cells+1) & (1<<(64-countShift) - 1) }

// publish hands the reader a cell.
func (c *channel) publish(p placement, bytes, followers int) {
	cell, word := c.cell(), c.next()<<countShift|uint64(p)<<placementShift|uint64(followers)<<followersShift|uint64(bytes)
	c.advance(p, bytes)
	cell.word.Store(word)
}

func (c *channel) hasNext() bool { return c.cell().word.Load()>>countShift == c.next() }

// await returns the word of the cell at a count, if that is published within so many polls.
func (c *channel) await(cells uint32, polls int) (word uint64, published bool) {
	for cell, count := c.cellAt(cells), countAfter(cells); polls > 0; polls-- {
		if word := cell.word.Load(); word>>countShift == count {
			return word, true
		}
	}
	return 0, false
}

func (c *channel) isFreeingDue() bool {
	return 4*int(c.at.cells-c.known.cells) >= len(c.cells) || int(c.at.bytes-c.known.bytes) >= len(c.ring)>>2
}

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
		c.readFreed()
	}
	return c.room()
}

func (c *channel) hasCells(n int) bool {
	if int(c.at.cells-c.known.cells)+n > len(c.cells) {
		c.readFreed()
	}
	return int(c.at.cells-c.known.cells)+n <= len(c.cells)
}

func (c *channel) readFreed() {
	freed := c.freed.Load()
	c.known = position{uint32(freed >> 32), uint32(freed)}
}

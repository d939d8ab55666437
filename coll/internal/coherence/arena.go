//go:build linux && amd64

package main

import (
	"fmt"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/allfold/allfold/coll/internal/buffer"
)

const (
	// The plugin is compiled for these addresses, and takes any access to the watched ones for a rank's. So they lie
	// above 1<<46, below which Go puts its heap at random, and below 0x5500_0000_0000, where Linux starts to load qemu.
	ledgerAddress  = 0x5000_0000_0000
	watchedAddress = 0x5100_0000_0000
	mostWatched    = 1 << 40

	lineBytes = 64
	pageBytes = 4096
)

// A ledger is the start of the plugin's Ledger.
type ledger struct {
	running      atomic.Uint64
	ranks, words uint64
	crossings    uint64
	firstUses    uint64
}

// An arena is the memory that the plugin watches, and the plugin's counts. There is one at a time.
type arena struct {
	*ledger
	transfers []uint64 // by rank
	free      []byte
	mappings  [][]byte
}

// newArena returns zeroed memory that no rank has in its cache.
func newArena(ranks, bytes int) (*arena, error) {
	words := ceilDiv(ranks, 64)
	books, err := mapAt(ledgerAddress, pageBytes+8*(ranks+words*ceilDiv(bytes, lineBytes)))
	if err != nil {
		return nil, err
	}
	watched, err := mapAt(watchedAddress, bytes)
	if err != nil {
		unmap(books)
		return nil, err
	}
	header, rest := buffer.Carve[ledger](books, 1)
	a := &arena{ledger: &header[0], free: watched, mappings: [][]byte{books, watched}}
	a.ranks, a.words = uint64(ranks), uint64(words)
	a.transfers, _ = buffer.Carve[uint64](rest, ranks)
	return a, nil
}

// take returns memory that starts on a page.
func (a *arena) take(bytes int) []byte {
	memory := a.free[:bytes:bytes]
	a.free = a.free[wholePages(bytes):]
	return memory
}

func (a *arena) takeElements(n int) []int64 {
	if n == 0 {
		return nil
	}
	elements, _ := buffer.Carve[int64](a.take(n*elementBytes), n)
	return elements
}

// runAs charges the accesses that follow to a rank.
func (a *arena) runAs(rank int) { a.running.Store(uint64(rank)) }

func (a *arena) clearCounts() {
	clear(a.transfers)
	a.crossings, a.firstUses = 0, 0
}

func (a *arena) close() {
	for _, memory := range a.mappings {
		unmap(memory)
	}
}

// mapAt needs unsafe since unix.Mmap takes no address.
func mapAt(address uintptr, bytes int) ([]byte, error) {
	const flags = unix.MAP_PRIVATE | unix.MAP_ANONYMOUS | unix.MAP_NORESERVE | unix.MAP_FIXED_NOREPLACE
	start, err := unix.MmapPtr(-1, 0, unsafe.Add(nil, address), uintptr(bytes), unix.PROT_READ|unix.PROT_WRITE, flags)
	if err != nil {
		return nil, fmt.Errorf("mapping %d bytes at %#x: %w", bytes, address, err)
	}
	return unsafe.Slice((*byte)(start), bytes), nil
}

func unmap(memory []byte) {
	_ = unix.MunmapPtr(unsafe.Pointer(&memory[0]), uintptr(len(memory))) // it fails only for a bad range
}

func ceilDiv(n, unit int) int  { return (n + unit - 1) / unit }
func wholePages(bytes int) int { return ceilDiv(bytes, pageBytes) * pageBytes }

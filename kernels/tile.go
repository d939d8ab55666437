package kernels

import (
	"unsafe"

	"github.com/allfold/allfold/kernels/asm"
)

// These total n packed operands of so many lanes in one tile, with a call of a kernel for each level of the tree.

func (k *kernel) fitsTile(n, lanes int) bool {
	held := n
	if k.order == Commutative {
		held = min(n, asm.WidestRow)
	}
	return n <= asm.LongestBlock && int64(held)*int64(lanes)*int64(k.size) <= tileBytes
}

func (k *kernel) totalInTile(dst, x array, n, lanes int) {
	if n == 1 {
		k.element.copy(dst, x, lanes)
		return
	}
	if lanes == 1 && k.serial.kernel != nil {
		k.serial.sum(dst, x, n)
		return
	}
	if n == 2 {
		k.reduceChunk(dst.first, x.first, x.from(lanes).first, lanes)
		return
	}
	if k.columns != nil && n <= 2*asm.MostColumns {
		sumFewRows(k.columns, dst, x, lanes, n)
		return
	}
	tile := array{k.tiles.Get().(unsafe.Pointer), k.size}
	if k.order == Commutative {
		k.halveRows(tile, x, n, lanes)
	} else {
		k.pairNeighbours(tile, x, n, lanes)
	}
	k.reduceChunk(dst.first, tile.first, tile.from(lanes).first, lanes)
	k.tiles.Put(tile.first)
}

// halveRows leaves two operands in the tile.
func (k *kernel) halveRows(tile, x array, n, lanes int) {
	width, end := min(firstPart(n), asm.WidestRow)*lanes, n*lanes
	for row, above := width, x; row < end; row, above = row+width, tile {
		missing := max(0, row+width-end) // from the left of a short row
		if missing > 0 && row == width {
			k.element.copy(tile, x, missing)
		}
		k.reduceChunk(tile.from(missing).first, above.from(missing).first, x.from(row).first, width-missing)
	}
	for half := width / 2; half > lanes; half /= 2 {
		k.reduceChunk(tile.first, tile.first, tile.from(half).first, half)
	}
}

// pairNeighbours does the same in order. Each pass pairs the operands off, and carries an odd one over.
func (k *kernel) pairNeighbours(tile, x array, n, lanes int) {
	for bytes := lanes * k.size; n > 2; n, x = (n+1)/2, tile {
		if k.strided != nil {
			k.reduceBlocks(tile.first, x.first, x.after(bytes).first, n/2, lanes, bytes, 2*bytes, 2*bytes)
		} else {
			k.element.pairOff(k, tile, x, n/2, lanes)
		}
		if n%2 == 1 {
			k.element.copy(tile.from(n/2*lanes), x.from((n-1)*lanes), lanes)
		}
	}
}

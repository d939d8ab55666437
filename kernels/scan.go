package kernels

import "github.com/allfold/allfold/kernels/asm"

// Scan sets dst[i] to src[0] op ... op src[i]. dst may be src; any other overlap, or unequal lengths, is an error.
//
// A [Sum] of floats takes the elements after the first in groups of eight. It sums each prefix of a group as a
// tree, and adds that to the last result before the group. So the bits depend on neither the instruction set
// nor the elements that follow, and sums of numbers that are not negative never decrease. Every other op gives
// what the serial loop does. Built-in ops on halves work in float32, and round each result once.
func Scan[T any](dst, src []T, op Op[T]) error {
	k := op.untyped()
	if err := checkScan(dst, src, k); err != nil || len(src) == 0 {
		return err
	}
	dst[0] = src[0]
	scanAfter(src[0], dst[1:], src[1:], k, false)
	return nil
}

// Exscan is [Scan] up to src[i-1], so dst[0] is op's identity. An op without one is an error.
func Exscan[T any](dst, src []T, op Op[T]) error {
	k := op.untyped()
	switch err := checkScan(dst, src, k); {
	case err != nil:
		return err
	case k.identity.first == nil:
		return errNoIdentity
	case len(src) == 0:
		return nil
	}
	first := src[0]
	dst[0] = *firstOf[T](k.identity)
	if last := len(src) - 1; last > 0 && base(dst) != base(src) {
		dst[1] = first
		scanAfter(first, dst[2:], src[1:last], k, false)
		return nil
	}
	scanAfter(first, dst[1:], src[1:], k, true)
	return nil
}

func checkScan[T any](dst, src []T, k *kernel) error {
	switch {
	case k.check() != nil:
		return k.check()
	case len(dst) != len(src):
		return copyLengthError(len(dst), len(src))
	case straddle(base(dst), base(src), len(dst)*sizeOf[T]()):
		return overlapError("src")
	}
	return nil
}

// scanAfter scans the elements that follow a first one, a block at a time. An exclusive scan in place moves each block's results up while they are in the cache.
func scanAfter[T any](carry T, dst, src []T, k *kernel, exclusive bool) {
	var halves halfScanner
	if k.scan.kernel == nil {
		halves.begin(k, stackArray(&carry))
	}
	for at := 0; at < len(src); at += asm.LongestBlock {
		n := min(asm.LongestBlock, len(src)-at)
		results := dst[at : at+n]
		if k.scan.kernel == nil {
			halves.scan(arrayOf(results), arrayOf(src[at:]), n)
		} else {
			k.scan.apply(arrayOf(results), arrayOf(src[at:]), stackArray(&carry), n)
		}
		last := results[n-1]
		if exclusive {
			copy(results[1:], results)
			results[0] = carry
		}
		carry = last
	}
	halves.wide.giveBack()
}

// A halfScanner scans halves in float32.
type halfScanner struct {
	*kernel
	carry float32
	wide  *scratch
}

func (s *halfScanner) begin(k *kernel, first array) {
	s.kernel, s.wide = k, plainTypes[4].borrow(asm.LongestBlock)
	conversions[k.kind][asm.Float32].apply(stackArray(&s.carry), first, array{}, 1)
}

func (s *halfScanner) scan(dst, src array, n int) {
	conversions[s.kind][asm.Float32].apply(s.wide.array, src, array{}, n)
	s.accumulator.scan.apply(s.wide.array, s.wide.array, stackArray(&s.carry), n)
	s.carry = *firstOf[float32](s.wide.from(n - 1))
	conversions[asm.Float32][s.kind].apply(dst, s.wide.array, array{}, n)
}

// serialScan returns the scan that calls fn for each element.
func serialScan[T any](fn func(left, right T) T) mapping {
	return mappingFor(func(dst, src []T, before *T) {
		carry := *before
		for i := range dst {
			carry = fn(carry, src[i])
			dst[i] = carry
		}
	})
}

// serialSliceScan is serialScan for a function of slices. That gets a tile, since it must not see the caller's stack.
func serialSliceScan[T any](fn func(dst, left, right []T), tiles *kernel) mapping {
	return mappingFor(func(dst, src []T, before *T) {
		tile := borrowTile[T](tiles)
		tile[0] = *before
		for i, left := 0, tile[:1]; i < len(dst); i, left = i+1, dst[i:i+1] {
			fn(dst[i:i+1], left, src[i:i+1])
		}
		returnTile(tiles, tile)
	})
}

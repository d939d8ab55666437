// Package fold applies a job's op to the operands of several ranks, in rank order.
package fold

import (
	"cmp"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
)

// A Folder applies a job's op, and has the memory for that.
type Folder struct{ memory [scratchAreas][]byte }

// Scan uses areas 0 and 1, and Fold neither. They leave Result alone.
const (
	Result = 2 + iota
	accumulator
	scratchAreas
)

// Scratch returns one of the areas, with at least so many bytes.
func (f *Folder) Scratch(area, bytes int) []byte {
	if bytes >= len(f.memory[area]) {
		f.memory[area] = buffer.Allocate(bytes + 1)
	}
	return f.memory[area][:bytes]
}

// Temporary returns memory for n of the job's elements.
func (f *Folder) Temporary(area int, job *call.Job, n int) buffer.Buffer {
	return f.elements(area, job.Element, n)
}

func (f *Folder) elements(area int, e *buffer.Element, n int) buffer.Buffer {
	return e.Over(f.Scratch(area, n*e.Size), n)
}

// Operands returns a member's part of the elements in hand.
type Operands func(member int) buffer.Buffer

// Fold reduces what one or more members have, in their order, and divides an average. result may be one of the first two.
func (f *Folder) Fold(job *call.Job, result buffer.Buffer, first, end int, has Operands) (err error) {
	switch {
	case job.Wide && (end-first > 2 || job.Divisor != 0): // a single addition rounds once as it is
		return f.foldWide(job, result, first, end, has)
	case first+1 == end:
		err = buffer.Copy(result, has(first))
	default:
		err = Left(result, has(first), first+1, end, has, func(dst, left, right buffer.Buffer) error {
			return job.Element.Reduce(dst, left, right, job.Reducer)
		})
	}
	if job.Divisor != 0 && err == nil {
		err = job.Float.Divide(result, job.Divisor)
	}
	return err
}

// Left sets result to (left op has(next)) op has(next+1), and so on. It is small enough to be inlined with its functions.
func Left[X any](result, left X, next, end int, has func(member int) X, reduce func(dst, left, right X) error) (err error) {
	for ; next < end && err == nil; next++ {
		left, err = result, reduce(result, left, has(next))
	}
	return err
}

// foldWide sums halves in float32, and rounds once.
func (f *Folder) foldWide(job *call.Job, result buffer.Buffer, first, end int, has Operands) (err error) {
	for at := 0; at < result.Len() && err == nil; at += buffer.TileLen {
		tile := result.Window(at, buffer.TileLen)
		sum := f.elements(accumulator, buffer.Single, tile.Len())
		part := func(member int) buffer.Buffer { return has(member).Sub(at, sum.Len()) }
		err = job.Float.Convert(sum, part(first))
		if err == nil {
			err = Left(sum, sum, first+1, end, part, job.Float.Accumulate)
		}
		if err == nil {
			err = finishSum(job, tile, sum, job.Divisor)
		}
	}
	return err
}

// finishSum divides a sum in place, unless divisor is 0, and rounds it into dst.
func finishSum(job *call.Job, dst, sum buffer.Buffer, divisor float32) error {
	if divisor != 0 {
		if err := job.Float.Divide(sum, divisor); err != nil {
			return err
		}
	}
	return job.Float.Convert(dst, sum)
}

// Scan gives every member its prefix of n elements. It reads a member's src before it writes its dst, which may be the same.
func (f *Folder) Scan(job *call.Job, n int, src, dst Operands) (err error) {
	element := job.Element
	reduce := func(dst, left, right buffer.Buffer) error { return job.Element.Reduce(dst, left, right, job.Reducer) }
	if job.Wide {
		element, reduce = buffer.Single, job.Float.Accumulate
	}
	deliver := func(member int, prefix buffer.Buffer) error {
		if !job.Average {
			return job.Float.Convert(dst(member), prefix)
		}
		sum, divisor := f.elements(accumulator, element, n), job.Collective.Operands(member, job.Peers.Size)
		return cmp.Or(buffer.Copy(sum, prefix), finishSum(job, dst(member), sum, float32(divisor)))
	}
	var before buffer.Buffer
	for member := 0; member < job.Peers.Size && err == nil; member++ {
		prefix := f.elements(member%2, element, n)
		if member == 0 {
			err = job.Float.Convert(prefix, src(member))
		} else {
			err = reduce(prefix, before, src(member))
		}
		switch {
		case err != nil:
		case job.Collective == call.Scan:
			err = deliver(member, prefix)
		case member > 0:
			err = deliver(member, before)
		}
		before = prefix
	}
	return err
}

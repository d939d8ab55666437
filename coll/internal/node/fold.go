package node

import (
	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
)

// operands returns what a member has for the result in hand.
type operands func(member int) buffer.Buffer

// fold reduces what a range of members have, in their order, and divides an average. result may be one of the first two.
func (c *Comm) fold(job *call.Job, result buffer.Buffer, first, end int, has operands) (err error) {
	switch {
	case first == end:
		return nil
	case job.Wide && (end-first > 2 || job.Divisor != 0): // a single addition rounds once as it is
		return c.foldWide(job, result, first, end, has)
	case first+1 == end:
		err = buffer.Copy(result, has(first))
	default:
		err = foldLeft(result, has(first), first+1, end, has, func(dst, left, right buffer.Buffer) error {
			return job.Element.Reduce(dst, left, right, job.Reducer)
		})
	}
	if job.Divisor != 0 && err == nil {
		err = job.Float.Divide(result, job.Divisor)
	}
	return err
}

// foldLeft sets result to (left op has(next)) op has(next+1), and so on. It is small enough to be inlined with its functions.
func foldLeft[X any](result, left X, next, end int, has func(member int) X, reduce func(dst, left, right X) error) (err error) {
	for ; next < end && err == nil; next++ {
		left, err = result, reduce(result, left, has(next))
	}
	return err
}

// foldWide sums halves in float32, and rounds once.
func (c *Comm) foldWide(job *call.Job, result buffer.Buffer, first, end int, has operands) (err error) {
	for at := 0; at < result.Len() && err == nil; at += buffer.TileLen {
		tile := result.Window(at, buffer.TileLen)
		sum := c.accumulator(tile.Len())
		part := func(member int) buffer.Buffer { return has(member).Sub(at, sum.Len()) }
		if err = job.Float.Convert(sum, part(first)); err == nil {
			err = foldLeft(sum, sum, first+1, end, part, job.Float.Accumulate)
		}
		if err == nil {
			err = finishSum(job, tile, sum, job.Divisor)
		}
	}
	return err
}

// accumulator returns memory for n float32s, apart from the temporaries.
func (c *Comm) accumulator(n int) buffer.Buffer {
	return buffer.Single.Over(c.scratchBytes(2, n*buffer.Single.Size), n)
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

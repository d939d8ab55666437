package node

import (
	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/cache"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/fold"
)

// In a long reduction each member folds one share of each step, in rank order, so that no member's
// traffic grows with their number. A line of src moves to its share's owner and back, and a line of the
// result to each member that wants it: three transfers for an Allreduce.

// A vector is the operands of such a job, cut into steps and shares.
type vector struct {
	*pipeline
	// dst is the job's, except that a ReduceScatter, whose blocks are less than a cache line here, makes all of the result.
	dst     buffer.Buffer
	inPlace bool
	grain   int // the elements of a cache line, at which shares are cut
	stepLen int
	steps   int
}

// A span is some elements of a vector.
type span struct{ at, n int }

func (s span) of(b buffer.Buffer) buffer.Buffer { return b.Window(s.at, s.n) }
func (s span) end() int                         { return s.at + s.n }

// newVector returns a vector of one step.
func newVector(p *pipeline) *vector {
	job := p.job
	v := &p.vector
	v.pipeline, v.dst, v.inPlace = p, job.Dst, job.InPlace
	v.grain, v.stepLen, v.steps = max(1, cache.Line/max(1, job.Element.Size)), job.Len, 1
	if job.Collective == call.ReduceScatter {
		v.dst, v.inPlace = p.folder.Temporary(fold.Result, job, job.Len), false
		p.rest.dst, p.rest.src = job.Dst, v.dst.Sub(job.SrcRange(p.sync.Me))
	}
	return v
}

// cut makes steps of up to so many bytes.
func (v *vector) cut(stepBytes int) {
	job := v.job
	v.stepLen = max(1, stepBytes/max(1, job.Element.Size))
	if round := v.grain * max(job.Local.Size, job.Peers.Size); v.stepLen > round {
		v.stepLen -= v.stepLen % round
	}
	v.steps = max(1, ceilDiv(job.Len, v.stepLen))
}

// whole returns a step. It is empty if there is no such step.
func (v *vector) whole(step int) span {
	if step < 0 || step >= v.steps {
		return span{}
	}
	at := step * v.stepLen
	return span{at, min(v.stepLen, v.job.Len-at)}
}

// width returns the length of a share, if so many divide a step.
func (v *vector) width(whole span, shares int) int {
	return roundUp(ceilDiv(whole.n, shares), v.grain)
}

// share returns one of the shares of a step. The last may be short or empty.
func (s span) share(index, width int) span {
	skipped := min(index*width, s.n)
	return span{s.at + skipped, min(width, s.n-skipped)}
}

// ownShare returns what this member folds in a step.
func (v *vector) ownShare(step int) span {
	whole, local := v.whole(step), v.job.Local
	return whole.share(v.sync.Me-local.First, v.width(whole, local.Size))
}

// eachOtherShare calls do for the shares of a step that are not this member's. Not all start at the same one.
func (v *vector) eachOtherShare(step int, do func(owner int, s span) error) error {
	whole, local := v.whole(step), v.job.Local
	if whole.n == 0 {
		return nil
	}
	width, rank := v.width(whole, local.Size), v.sync.Me-local.First
	shares := ceilDiv(whole.n, width)
	for i, index := 0, rank%shares; i < shares; i++ {
		if index != rank {
			if err := do(local.First+index, whole.share(index, width)); err != nil {
				return err
			}
		}
		index++
		if index == shares {
			index = 0
		}
	}
	return nil
}

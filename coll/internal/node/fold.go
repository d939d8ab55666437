package node

import (
	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
)

// take fills n elements from at on of each block of this member's dst, from what
// the members have for it. A reduction goes to result instead.
func (c *Comm) take(job *call.Job, at, n int, result buffer.Buffer, has func(member int) buffer.Buffer) error {
	first, end := job.Sources(c.me, len(c.flags))
	if !job.Collective.Reduces() {
		for member := first; member < end; member++ {
			if err := c.store(job.DstFor(member).Sub(at, n), has(member)); err != nil {
				return err
			}
		}
		return nil
	}
	return fold(job, result, end, has)
}

// fold reduces what the members below end have, in their order.
func fold(job *call.Job, result buffer.Buffer, end int, has func(member int) buffer.Buffer) error {
	if end <= 1 {
		if end == 0 {
			return nil
		}
		return buffer.Copy(result, has(0))
	}
	for member, partial := 1, has(0); member < end; member, partial = member+1, result {
		if err := job.Element.Reduce(result, partial, has(member), job.Reducer); err != nil {
			return err
		}
	}
	return nil
}

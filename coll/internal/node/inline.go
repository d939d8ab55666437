package node

import (
	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/cache"
	"github.com/allfold/allfold/coll/internal/call"
)

// Under inlineProtocol a member's cell holds all of its src. If all members are inline, the call uses no ring.

func inlineHeaderBytes(parts int) int { return (4*(1+parts) + 7) &^ 7 }

func inlineLength(cell []byte, part int) int { return int(order.Uint32(cell[4+4*part:])) }

// inlineLongest counts the kept part too, which the cell does not hold.
func inlineLongest(cell []byte) int { return int(order.Uint16(cell[2:])) }

// inline returns what an inline member has for this one.
func (c *Comm) inline(job *call.Job, member int) buffer.Buffer {
	cell, mine, before := c.header(member), c.myPart(job), 0
	for part := range mine {
		before += inlineLength(cell, part)
	}
	start := inlineHeaderBytes(partsOf(job, job.Local.Size)) + before*job.Element.Size
	return job.Element.Over(cell[start:], inlineLength(cell, mine))
}

// declareInline posts all parts but the kept one. With their lengths they take so many bytes.
func (c *Comm) declareInline(job *call.Job, kept, bytes, longest int) {
	cell, parts := c.header(c.me), c.pipeline.parts
	draft := c.draft[:]
	if bytes > len(draft) {
		draft = cell
	}
	for part, at := 0, inlineHeaderBytes(parts); part < parts; part++ {
		n := 0
		if block := job.SrcFor(part); part != kept && block.Len() > 0 {
			n = block.Len()
			at += block.PackInto(draft[at:]).Bytes()
		}
		order.PutUint32(draft[4+4*part:], uint32(n))
	}
	draft[0] = byte(inlineProtocol)
	order.PutUint16(draft[2:], uint16(longest))
	if bytes <= len(c.draft) {
		*(*[inlineBytes]byte)(cell) = c.draft
	}
	c.post()
	cache.WillFill(c.cell(c.me, c.calls+1), cellHeaderBytes+bytes) // as in PostShort
}

// collectInline ends a call whose members are all inline.
func (c *Comm) collectInline(job *call.Job) error {
	if job.Collective.Reduces() {
		c.pipeline.width = job.Dst.Len()
		return c.collectBlocks(job, 0)
	}
	first, end := job.Sources(c.me)
	for member := first; member < end; member++ {
		if dst := job.DstFor(member - first); member != c.me {
			dst.UnpackFrom(c.inline(job, member).Memory())
		} else if err := buffer.Copy(dst, job.SrcFor(member)); err != nil {
			return err
		}
	}
	return nil
}

package node

import (
	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
)

// A goroutine exposes its buffers to the other members for one call.
//
// A member is pinned while it looks them up or touches them. A call that fails revokes all exposures
// and waits until nobody is pinned, so nobody touches its buffers once it has ended.

// An exposure lies in the first line of a cell, and so arrives with it. It holds no pointer,
// so the end of a call need not take that line back to clear it. The member's job keeps the buffers alive.
type exposure struct {
	dst, src buffer.Place // buffer.Nowhere if the member's references have them
	srcBlock int
	inPlace  bool
}

// references are the buffers that a Place cannot describe.
type references struct {
	dst, src   buffer.Buffer
	dsts, srcs []buffer.Buffer
	_          [line]byte
}

func (c *Comm) exposeBuffers(job *call.Job) {
	e := exposure{job.Dst.Place(), job.Src.Place(), job.SrcBlock, job.InPlace}
	if c.refers = !job.Dst.Packed() || !job.Src.Packed() || job.Collective.Irregular(); c.refers {
		r := &c.references[c.me]
		r.dst, r.src, r.dsts, r.srcs = job.Dst, job.Src, job.Dsts, job.Srcs
		e.dst, e.src = buffer.Nowhere, buffer.Nowhere
	}
	*c.exposure(c.me) = e
}

func (c *Comm) withdraw() {
	if r := &c.references[c.me]; c.refers {
		r.dst, r.src, r.dsts, r.srcs, c.refers = buffer.Buffer{}, buffer.Buffer{}, nil, nil, false
	}
}

// A member takes its own buffers from its job, since a line that others have read may have left its cache.

func (c *Comm) dstOf(job *call.Job, member int) buffer.Buffer {
	if member == c.me {
		return job.Dst
	} else if place := c.exposure(member).dst; place != buffer.Nowhere {
		return job.Element.At(place)
	}
	return c.references[member].dst
}

func (c *Comm) srcOf(job *call.Job, member int) buffer.Buffer {
	if member == c.me {
		return job.Src
	} else if place := c.exposure(member).src; place != buffer.Nowhere {
		return job.Element.At(place)
	}
	return c.references[member].src
}

func (c *Comm) isInPlace(job *call.Job, member int) bool {
	if member == c.me {
		return job.InPlace
	}
	return c.exposure(member).inPlace
}

// srcBlockOf returns what a member has for a rank.
func (c *Comm) srcBlockOf(job *call.Job, member, rank int) buffer.Buffer {
	switch {
	case !job.Collective.Scatters():
		return c.srcOf(job, member)
	case job.Collective.Irregular():
		return c.references[member].srcs[rank]
	case job.Len == call.Varies:
		n := c.exposure(member).srcBlock
		return c.srcOf(job, member).Sub(rank*n, n)
	}
	return c.srcOf(job, member).Sub(job.SrcRange(rank))
}

// dstBlockOf returns where a member puts a rank's data. It serves Alltoall and Alltoallv only.
func (c *Comm) dstBlockOf(job *call.Job, member, rank int) buffer.Buffer {
	if job.Collective.Irregular() {
		return c.references[member].dsts[rank]
	}
	return c.dstOf(job, member).Sub(job.SrcRange(rank))
}

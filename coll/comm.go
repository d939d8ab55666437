package coll

import (
	"sync/atomic"

	"github.com/allfold/allfold/coll/internal/board"
	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/post"
)

// A Comm is one rank's end of a communicator: a group of ranks that make
// collective calls together. Collectives match in the order they are started,
// so only one goroutine at a time may start them.
type Comm struct {
	box        *post.Box
	rank, size int
	board      *board.Board

	job         call.Job // the last blocking call, so that repeating it skips most checks
	lastElement atomic.Pointer[buffer.Element]
	value       []byte // room for AllreduceValue's operand
}

// Rank returns this rank's number in c, from 0.
func (c *Comm) Rank() int { return c.rank }

// Size returns the number of ranks in c.
func (c *Comm) Size() int { return c.size }

func (c *Comm) valid() bool { return c != nil && c.box != nil }

// elementOf remembers the last element type, since most calls repeat it.
func elementOf[T any](c *Comm) *buffer.Element {
	e := c.lastElement.Load()
	if e == nil || !buffer.Is[T](e) {
		e = buffer.ElementOf[T]()
		c.lastElement.Store(e)
	}
	return e
}

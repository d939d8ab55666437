package progress

import (
	"sync"

	"github.com/allfold/allfold/coll/internal/failure"
	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/coll/internal/match"
)

// A Context is one rank's end of one communicator. It runs one collective at a time.
type Context struct {
	failure.State
	Group
	// Flag is what a collective waits for when it pauses with OnFlag.
	Flag Flag
	// Batch is what it waits for when it pauses with OnTransfers.
	Batch Batch

	engine         *Engine
	posted, probes match.Posted[Transfer]
	unexpected     match.Unexpected[Message]

	ops       opList      // see openOps
	queue     opList      // collectives, in the order they were started
	current   *Collective // the one that has entered, unless its caller runs it without the engine
	streak    uint8       // see mostInStreak
	isChanged bool
	news      chan struct{} // closed at the next change; nil unless somebody is in Await

	failureReported bool // some call has returned the cause of the revocation, or the rank has begun to shrink
}

// A Group is a rank's place among the members of a communicator.
type Group = failure.Group

// NewContext opens a context. The first one of every rank has the same ID.
func (e *Engine) NewContext() *Context {
	e.Lock()
	defer e.Unlock()
	c := &Context{engine: e}
	c.Batch.context = c
	c.Open(&e.detector, e.contexts.nextID, contextWaiter{c})
	e.contexts.byID[e.contexts.nextID] = c
	e.contexts.nextID++
	return c
}

// Connect tells c who its members are. It keeps the slice.
func (c *Context) Connect(members []failure.Address, g Group) {
	c.engine.Lock()
	defer c.engine.Unlock()
	c.SetGroup(members, g)
	c.Group = g
}

func (c *Context) peers() []failure.Address { return c.Members()[c.FirstPeer:][:c.Peers] }

// markChanged has c's ops reviewed once that is safe: a Network may be in the middle of a frame.
func (c *Context) markChanged() {
	if !c.isChanged {
		c.isChanged = true
		c.engine.contexts.changed = append(c.engine.contexts.changed, c)
	}
}

// review fails the ops of the changed contexts that can no longer succeed.
func (e *Engine) review() {
	for len(e.contexts.changed) > 0 {
		last := len(e.contexts.changed) - 1
		c := e.contexts.changed[last]
		e.contexts.changed[last] = nil
		e.contexts.changed = e.contexts.changed[:last]
		c.isChanged = false
		c.Review()
		if c.news != nil {
			close(c.news)
			c.news = nil
		}
		for _, op := range c.openOps().Snapshot() {
			op.failIfHopeless()
		}
	}
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Refuse revokes c over a call that could not start.
func (c *Context) Refuse(f *fault.Fault) {
	c.engine.Lock()
	defer c.engine.Unlock()
	c.Revoke(f)
	c.failureReported = true
}

// NameClosure returns f, but as the error of one call if it is what Close fails them all with. It needs no lock.
func (c *Context) NameClosure(f *fault.Fault, call string) *fault.Fault {
	if f != c.Revoked() || c.Failure() != nil {
		return f
	}
	return fault.At(c.engine.Rank, call, f.Unwrap())
}

// Close fails c's calls and waits until they have ended. Members that wait for c find it gone.
func (c *Context) Close() (first bool) {
	e := c.engine
	e.Lock()
	e.Network.Poll(false) // what has come by now was delivered, even if nobody receives it
	first = c.State.Close()
	e.Unlock()
	Until(func() bool {
		e.Lock()
		defer e.Unlock()
		if c.hasCalls() {
			e.pollElsewhere()
		}
		if c.Running() || c.hasCalls() {
			return false
		}
		if first {
			c.retire()
		}
		return true
	})
	return first
}

// hasCalls reports whether an op of c is open, or any is unreported: it may be a Set with members on c.
func (c *Context) hasCalls() bool {
	return c.openOps().First() != nil || c.engine.unreported.First() != nil
}

// pollElsewhere is pollOnce on another goroutine, for a caller that the user's code must not end.
func (e *Engine) pollElsewhere() {
	var polling sync.WaitGroup
	polling.Go(func() {
		e.Lock()
		defer e.Unlock()
		e.pollOnce()
	})
	e.Unlock()
	polling.Wait()
	e.Lock()
}

func (c *Context) retire() {
	e := c.engine
	delete(e.contexts.byID, c.Address().Context)
	e.contexts.last = nil
	for _, m := range c.unexpected.Clear() {
		m.Source.Discard()
	}
	c.Retire()
	c.Flag = nil // the detector remembers c for a while
}

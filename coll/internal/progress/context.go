package progress

import (
	"sync"
	"time"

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
	news      chan struct{} // closed at the next change; nil unless somebody is in awaitNews

	diagnosing bool        // a deadline, for which one survey is enough
	successor  int         // one more than the rank that was last checked for a revocation's sake,
	recheck    *time.Timer // and what checks it again

	failureReported bool // some call has returned the cause of the revocation, or the rank has begun to shrink

	wildcard    wildcard
	probeMisses probeMisses
}

// A Group is who takes part in a communicator.
type Group struct {
	Member int // this rank
	// Point-to-point calls name the members from FirstPeer on, so many of them.
	FirstPeer, Peers int
	MemberOf         func(rank int) int
	Shared           *failure.Shared // nil unless the members are goroutines
}

// NewContext opens a context. The first one of every rank has the same ID.
func (e *Engine) NewContext() *Context {
	e.Lock()
	defer e.Unlock()
	c := &Context{engine: e}
	c.Batch.context = c
	c.Open(&e.detector, e.nextContext, c.markChanged)
	e.contexts[e.nextContext] = c
	e.nextContext++
	return c
}

// Connect tells c who its members are. It keeps the slice.
func (c *Context) Connect(members []failure.Address, g Group) {
	c.engine.Lock()
	defer c.engine.Unlock()
	c.SetGroup(failure.Group{Members: members, Member: g.Member, MemberOf: g.MemberOf, Shared: g.Shared})
	c.Group = g
}

func (c *Context) peers() []failure.Address { return c.Members()[c.FirstPeer:][:c.Peers] }

// markChanged has c's ops reviewed once that is safe: a Network may be in the middle of a frame.
func (c *Context) markChanged() {
	if !c.isChanged {
		c.isChanged, c.engine.changed = true, append(c.engine.changed, c)
	}
}

// review fails the ops of the changed contexts that can no longer succeed.
func (e *Engine) review() {
	for len(e.changed) > 0 {
		last := len(e.changed) - 1
		c := e.changed[last]
		c.isChanged, e.changed[last], e.changed = false, nil, e.changed[:last]
		c.passOnRevocation()
		if c.AdvanceAgreement(); c.news != nil {
			close(c.news)
			c.news = nil
		}
		for _, op := range c.openOps().Snapshot() {
			op.failIfHopeless()
		}
	}
}

// passOnRevocation keeps an eye on the member that has to spread it further. No op is open that would.
func (c *Context) passOnRevocation() {
	e := c.engine
	rank, ok := c.InformSuccessor()
	if !ok || c.successor == rank+1 {
		return
	}
	c.successor = rank + 1
	e.Network.Check(rank)
	if e.Attend(); c.recheck != nil || e.contexts[c.Address().Context] == nil {
		return
	}
	c.recheck = time.AfterFunc(longestInquiry, func() {
		e.Lock()
		defer e.Unlock()
		if c.recheck != nil && !e.stopped {
			e.Network.Check(c.successor - 1)
			e.Kick()
			c.recheck.Reset(longestInquiry)
		}
	})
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
	delete(e.contexts, c.Address().Context)
	if e.lastContext = nil; c.recheck != nil {
		c.recheck.Stop()
		c.recheck = nil
	}
	for _, m := range c.unexpected.Clear() {
		m.Source.Discard()
	}
	c.Retire()
	c.Flag = nil // the detector remembers c for a while
}

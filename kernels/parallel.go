package kernels

import (
	"runtime"
	"sync"
	"sync/atomic"
)

const (
	// Below leastParallel elements, one core is done by the time that another has woken.
	leastParallel = 1 << 17
	// Workers take about partLen elements at a time, so one that comes late or is slow holds nobody up.
	partLen = 1 << 15
	// A worker's stretch of a row has at least leastLanes, or its reads from memory would be short.
	leastLanes = 512
)

// cutForWorkers fails if a piece has too few parts to keep them busy. Its blocks will have more.
func (w *worker) cutForWorkers(p piece) (_ cut, ok bool) {
	c := cut{p, max(1, partLen/(p.n*p.lanes))}
	if p.slabs == 1 {
		c.each = max(leastLanes, partLen/p.n)
	}
	const partsEach = 2
	return c, c.parts()/partsEach >= min(w.workers, p.len()/partLen/partsEach)
}

// A crew is the workers of one cut.
type crew struct {
	job
	cut
	dst     array
	ownView anyView

	next    atomic.Int64 // part
	pending sync.WaitGroup

	failed  atomic.Bool
	failure any // what a worker has panicked with; nil after runtime.Goexit
}

// inParallel is totals for the parts of a cut. If a user's function panics or
// exits its goroutine, the caller does the same, once no part is being worked on.
func (w *worker) inParallel(dst array, parts cut) {
	c, shared := &crew{cut: parts, dst: dst}, w.job
	if shared.view != nil {
		c.ownView = *shared.view
		shared.view = &c.ownView
	}
	shared.workers = 1
	c.job = shared
	c.pending.Add(c.parts())
	for range min(w.workers, c.parts()) - 1 {
		go c.work(false)
	}
	// The scheduler keeps the newest goroutine for this thread, and lets another take it only after a sleep of some 50 µs.
	go func() {}()
	func() {
		defer c.pending.Wait()
		c.work(true)
	}()
	if !c.failed.Load() {
		return
	}
	if c.failure == nil {
		runtime.Goexit()
	}
	panic(c.failure)
}

// take returns the next part, for which pending.Done must follow.
func (c *crew) take() (part int, ok bool) {
	next := c.next.Add(1) - 1
	return int(next), next < int64(c.parts())
}

// work returns when no part is left. A goroutine that starts only then touches nothing, so nobody waits for it.
// The caller's own panic goes on, with its stack.
func (c *crew) work(isCaller bool) {
	w, returned := worker{job: c.job}, false
	defer func() {
		if returned {
			return
		}
		if !isCaller {
			c.fail(recover())
		}
		for ok := true; ok; _, ok = c.take() { // its own part, and all that nobody has begun
			c.pending.Done()
		}
	}()
	for i, ok := c.take(); ok; i, ok = c.take() {
		part, result := c.part(i)
		w.totals(c.dst.from(result), part)
		c.pending.Done()
	}
	w.release()
	returned = true
}

func (c *crew) fail(recovered any) {
	if c.failed.CompareAndSwap(false, true) {
		c.failure = recovered
	}
}

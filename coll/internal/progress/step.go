package progress

const (
	// With more than manyOps open, throughput counts for more than the latency of one.
	manyOps = 32
	// So many steps of short collectives may share a poll. Reading further ahead would only push them out of the cache.
	mostUnpolled = 256
)

// opCounts sums up a rank's ops.
type opCounts struct {
	open    int    // ops that have not ended
	long    int    // those of them with more than threshold.Slice
	drained uint   // see Engine.Drained
	calls   uint64 // counts the user's calls, which shows whether the rank is busy with them
}

// A scheduler has the collectives that a step may advance or poll.
type scheduler struct {
	runnable   opList // those that anyone may advance
	polled     opList // those whose flag is polled
	flags      int    // the length of polled
	unpolled   int    // steps since the last poll of the network
	othersWent bool   // the last to advance was from runnable
}

// maySkipPoll reports whether many collectives can go on. They share a poll, and so their messages share a write.
func (s *scheduler) maySkipPoll(ops *opCounts) bool {
	if ops.open <= manyOps || s.runnable.First() == nil {
		return false
	}
	return s.unpolled < manyOps || ops.long == 0 && s.unpolled < mostUnpolled
}

func (s *scheduler) pollFlags() {
	for op := range s.polled.All {
		if op.context.Flag.Ready() {
			op.kind.(*Collective).makeRunnable()
		}
	}
}

// next returns the collective to advance, or nil. A goroutine's own, which may be nil, takes turns with the others.
func (s *scheduler) next(own *Collective) *Collective {
	other := s.runnable.First()
	if other != nil && (own == nil || !s.othersWent) {
		return other.kind.(*Collective)
	}
	return own
}

// step polls once, and advances one collective. w may be nil.
func (e *Engine) step(w *waiter, effort Effort, idle bool) (moved bool) {
	s := &e.collectives
	switch {
	case !idle && s.maySkipPoll(&e.opCounts):
		s.unpolled++
	case e.open <= 1 && w.runnable() != nil: // a lone collective goes on first, or its next messages would be unexpected
	default:
		moved = e.Network.Poll(idle)
		s.unpolled = 0
	}
	if len(e.contexts.changed) > 0 {
		e.review()
	}
	if s.flags > 0 {
		s.pollFlags()
	}
	if e.unreported.First() != nil {
		e.poller.stopSpinning(w)
		e.reportEnded()
	}
	if w != nil && w.done {
		return true
	}
	c := s.next(w.runnable())
	if c == nil {
		return moved
	}
	s.othersWent = c.owner == nil
	e.poller.stopSpinning(w)
	c.inWork.Remove()
	if s.flags > 0 || s.runnable.First() != nil {
		effort = Try // another collective may be ready sooner
	}
	c.advance(effort)
	if c.active && c.state == runnable {
		c.checkContext()
	}
	e.reportEnded()
	return true
}

// hasSharedWork reports whether any driver could do something without a poll.
func (e *Engine) hasSharedWork() bool {
	return e.collectives.runnable.First() != nil || e.unreported.First() != nil
}

// drain advances what it can without waiting, though not for ever. Its caller counts among the drivers.
func (e *Engine) drain(w *waiter) (moved bool) {
	const steps = 64
	for i := 0; i < steps && e.step(w, Try, true); i++ {
		moved = true
		if w != nil && w.done {
			break
		}
	}
	return moved
}

// pollOnce is for a caller that will not wait, but may well come again.
func (e *Engine) pollOnce() (moved bool) {
	e.poller.drivers++
	moved = e.step(nil, Try, true)
	e.poller.drivers--
	if !moved && e.rule.sharesCPU() {
		e.rule.yield(e)
	}
	return moved
}

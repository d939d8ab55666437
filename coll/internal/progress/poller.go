package progress

import (
	"sync/atomic"
	"time"

	"github.com/allfold/allfold/coll/internal/invariant"
)

// A duty says who will notice the rank's next event while no call is polling.
//
// An armed network makes a sender pay for a wake-up. So a rank that keeps making calls
// is not armed: they poll, and the ticker covers the gaps between them.
//
//	From         Event                                                 To
//	callsPoll    the network is armed: the calls have stopped          networkKicks
//	networkKicks a Kick or a tick is answered, or arming finds work    callsPoll
//	either       a goroutine parks, or asks for a Done channel         sleeperWaits
//	sleeperWaits a tick finds new calls, or Done is called again       callsPoll
//	any          Stop                                                  stopped
type duty uint8

const (
	callsPoll    duty = iota // the next call, or else the next tick
	networkKicks             // the network is armed, and needs no ticks
	sleeperWaits             // somebody waits without polling, so whoever stops polling arms the network
	stopped                  // nobody
)

// A poller decides who polls for one rank. The engine's lock guards all but its atomics and its channel.
type poller struct {
	engine *Engine
	duty   duty

	drivers   int     // goroutines that advance ops, and are not parked
	spinner   *waiter // the one of them that polls while nothing moves
	parked    int
	listeners int // ops with a Done channel

	ticker ticker

	kick       chan struct{} // to any parked goroutine
	kicks      atomic.Int32  // that the background goroutine has yet to answer
	unanswered atomic.Bool   // the goroutine that KickPeer has woken has yet to run
	run        func()        // runBackground; a method value would allocate at each start
}

func (p *poller) init(e *Engine) {
	p.engine = e
	p.kick = make(chan struct{})
	p.run = p.runBackground
	p.ticker.onTick = p.onTick
}

// Kick has somebody poll. It needs no lock.
func (e *Engine) Kick() {
	p := &e.poller
	select {
	case p.kick <- struct{}{}:
	default:
		if p.kicks.Add(1) == 1 {
			go p.run()
		}
	}
}

// KickPeer is Kick for another rank of this process. e's lock is held.
func (e *Engine) KickPeer(peer *Engine) {
	e.rule.woken = &peer.poller.unanswered
	e.rule.woken.Store(true)
	peer.Kick()
}

// Attend makes sure that somebody polls soon. The lock is held.
func (e *Engine) Attend() { e.poller.ticker.request() }

// Begin starts a process's background progress, once it has its Network.
func (e *Engine) Begin() {
	e.Lock()
	defer e.Unlock()
	e.Attend()
}

// Stop ends background progress.
func (e *Engine) Stop() {
	e.Lock()
	e.dropWatcher(e.idleWatcher)
	e.poller.duty = stopped
	e.poller.ticker.stop()
	e.detector.Stop()
	e.Unlock()
	Until(func() bool { return e.poller.kicks.Load() == 0 })
}

func (p *poller) isStopped() bool { return p.duty == stopped }

// change makes a transition, if it starts from the current duty.
func (p *poller) change(from, to duty) {
	if p.duty == from {
		p.duty = to
	}
}

// expectSleeper is for a goroutine that begins to wait without polling.
func (p *poller) expectSleeper() {
	if !p.isStopped() {
		p.duty = sleeperWaits
	}
}

// arm asks for a Kick at the next event. It returns false if there is work now.
func (p *poller) arm() bool {
	e := p.engine
	for op := range e.collectives.polled.All {
		op.kind.(*Collective).sleep()
	}
	if !e.Network.Arm() {
		p.change(networkKicks, callsPoll)
		return false
	}
	p.change(callsPoll, networkKicks)
	return len(e.contexts.changed) == 0 && !e.hasSharedWork()
}

// leave hands polling to the network or the ticker, when a caller has stopped polling.
func (p *poller) leave() {
	invariant.Check(p.drivers >= 0 && p.parked >= 0 && p.listeners >= 0, "no count of the poller is negative")
	e := p.engine
	sleeperIsAlone := p.duty == sleeperWaits && p.parked+p.listeners > 0 && p.spinner == nil
	if sleeperIsAlone && !p.arm() {
		e.Kick()
	}
	if e.open > 0 {
		p.ticker.request()
	} else if e.DrainsInbox && p.ticker.period == 0 && p.duty != networkKicks {
		p.ticker.set(idleTick)
	}
}

// stopSpinning lets another waiter poll, as it must while w runs the user's code.
func (p *poller) stopSpinning(w *waiter) {
	if p.spinner == w {
		p.spinner = nil
	}
}

// exitDriver does the bookkeeping of a driver whose goroutine the user's code is ending.
func (p *poller) exitDriver() {
	p.drivers--
	p.leave()
}

// sleep parks the caller, which counts among the parked, without the lock. It returns at a Kick, or
// when one of the channels is ready, and reports whether that was ended or timeUp. Any may be nil.
func (p *poller) sleep(bell, ended <-chan struct{}, timeUp <-chan time.Time) (over bool) {
	p.engine.Unlock()
	kicked := false
	select {
	case <-bell:
	case <-p.kick:
		kicked = true
		p.unanswered.Store(false)
	case <-ended:
		over = true
	case <-timeUp:
		over = true
	}
	p.engine.Lock()
	if kicked {
		p.change(networkKicks, callsPoll)
	}
	return over
}

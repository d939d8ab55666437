package node

import (
	"runtime"
	"sync/atomic"

	"github.com/allfold/allfold/coll/internal/failure"
	"github.com/allfold/allfold/coll/internal/progress"
)

// A wait returns nil if it is over, and otherwise progress.OnFlag. Making it again does no harm.

// publish advances one of this member's counters.
func (c *Comm) publish(counter *atomic.Uint64, value uint64) {
	if counter.Store(value); c.mySleepers.Load() != 0 {
		c.wakeSleepers()
	}
}

// wakeSleepers stays a call, so that publish need not be one.
//
//go:noinline
func (c *Comm) wakeSleepers() {
	// As a rule one member waits for each of the others in turn, and looking there first saves quadratic work.
	for i, first := 0, int(c.lastSleeper[c.me].Load()); i < len(c.asleepOn) && c.mySleepers.Load() != 0; i++ {
		member := (first + i) % len(c.asleepOn)
		if on := &c.asleepOn[member]; on.Load() == int32(c.me)+1 && on.CompareAndSwap(int32(c.me)+1, 0) {
			c.mySleepers.Add(-1)
			c.context.WakeMember(c.memberOf(member))
		}
	}
}

// soon reports whether a counter reaches value within a brief spin.
func (c *Comm) soon(counter *atomic.Uint64, value uint64) bool {
	for range c.spins {
		if counter.Load() >= value {
			return true
		}
	}
	return false
}

// afterYielding is soon for goroutines that outnumber the CPUs. A pause would add the engine's work to each turn.
func (c *Comm) afterYielding(counter *atomic.Uint64, value uint64) bool {
	const turns = 4
	for range turns {
		if runtime.Gosched(); counter.Load() >= value {
			return true
		}
	}
	return false
}

// await waits until a member's counter has reached value.
func (c *Comm) await(member int, counter *atomic.Uint64, value uint64) error {
	if c.soon(counter, value) || c.takesTurns && c.effort == progress.Spin && c.afterYielding(counter, value) {
		return nil
	}
	c.flag.member, c.flag.counter, c.flag.value = member, counter, value
	c.context.Flag = &c.flag
	return progress.OnFlag
}

// A scan is where a wait for a range of members has paused. Starting over would take quadratic time.
type scan struct {
	which  counterName
	value  uint64
	member int
}

func (c *Comm) resume(first int, which counterName, value uint64) int {
	if c.paused.value == value && c.paused.which == which {
		return max(first, c.paused.member)
	}
	return first
}

// awaitEach waits until a counter of each other member in a range has reached value.
func (c *Comm) awaitEach(first, end int, which counterName, value uint64) error {
	for member := c.resume(first, which, value); member < end; member++ {
		if member != c.me && c.await(member, &c.flags[member][which].Uint64, value) != nil {
			c.paused = scan{which, value, member}
			return progress.OnFlag
		}
	}
	return nil
}

// meet waits for a member's cell, and checks that it is for the same call.
func (c *Comm) meet(member int) error {
	theirs := c.cell(member, c.calls)
	if err := c.await(member, &theirs.call, c.calls); err != nil {
		return err
	}
	if theirs.hash != c.hash {
		return &failure.Mismatch{Member: c.memberOf(member)}
	}
	return nil
}

func (c *Comm) meetAll() error {
	for member := c.resume(0, inCell, c.calls); member < len(c.flags); member++ {
		if member != c.me {
			if err := c.meet(member); err != nil {
				c.paused = scan{inCell, c.calls, member}
				return err
			}
		}
	}
	return nil
}

// A flag is the progress.Flag of await.
type flag struct {
	comm    *Comm
	member  int
	counter *atomic.Uint64
	value   uint64
}

func (f *flag) Ready() bool { return f.counter.Load() >= f.value }
func (f *flag) Member() int { return f.comm.memberOf(f.member) }

// Sleep counts this member among the other's sleepers. Whichever of the two clears asleepOn takes it off.
func (f *flag) Sleep(asleep bool) {
	on, sleepers := &f.comm.asleepOn[f.comm.me], &f.comm.sleepers[f.member]
	if asleep {
		f.comm.lastSleeper[f.member].Store(int32(f.comm.me))
		sleepers.Add(1)
		on.Store(int32(f.member) + 1)
	} else if on.Swap(0) != 0 {
		sleepers.Add(-1)
	}
}

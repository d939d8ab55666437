package node

import (
	"context"
	"sync/atomic"

	"github.com/allfold/allfold/coll/internal/progress"
)

// publish advances one of this member's counters.
func (b *Comm) publish(counter *atomic.Uint64, value uint64) {
	if counter.Store(value); b.mySleepers.Load() != 0 {
		b.wakeSleepers()
	}
}

// wakeSleepers stays a call, so that publish need not be one.
//
//go:noinline
func (b *Comm) wakeSleepers() {
	for member := range b.asleepOn {
		if b.asleepOn[member].Load() == int32(b.me)+1 {
			b.wake(member)
		}
	}
}

// soon reports whether a counter reaches value within a brief spin.
func (b *Comm) soon(counter *atomic.Uint64, value uint64) bool {
	for range b.quickSpins {
		if counter.Load() >= value {
			return true
		}
	}
	return false
}

// await waits until a member's counter has reached value.
func (b *Comm) await(ctx context.Context, member int, counter *atomic.Uint64, value uint64) error {
	if b.soon(counter, value) {
		return nil
	}
	b.waiting.member, b.waiting.counter, b.waiting.value = member, counter, value
	return b.box.Wait(ctx, &b.waiting)
}

// A flag is the progress.Condition of await.
type flag struct {
	comm    *Comm
	member  int
	counter *atomic.Uint64
	value   uint64
}

func (f *flag) Met() bool { return f.counter.Load() >= f.value }
func (f *flag) Awaited(a *progress.Awaited) {
	a.Members, a.Collective = append(a.Members, f.member), true
}

func (f *flag) Asleep(asleep bool) {
	on, change := int32(0), int32(-1)
	if asleep {
		on, change = int32(f.member)+1, 1
	}
	f.comm.asleepOn[f.comm.me].Store(on)
	f.comm.sleepers[f.member].Add(change)
}

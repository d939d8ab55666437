package meeting

import (
	"math"
	"runtime"
	"sync/atomic"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/kernels/asm"
)

const (
	// quickSpins reads of a counter, with the CPU's pause hint, take about as long as pausing and resuming would.
	quickSpins = 100
	// postDelay is in cycles, and less than that hint takes.
	postDelay = 25
	// Goroutines that outnumber the CPUs yield so many times instead. A pause would add the engine's work to each turn.
	quickYields = 4

	// straggler stands for whichever member holds up the meeting of a tree.
	straggler = -1
	// roots is the parent of the first Radix members, in the tree along which parked members are woken.
	roots = -1
)

// A Patience says what a member does before it pauses, if its effort allows that.
type Patience uint8

// The patiences.
const (
	Spins  Patience = iota // it has a CPU of its own
	Yields                 // it is a goroutine that shares one
	Pauses                 // it is a process that does
)

// A waiter is how one member waits for a counter in the segment, and wakes those that wait. It is a progress.Flag.
type waiter struct {
	Cells
	Me      int
	Context *progress.Context
	numbers []int // by member: its number in the context; nil if that is the same

	patience      Patience
	spins, yields int // after a first look

	// What it has paused for:
	counter       *atomic.Uint64
	value         uint64
	member, queue int
}

// InContext returns the number that the context has for a member.
func (w *waiter) InContext(member int) int {
	if w.numbers == nil || member < 0 {
		return member
	}
	return w.numbers[member]
}

// SetEffort applies to the waits that follow.
func (w *waiter) SetEffort(effort progress.Effort) {
	w.spins, w.yields = 0, 0
	switch {
	case effort != progress.Spin:
	case w.patience == Spins:
		w.spins = quickSpins
	case w.patience == Yields:
		w.yields = quickYields
	}
}

// letPostTravel delays a spinner's first look at the others' cells. One that comes just before
// a member's post takes the line from it, and between far cores that adds half to a short call.
func (w *waiter) letPostTravel() {
	if w.spins > 0 {
		for range postDelay {
		}
	}
}

// wait returns nil once a counter has reached value, and until then progress.OnFlag.
// The member that advances the counter then wakes the queue.
func (w *waiter) wait(counter *atomic.Uint64, value uint64, member, queue int) error {
	if counter.Load() >= value {
		return nil
	}
	for range w.spins {
		asm.Pause()
		if counter.Load() >= value {
			return nil
		}
	}
	for range w.yields {
		runtime.Gosched()
		if counter.Load() >= value {
			return nil
		}
	}
	w.counter, w.value, w.member, w.queue = counter, value, member, queue
	w.Context.Flag = w
	return progress.OnFlag
}

// AwaitEvent is a wait for something other than a meeting: a counter that a member will advance, and then Announce.
// Every member that might be parked for an event must wait for it.
func (w *waiter) AwaitEvent(event int, counter *atomic.Uint64, value uint64, member int) error {
	err := w.wait(counter, value, member, w.firstEvent()+event)
	if err == nil {
		w.wake(w.firstEvent()+event, w.Me)
	}
	return err
}

// Announce starts waking the members that are parked for an event.
func (w *waiter) Announce(event int) { w.wake(w.firstEvent()+event, roots) }

// AwaitFault pauses for good, blaming a member whose call has failed. That member's fault, which is on its way, ends it.
func (w *waiter) AwaitFault(member int) error {
	return w.wait(&w.cell(member, 0).count, math.MaxUint64, member, 0)
}

func (w *waiter) Ready() bool { return w.counter.Load() >= w.value }

func (w *waiter) Member() int {
	if w.member == straggler {
		return w.InContext(w.firstStraggler(w.value))
	}
	return w.InContext(w.member)
}

func (w *waiter) Sleep(asleep bool) {
	if q := w.queueAt(w.queue); asleep {
		q.add(w.Me)
	} else {
		q.remove(w.Me)
	}
}

// wake wakes the members of a queue that are next below a parent. Each of those goes on to wake the
// ones below itself, so no member wakes them all, and a member's wake-ups go to the same few peers.
func (w *waiter) wake(queue, parent int) {
	if q := w.queueAt(queue); q[0].Load() != 0 {
		w.wakeBelow(q, parent)
	}
}

func (w *waiter) wakeBelow(q queue, parent int) {
	first := (parent + 1) * Radix
	for member := first; member < min(first+Radix, w.Members); member++ {
		if q.remove(member) {
			w.Context.WakeMember(w.InContext(member))
		} else {
			w.wakeBelow(q, member)
		}
	}
}

// A queue is a set of parked members: their number, and then a bit for each.
type queue []atomic.Uint64

func queueWords(members int) int {
	const line = buffer.Apart / 8
	return (1 + (members+63)/64 + line - 1) &^ (line - 1)
}

func (c *Cells) queueAt(index int) queue { return c.queues[index*c.queueWords:] }

func (q queue) add(member int) {
	q[0].Add(1)
	q[1+member/64].Or(1 << (member % 64))
}

// remove reports whether the member was there. Of a waker and the member itself, only one finds it.
func (q queue) remove(member int) bool {
	word, bit := &q[1+member/64], uint64(1)<<(member%64)
	if word.Load()&bit == 0 || word.And(^bit)&bit == 0 {
		return false
	}
	q[0].Add(^uint64(0))
	return true
}

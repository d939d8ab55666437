package node

import (
	"runtime"
	"sync/atomic"

	"github.com/allfold/allfold/coll/internal/progress"
)

const (
	// quickSpins reads of a counter take about as long as pausing and resuming would.
	quickSpins = 4000
	// Goroutines that outnumber the CPUs yield so many times instead. A pause would add the engine's work to each turn.
	quickYields = 4

	// straggler stands for whichever member holds up the meeting of a tree.
	straggler = -1
	// roots is the parent of the first radix members, in the tree along which parked members are woken.
	roots = -1
)

// A waiter is how one member waits for a counter in the segment, and wakes those that wait. It is a progress.Flag.
type waiter struct {
	*Segment
	me      int
	context *progress.Context
	numbers []int // by member: its number in the context; nil if that is the same

	spins, yields int

	// What it has paused for:
	counter       *atomic.Uint64
	value         uint64
	member, queue int
}

func (w *waiter) inContext(member int) int {
	if w.numbers == nil || member < 0 {
		return member
	}
	return w.numbers[member]
}

func (w *waiter) setEffort(effort progress.Effort) {
	w.spins, w.yields = 1, 0
	switch {
	case effort != progress.Spin:
	case !w.oversubscribed:
		w.spins = quickSpins
	case !w.staged():
		w.yields = quickYields
	}
}

// wait returns nil once a counter has reached value, and until then progress.OnFlag.
// The member that advances the counter then wakes the queue.
func (w *waiter) wait(counter *atomic.Uint64, value uint64, member, queue int) error {
	for range w.spins {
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
	w.context.Flag = w
	return progress.OnFlag
}

func (w *waiter) Ready() bool { return w.counter.Load() >= w.value }

func (w *waiter) Member() int {
	if w.member == straggler {
		return w.inContext(w.firstStraggler(w.value))
	}
	return w.inContext(w.member)
}

func (w *waiter) Sleep(asleep bool) {
	if q := w.queueAt(w.queue); asleep {
		q.add(w.me)
	} else {
		q.remove(w.me)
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
	first := (parent + 1) * radix
	for member := first; member < min(first+radix, w.members); member++ {
		if q.remove(member) {
			w.context.WakeMember(w.inContext(member))
		} else {
			w.wakeBelow(q, member)
		}
	}
}

// A queue is a set of parked members: their number, and then a bit for each.
type queue []atomic.Uint64

func (s *Shape) queueWords() int { return (1 + (s.members+63)/64 + apart/8 - 1) &^ (apart/8 - 1) }

func (s *Segment) queueAt(index int) queue { return s.queues[index*s.queueWords():] }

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

package progress

import (
	"fmt"
	"slices"

	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/fault"
)

// historyLen is how many streaks a box remembers, to show where ranks diverged.
const historyLen = 8

// A Streak is consecutive calls with one signature. Repeating a call thus costs no bookkeeping.
type Streak struct {
	call.Signature
	First, Last uint64 // their Seq
}

// history lists a box's latest streaks, oldest first. The newest one's Last may lag.
type history []Streak

func (h history) newest() *Streak { return &h[len(h)-1] }

// Record notes the running call, once its signature is complete.
func (b *Context) Record(job *call.Job) {
	if job.Digest+job.Counts != b.recorded {
		b.beginStreak(job)
	}
}

func (b *Context) beginStreak(job *call.Job) {
	b.recorded = job.Digest + job.Counts
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.history) > 0 {
		b.history.newest().Last = job.Seq - 1
	}
	if len(b.history) == historyLen {
		b.history = slices.Delete(b.history, 0, 1)
	}
	b.history = append(b.history, Streak{job.Signature, job.Seq, job.Seq})
}

// reveal makes sure that b's notes include the running call. A call does so before it parks.
func (b *Context) reveal() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.history.newest().Last = b.Ended() + 1
}

// streaks returns a copy of the history that is up to date. b.mu is held.
func (b *Context) streaks() history {
	h := slices.Clone(b.history)
	if len(h) > 0 {
		h.newest().Last = max(h.newest().Last, b.Ended())
	}
	return h
}

func (b *Context) firstDifference(rank int, theirs history) *fault.Fault {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, mine := range b.streaks() {
		for _, other := range theirs {
			if mine.First <= other.Last && other.First <= mine.Last && !mine.Agrees(&other.Signature) {
				return Disagreement(b.endpoint.Rank, &mine.Signature, rank, &other.Signature)
			}
		}
	}
	return nil
}

// Disagreement shows two ranks' calls, the higher rank's first, so that both report the same.
func Disagreement(a int, callA fmt.Stringer, b int, callB fmt.Stringer) *fault.Fault {
	if a < b {
		a, callA, b, callB = b, callB, a, callA
	}
	return fault.New(fault.Mismatch, []int{b, a}, "rank %d: %v; rank %d: %v", a, callA, b, callB)
}

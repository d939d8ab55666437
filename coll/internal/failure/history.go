package failure

import (
	"encoding/json"
	"slices"
	"strconv"
	"sync"

	"github.com/allfold/allfold/coll/internal/call"
)

// historyLen is how many streaks a communicator remembers, to show where ranks diverged.
const historyLen = 8

// A Streak is consecutive calls with one signature. Repeating a call thus costs no bookkeeping.
type Streak struct {
	call.Signature
	First, Last uint64 // their Seq
	Skipped     bool   `json:",omitempty"` // the calls failed before they began, and have no Signature
}

// quotedStreak is a Streak with its strings as Go literals. JSON would replace the bytes of a label
// or an op's name that are not UTF-8, and the call would no longer agree with its own copy.
type quotedStreak Streak

func (q *quotedStreak) texts() []*string {
	return []*string{&q.Type, &q.Op, &q.Label, &q.Geometry, &q.Algorithm, &q.Purpose}
}

// MarshalJSON keeps every byte of the strings.
func (s Streak) MarshalJSON() ([]byte, error) {
	q := quotedStreak(s)
	for _, text := range q.texts() {
		*text = strconv.Quote(*text)
	}
	return json.Marshal(q)
}

// UnmarshalJSON reverses MarshalJSON.
func (s *Streak) UnmarshalJSON(data []byte) error {
	q := (*quotedStreak)(s)
	err := json.Unmarshal(data, q)
	for _, text := range q.texts() {
		if err == nil {
			*text, err = strconv.Unquote(*text)
		}
	}
	return err
}

// contradicts reports whether two ranks have made different calls at the same point.
func (s *Streak) contradicts(other *Streak) bool {
	overlap := s.First <= other.Last && other.First <= s.Last
	return overlap && !s.Skipped && !other.Skipped && !s.Agrees(&other.Signature)
}

// history has its own lock, because a blocking collective need not take the engine's.
type history struct {
	recorded uint64 // the digest of the newest streak, or 0 if it is Skipped; only the running call uses it

	mu      sync.Mutex
	streaks []Streak // a ring; the newest one's Last may lag
	count   uint
}

func (h *history) newest() *Streak { return &h.streaks[(h.count-1)%historyLen] }

func (h *history) beginStreak(job *call.Job) {
	h.recorded = job.Digest + job.Counts
	h.mu.Lock()
	if h.count > 0 {
		h.newest().Last = job.Seq - 1
	}
	h.count++
	if h.count <= historyLen {
		h.streaks = append(h.streaks, Streak{})
	}
	streak := h.newest()
	streak.Signature, streak.First, streak.Last = job.Signature, job.Seq, job.Seq
	streak.Skipped = job.Digest == 0
	h.mu.Unlock()
}

// streaks yields the history, oldest first, with its lock held. The newest is extended to the calls that have ended.
// It copies no streak: in a large job, that would grow thousands of stacks.
func (l *callLog) streaks(yield func(*Streak) bool) {
	h := &l.history
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.count > 0 {
		h.newest().Last = max(h.newest().Last, l.ended())
	}
	for i := h.count - uint(len(h.streaks)); i != h.count; i++ {
		if !yield(&h.streaks[i%historyLen]) {
			return
		}
	}
}

// appendStreaks appends a copy of l's history.
func appendStreaks(all []Streak, l *callLog) []Streak {
	for streak := range l.streaks {
		all = append(all, *streak)
	}
	return all
}

// lastCall describes the newest collective, or returns "".
func lastCall(l *callLog) string {
	for _, streak := range slices.Backward(appendStreaks(nil, l)) {
		if !streak.Skipped {
			return streak.String()
		}
	}
	return ""
}

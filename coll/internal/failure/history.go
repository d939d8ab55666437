package failure

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/fault"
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

// Record notes the running call, once its signature is complete. It needs no lock.
func (s *State) Record(job *call.Job) {
	if job.Digest+job.Counts != s.history.recorded {
		s.history.beginStreak(job)
	}
}

// Skip takes the place of Record for a running call that fails before it begins, on a revoked communicator.
// Its signature would prove nothing: this rank may have given up an earlier call without counting it.
func (s *State) Skip(seq uint64) {
	if s.history.recorded != 0 {
		s.history.beginStreak(&call.Job{Seq: seq})
	}
}

func (h *history) beginStreak(job *call.Job) {
	h.recorded = job.Digest + job.Counts
	h.mu.Lock()
	if h.count > 0 {
		h.newest().Last = job.Seq - 1
	}
	if h.count++; h.count <= historyLen {
		h.streaks = append(h.streaks, Streak{})
	}
	streak := h.newest()
	streak.Signature, streak.First, streak.Last = job.Signature, job.Seq, job.Seq
	streak.Skipped = job.Digest == 0
	h.mu.Unlock()
}

// Reveal makes reports include the running call, which must have been recorded. It returns that call.
func (s *State) Reveal() *call.Signature {
	s.history.mu.Lock()
	defer s.history.mu.Unlock()
	newest := s.history.newest()
	newest.Last = s.ended() + 1
	return &newest.Signature
}

// updateHistory extends the newest streak to the calls that have ended, and returns the number of the oldest. Its lock is held.
func (s *State) updateHistory() (oldest uint) {
	h := &s.history
	if h.count > 0 {
		h.newest().Last = max(h.newest().Last, s.ended())
	}
	return h.count - uint(len(h.streaks))
}

// streaks returns a copy of the history, oldest first. It uses room, which may be nil.
func (s *State) streaks(room []Streak) []Streak {
	h, all := &s.history, room[:0]
	h.mu.Lock()
	defer h.mu.Unlock()
	for i := s.updateHistory(); i != h.count; i++ {
		all = append(all, h.streaks[i%historyLen])
	}
	return all
}

// firstDifference copies no streak: in a large job, that would grow thousands of stacks.
func (s *State) firstDifference(rank int, theirs []Streak) *fault.Fault {
	h := &s.history
	h.mu.Lock()
	defer h.mu.Unlock()
	for i := s.updateHistory(); i != h.count; i++ {
		for k := range theirs {
			if mine, other := &h.streaks[i%historyLen], &theirs[k]; mine.contradicts(other) {
				return Disagreement(s.detector.Rank, mine.String(), rank, other.String())
			}
		}
	}
	return nil
}

// differenceFrom reads a goroutine's history, which needs no lock of its engine.
func (s *State) differenceFrom(theirs *State) *fault.Fault {
	var room [historyLen]Streak
	return s.firstDifference(theirs.detector.Rank, theirs.streaks(room[:]))
}

// Disagreement shows two ranks' calls, the higher rank's first, so that both report the same.
func Disagreement(a int, callA string, b int, callB string) *fault.Fault {
	if a < b {
		a, callA, b, callB = b, callB, a, callA
	}
	return fault.New(fault.Mismatch, []int{b, a}, "rank %d: %s; rank %d: %s", a, callA, b, callB)
}

// A Mismatch says that data from a member does not belong to the running collective.
type Mismatch struct {
	Member         int
	Sent, Expected int  // lengths
	Reshaped       bool // they are equal, but the elements are arranged differently
}

// Nothing is Sent by a member that does not take this one for its neighbour.
const Nothing = -1

// IsOfCalls reports whether it is the signature hash that differs.
func (m *Mismatch) IsOfCalls() bool { return m.Sent == m.Expected && !m.Reshaped }

func (m *Mismatch) Error() string {
	return fmt.Sprintf("member %d has made a different call", m.Member)
}

// Explain describes a mismatch without the other rank's report.
func (s *State) Explain(m *Mismatch) *fault.Fault {
	running, me, peer := s.Reveal(), s.detector.Rank, s.members[m.Member].Rank
	sent := fmt.Sprint(m.Sent, " elements")
	switch {
	case m.IsOfCalls():
		return Disagreement(me, running.String(), peer, "a different call")
	case m.Reshaped:
		sent += " in another shape"
	case m.Sent == Nothing:
		sent = "nothing"
	}
	shared := *running
	shared.Blocks = [2]int{}
	return Disagreement(peer, fmt.Sprintf("%v, sending %s to rank %d", &shared, sent, me),
		me, fmt.Sprintf("%v, expecting %d from rank %d", &shared, m.Expected, peer))
}

// LastCall describes the newest collective, or returns "".
func (s *State) LastCall() string {
	for _, streak := range slices.Backward(s.streaks(nil)) {
		if !streak.Skipped {
			return streak.String()
		}
	}
	return ""
}

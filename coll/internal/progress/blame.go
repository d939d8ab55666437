package progress

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/allfold/allfold/coll/internal/fault"
)

const (
	// answerTime is how long a failing call waits for notes that would improve its error.
	answerTime = 250 * time.Millisecond
	answerPoll = time.Millisecond
)

// trouble returns why the awaited members will never act, or nil.
func (b *Context) trouble(a *Awaited) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if f := b.Revoked(); f != nil {
		return f
	}
	for _, member := range a.Members {
		rank := b.members[member].Rank
		if a.Collective && b.passed[rank] > b.Ended() {
			return Disagreement(b.endpoint.Rank, &b.history.newest().Signature, rank, text("a different call, long ago"))
		}
		if d, gone := b.departed[rank]; gone {
			return d.fault(rank)
		}
	}
	return b.nobodyLeft(b.members[a.AnyOf[0]:a.AnyOf[1]])
}

// nobodyLeft fails a receive from any of some members once all others have
// left, or one has died: it may have been the one to send. b.mu is held.
func (b *Context) nobodyLeft(members []Address) error {
	if len(b.departed) == 0 {
		return nil
	}
	var gone []int
	hopeless := true
	for _, m := range members {
		switch d, left := b.departed[m.Rank]; {
		case d.died:
			return d.fault(m.Rank)
		case left:
			gone = append(gone, m.Rank)
		case m.Rank != b.endpoint.Rank:
			hopeless = false
		}
	}
	if !hopeless || gone == nil {
		return nil
	}
	return fault.New(fault.PeerLost, gone, "nobody is left to send: %s returned or closed the communicator", fault.List(gone))
}

func (d departure) fault(rank int) *fault.Fault {
	return fault.New(fault.PeerLost, []int{rank}, "rank %d %s", rank, d.reason)
}

// gaveUp explains a wait that its context ended.
func (b *Context) gaveUp(ctx context.Context, a *Awaited) error {
	var ranks []int
	for _, member := range a.Members {
		ranks = append(ranks, b.members[member].Rank)
	}
	slices.Sort(ranks)
	return &GaveUp{fault.Ended(ctx), slices.Compact(ranks)}
}

// GaveUp is the error of a wait whose context ended.
type GaveUp struct {
	error
	Awaited []int // ranks
}

func (g *GaveUp) Unwrap() error { return g.error }

// Blame turns the failure of something that this rank was doing into a fault.
// At a deadline it names the ranks that have not started collective seq.
func (b *Context) Blame(doing string, seq uint64, err error) *fault.Fault {
	if _, known := err.(*fault.Fault); known || !errors.Is(err, context.DeadlineExceeded) {
		return fault.At(b.endpoint.Rank, doing, err)
	}
	if missing := b.rollCall(seq); len(missing) > 0 {
		return b.blameRanks(doing, err, missing, "never arrived")
	}
	return b.BlameAwaited(doing, err)
}

// BlameAwaited is Blame for a call that only the awaited ranks had a part in.
func (b *Context) BlameAwaited(doing string, err error) *fault.Fault {
	if wait, ok := err.(*GaveUp); ok && len(wait.Awaited) > 0 && errors.Is(err, context.DeadlineExceeded) {
		return b.blameRanks(doing, err, wait.Awaited, "had yet to act")
	}
	return fault.At(b.endpoint.Rank, doing, err)
}

func (b *Context) blameRanks(doing string, err error, ranks []int, what string) *fault.Fault {
	f := fault.At(b.endpoint.Rank, doing, fmt.Errorf("%w: %s %s", err, fault.List(ranks), what))
	f.Ranks = ranks
	return f
}

// rollCall returns the ranks that have not started collective seq, or do not answer.
func (b *Context) rollCall(seq uint64) (missing []int) {
	if b.Revoked() != nil {
		return nil
	}
	arrivals := map[int]uint64{b.endpoint.Rank: seq}
	b.mu.Lock()
	b.arrivals = arrivals
	b.mu.Unlock()
	b.tellAll(Notice{Ask: true})
	b.linger(func() bool {
		b.mu.Lock()
		defer b.mu.Unlock()
		return len(arrivals) == len(b.members)
	})
	b.mu.Lock()
	defer b.mu.Unlock()
	b.arrivals = nil
	for _, m := range b.members {
		if started, answered := arrivals[m.Rank]; !answered || started < seq {
			missing = append(missing, m.Rank)
		}
	}
	slices.Sort(missing)
	return missing
}

// Mismatch explains a header from a member that does not fit the running call.
func (b *Context) Mismatch(member int) error {
	peer := b.members[member]
	b.reveal()
	b.tell(peer, Notice{Ask: true})
	b.linger(func() bool { return false })
	b.mu.Lock()
	defer b.mu.Unlock()
	if f := b.Revoked(); f != nil {
		return f
	}
	return Disagreement(b.endpoint.Rank, &b.history.newest().Signature, peer.Rank, text("a different call"))
}

type text string

func (t text) String() string { return string(t) }

// linger gives answers a moment to come in.
func (b *Context) linger(enough func() bool) {
	for start := time.Now(); !enough() && b.Revoked() == nil && time.Since(start) < answerTime; {
		time.Sleep(answerPoll)
		b.endpoint.Network.Poll()
	}
}

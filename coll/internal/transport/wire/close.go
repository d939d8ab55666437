package wire

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/allfold/allfold/coll/internal/match"
	"github.com/allfold/allfold/coll/internal/progress"
)

// lingerTime bounds Close's wait for a silent peer that has all its messages.
const lingerTime = 5 * time.Second

// evictedLingerTime is the same for one that has been evicted, whatever it lacks.
const evictedLingerTime = 100 * time.Millisecond

// receipts says which sends have ended, and are not known to have arrived. The peer
// counts the frames, and confirms them as it returns credit, which bounds the list.
type receipts struct {
	sent, confirmed uint64
	latest          origin   // of frame sent
	earlier         []streak // from first on, oldest first
	first           int
}

// A streak is consecutive frames of one origin.
type streak struct {
	origin
	last uint64
}

type origin struct {
	context    *progress.Context
	collective bool
}

// add counts an unasked frame.
func (r *receipts) add(c *progress.Context, tag int) {
	if o := (origin{c, match.IsCollective(tag)}); o != r.latest {
		if r.sent > r.confirmed {
			r.earlier = append(r.earlier, streak{r.latest, r.sent})
		}
		r.latest = o
	}
	r.sent++
}

func (r *receipts) confirm(arrived uint64) {
	r.confirmed = arrived
	for ; r.first < len(r.earlier) && r.earlier[r.first].last <= arrived; r.first++ {
		r.earlier[r.first] = streak{}
	}
	if 2*r.first >= len(r.earlier) {
		r.earlier, r.first = slices.Delete(r.earlier, 0, r.first), 0
	}
}

// missing reports whether a message may be lost of which nobody has been told. A revoked communicator has told all.
func (r *receipts) missing(collectivesToo bool) bool {
	matters := func(s streak) bool { return (collectivesToo || !s.collective) && s.context.Failure() == nil }
	return r.sent > r.confirmed && (matters(streak{origin: r.latest}) || slices.ContainsFunc(r.earlier[r.first:], matters))
}

// A departure is the wait for one peer's answer to goodbye.
type departure struct {
	written uint64
	unsent  int
	since   time.Time // when either changed
}

// Close delivers what was sent, says goodbye, and stops the engine and the transports.
// It gives up on a peer that has taken nothing for peerTimeout, and tells the detector.
func (n *Network) Close(peerTimeout time.Duration) (err error) {
	n.engine.Stop()
	departures := map[*link]departure{}
	progress.Until(func() bool {
		n.engine.Lock()
		for n.Poll(true) && n.writing.First() != nil {
		}
		n.engine.Unlock() // which passes a revocation over the peers that have just gone
		n.engine.Lock()
		defer n.engine.Unlock()
		n.closed = n.depart(departures, peerTimeout)
		return n.closed
	})
	for _, t := range n.transports {
		err = errors.Join(err, t.Close())
	}
	n.engine.Stop()
	return err
}

// Unsent follows Close. It returns an error if buffered messages were lost through this process's own fault.
func (n *Network) Unsent() error {
	for _, l := range n.links {
		if l != nil && l.unsent != nil {
			return fmt.Errorf("messages to rank %d were not sent: %w", l.rank, l.unsent)
		}
	}
	return nil
}

// depart reports whether all links have ended.
func (n *Network) depart(departures map[*link]departure, peerTimeout time.Duration) (done bool) {
	done, now := true, time.Now()
	for _, l := range n.links {
		if l == nil || l.ended {
			continue
		}
		done = false
		if !l.saidGoodbye {
			n.engine.Detector().SendLastReports(l.rank)
			l.sayGoodbye()
		}
		unsent := 0
		n.Check(l.rank)
		if l.stream != nil {
			unsent = l.stream.Unsent()
		}
		d, known := departures[l]
		switch silent := now.Sub(d.since); {
		case !known || d.written != l.out.written || d.unsent != unsent:
			departures[l] = departure{l.out.written, unsent, now}
		case silent >= evictedLingerTime && n.engine.Detector().HasEvicted(l.rank):
			l.end(ErrLeft)
		case silent < min(lingerTime, peerTimeout):
		case l.peerGone || !l.receipts.missing(true):
			l.end(ErrLeft)
		case silent >= peerTimeout:
			n.engine.Detector().Undelivered(l.rank, fmt.Sprintf("has taken nothing for %v (ALLFOLD_PEER_TIMEOUT)", peerTimeout))
			l.receipts = receipts{}
			l.end(ErrLeft)
		}
	}
	return done
}

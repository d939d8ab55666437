package failure

import (
	"slices"
	"time"

	"github.com/allfold/allfold/coll/internal/fault"
)

// A flood is one member's part in spreading what all must learn: the cause of a revocation, and the ranks that are evicted.
//
// It runs on a binomial graph: each member that has news tells those at every power of two ahead and behind. That is
// p log p notices however many begin at once, and it gets round members that are stopped. So that no number of
// losses cuts the graph, each also answers for its successor: the next member that is still there.
//
// On a reliable medium the first to revoke tells all, and the flood runs only once there are evictions. Those cannot go
// through one member: any may be the one that hangs, and members that evict each other must all end with one list.
type flood struct {
	state     *State
	cause     *fault.Fault
	evictions []int        // ranks, in the order that they were learnt; this one too may be among them
	evicted   map[int]bool // the same

	told     map[int]int  // the ranks that have been told the cause, and how many of the evictions
	aware    map[int]bool // ranks that have told this one, and so spread it too
	skipped  int          // members between this one and its successor
	reminded int          // members ahead, of the evictions

	successor *Address    // the last to be checked, or nil
	recheck   *time.Timer // checks it again
}

func (f *flood) isActive() bool {
	s := f.state
	needed := len(f.evictions) > 0 || !s.medium.reliable()
	return f.cause != nil && s.members != nil && needed
}

// adopt revokes this member's end, unless it is revoked or closed.
func (f *flood) adopt(cause *fault.Fault) (first bool) {
	if !f.state.revoked.CompareAndSwap(nil, cause) {
		return false
	}
	f.cause = cause
	if f.isActive() {
		f.begin()
	}
	f.state.changed()
	return true
}

// learn takes a revocation from another rank.
func (f *flood) learn(cause *fault.Fault) {
	if f.adopt(cause) && cause.Kind == fault.PeerLost {
		f.state.noteLoss(cause)
	}
}

func (f *flood) begin() {
	f.informNeighbours()
	for rank, id := range f.state.Inquiries.watchers {
		f.inform(Address{rank, id})
	}
}

func (f *flood) informNeighbours() {
	size := len(f.state.members)
	for step := 1; step < size; step *= 2 {
		f.inform(f.ahead(step))
		f.inform(f.ahead(size - step))
	}
}

func (f *flood) ahead(distance int) Address {
	s := f.state
	return s.members[(s.member+distance)%len(s.members)]
}

// inform tells a member what it has not been told.
func (f *flood) inform(m Address) {
	known, toldCause := f.told[m.Rank]
	upToDate := toldCause && known == len(f.evictions)
	if upToDate || f.state.HasLeft(m.Rank) {
		return
	}
	n := Notice{Evict: slices.Clip(f.evictions[known:])}
	if !toldCause {
		n.Revoke = f.cause
	}
	set(&f.told, m.Rank, len(f.evictions))
	f.state.tell(m, n)
}

// evict has the members go on without some ranks. If this one is among them, that is all it has a say in.
func (f *flood) evict(ranks []int) {
	me := f.state.detector.Rank
	if slices.Contains(ranks, me) {
		ranks = []int{me}
	}
	f.reminded = 0
	if !f.evicted[me] {
		f.spreadEvictions(f.addEvictions(ranks))
	}
}

// addEvictions returns the ranks that are news.
func (f *flood) addEvictions(ranks []int) (news []int) {
	known := len(f.evictions)
	for _, rank := range ranks {
		if !f.evicted[rank] && f.state.memberOf(rank) >= 0 {
			set(&f.evicted, rank, true)
			f.evictions = append(f.evictions, rank)
		}
	}
	return f.evictions[known:]
}

// spreadEvictions follows addEvictions. An evicted member counts as dead, but only after it has been told too.
func (f *flood) spreadEvictions(news []int) {
	if len(news) == 0 {
		return
	}
	s := f.state
	s.Revoke(s.noteLoss(Eviction(news)))
	f.informNeighbours()
	for _, rank := range news {
		if rank != s.detector.Rank {
			s.depart(rank, byEviction)
			set(&s.detector.evicted, rank, true)
		}
	}
	s.changed()
}

// hear takes a cause, evictions or both. The sender of a cause learns whether this member spreads it, or has closed without doing so.
func (f *flood) hear(n *Notice) {
	s := f.state
	var news []int
	if s.members != nil && !s.agreement.hasDecided() && !f.evicted[n.From.Rank] {
		news = f.addEvictions(n.Evict)
	}
	if n.Revoke != nil {
		f.learn(n.Revoke)
	}
	f.spreadEvictions(news)
	if n.Revoke == nil || s.medium.reliable() {
		return
	}
	set(&f.aware, n.From.Rank, true)
	if f.isActive() {
		f.inform(n.From)
	} else {
		s.detector.hearWatch(n, s)
	}
}

// remind tells a few more members of all evictions, since enough that hang can cut the graph. In time all have heard.
func (f *flood) remind() {
	const few = 2
	s := f.state
	for told := 0; told < few && len(f.evictions) > 0 && f.reminded+1 < len(s.members); {
		f.reminded++
		if m := f.ahead(f.reminded); !s.HasLeft(m.Rank) {
			s.tell(m, Notice{Evict: slices.Clip(f.evictions)})
			told++
		}
	}
}

// informSuccessor passes the news over the members that have gone without spreading
// it. It returns the member whose death would call for that again, if there is one.
func (f *flood) informSuccessor() (successor Address, ok bool) {
	s := f.state
	if !f.isActive() || s.medium.reliable() {
		return Address{}, false
	}
	for ; f.skipped+1 < len(s.members); f.skipped++ {
		next := f.ahead(f.skipped + 1)
		switch why, gone := s.losses.of(next.Rank); {
		case !gone:
			for i := f.skipped; i <= lookAhead*f.skipped && i+1 < len(s.members); i++ {
				f.inform(f.ahead(i + 1))
			}
			return next, true
		case f.aware[next.Rank] && !why.died:
			return Address{}, false
		}
	}
	return Address{}, false
}

// watchSuccessor informs the successor, and checks on a timer whether it has died. No call is open that would.
func (f *flood) watchSuccessor() {
	next, ok := f.informSuccessor()
	if !ok || f.successor != nil && *f.successor == next {
		return
	}
	f.successor = new(next)
	f.checkSuccessor()
	if f.recheck != nil || f.state.closed {
		return
	}
	d := f.state.detector
	f.recheck = time.AfterFunc(LongestInquiry, func() {
		d.Engine.Lock()
		defer d.Engine.Unlock()
		if f.recheck != nil && !d.stopped {
			f.checkSuccessor()
			f.recheck.Reset(LongestInquiry)
		}
	})
}

func (f *flood) checkSuccessor() {
	engine := f.state.detector.Engine
	engine.Check(f.successor.Rank)
	engine.Attend()
}

func (f *flood) stopWatching() {
	if f.recheck != nil {
		f.recheck.Stop()
		f.recheck = nil
	}
}

// mayExplain reports whether loss blames a process that has left without a report to this
// one. It may have left over a revocation that is still on its way here.
func (f *flood) mayExplain(loss *fault.Fault) bool {
	const allAreNeighbours = 5
	s := f.state
	if loss.Kind != fault.PeerLost || len(loss.Ranks) != 1 || len(s.members) <= allAreNeighbours {
		return false
	}
	why, lost := s.detector.lost[loss.Ranks[0]]
	_, heard := s.losses.departed[loss.Ranks[0]]
	return lost && !why.died && !heard
}

// Eviction returns the fault of a call that needs some ranks that were evicted.
func Eviction(ranks []int) *fault.Fault {
	verb := "have"
	if len(ranks) == 1 {
		verb = "has"
	}
	return fault.New(fault.PeerLost, slices.Sorted(slices.Values(ranks)), "%s %s been evicted", fault.List(ranks), verb)
}

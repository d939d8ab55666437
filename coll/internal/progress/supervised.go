package progress

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/allfold/allfold/coll/internal/failure"
	"github.com/allfold/allfold/coll/internal/match"
)

// supervised is an Engine as a failure.Engine.
type supervised struct{ engine *Engine }

func (s supervised) Lock()                            { s.engine.Lock() }
func (s supervised) Unlock()                          { s.engine.Unlock() }
func (s supervised) Attend()                          { s.engine.Attend() }
func (s supervised) Tell(rank int, n *failure.Notice) { s.engine.Network.Tell(rank, n) }
func (s supervised) Check(rank int)                   { s.engine.Network.Check(rank) }
func (s supervised) Connected(rank int) bool          { return s.engine.Network.Connected(rank) }

// Calls knows their ages only if the engine has an Observer, without which ops are not timed.
func (s supervised) Calls() []failure.Call {
	var runs []opRun
	for _, c := range s.engine.contexts.byID {
		for op := range c.openOps().All {
			if collective, ok := op.kind.(*Collective); !ok || collective.state != queued {
				runs = append(runs, opRun{op, op.timing.start})
			}
		}
	}
	slices.SortStableFunc(runs, func(a, b opRun) int { return cmp.Compare(a.start, b.start) })
	calls := make([]failure.Call, len(runs))
	for i, r := range runs {
		calls[i] = r
	}
	return calls
}

// An opRun is one run of an Exchange or a Collective, as a failure.Call.
type opRun struct {
	op    *Op
	start time.Duration // tells the runs apart
}

func (r opRun) State() *failure.State { return &r.op.context.State }
func (r opRun) Age() time.Duration    { return clock() - r.start }
func (r opRun) Blocks() bool          { return r.op.owner != nil || len(r.op.waiters) > 0 }
func (r opRun) Ended() bool           { return !r.op.active || r.op.timing.start != r.start }

func (r opRun) Seq() uint64 {
	if c, ok := r.op.kind.(*Collective); ok {
		return c.seq
	}
	return 0
}

func (r opRun) Awaited() (ranks []int) {
	switch k := r.op.kind.(type) {
	case *Exchange:
		ranks, _ = k.awaited()
	case *Collective:
		for _, member := range k.awaited() {
			ranks = append(ranks, k.context.rankOf(member))
		}
	}
	return slices.Compact(ranks)
}

func (r opRun) String() string {
	x, ok := r.op.kind.(*Exchange)
	if !ok || match.IsCollective(x.Tag) {
		return r.op.name()
	}
	tag := fmt.Sprint("tag ", x.Tag)
	if x.Tag == match.Any {
		tag = "any tag"
	}
	if x.From == match.Any {
		return fmt.Sprintf("%s from any source, %s", x.Name, tag)
	}
	return x.Name + ", " + tag
}

package failure

import (
	"fmt"

	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/fault"
)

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
	Reshaped       bool // the elements are arranged differently, or the two ranks list different numbers of blocks
}

// Nothing is Sent by a member that does not take this one for its neighbour.
const Nothing = -1

// isOfCalls reports whether it is the signature hash that differs.
func (m *Mismatch) isOfCalls() bool { return m.Sent == m.Expected && !m.Reshaped }

func (m *Mismatch) Error() string {
	return fmt.Sprintf("member %d has made a different call", m.Member)
}

// explain describes m without the peer's report.
func (m *Mismatch) explain(running *call.Signature, me, peer int) *fault.Fault {
	common := *running
	common.Blocks = [2]int{}
	listsBlocks := running.Collective == call.NeighborAlltoallv
	sent := fmt.Sprint(m.Sent, " elements")
	switch {
	case m.isOfCalls():
		return Disagreement(me, running.String(), peer, "a different call")
	case listsBlocks && m.Sent == Nothing:
		return differentBlocks(&common, me, peer, fmt.Sprintf("rank %d lists rank %d, which does not list it", me, peer))
	case listsBlocks && m.Reshaped:
		return differentBlocks(&common, me, peer, "one sends more blocks than the other receives from it, or fewer")
	case m.Sent == Nothing:
		sent = "nothing"
	case m.Sent == m.Expected:
		sent += " in another shape"
	}
	return Disagreement(peer, fmt.Sprintf("%v, sending %s to rank %d", &common, sent, me),
		me, fmt.Sprintf("%v, expecting %d from rank %d", &common, m.Expected, peer))
}

func differentBlocks(common *call.Signature, me, peer int, how string) *fault.Fault {
	low, high := min(me, peer), max(me, peer)
	return fault.New(fault.Mismatch, []int{low, high}, "%v: ranks %d and %d list different blocks: %s", common, low, high, how)
}

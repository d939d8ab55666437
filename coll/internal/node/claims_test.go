package node

import (
	"testing"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/coll/internal/sched"
	"github.com/allfold/allfold/internal/threshold"
	"github.com/allfold/allfold/kernels"
)

// The members take one step at a time, in every order of five steps, and then in turns.
// A share folded twice, or not at all, shows in a sum in place.
func TestEachShareIsClaimedOnce(t *testing.T) {
	const n, steps, orders = threshold.Slice / 8 * 4, 5, members * members * members * members * members
	segment, e := NewSegment(members, true), buffer.ElementOf[int64]()
	var comms [members]*Comm
	var data [members][]int64
	for member := range members {
		comms[member], data[member] = segment.Attach(member, nil, new(progress.Context), nil), make([]int64, n)
	}
	const sampled = 509
	for order := range orders {
		seq := uint64(order + 1)
		var jobs [members]call.Job
		var ended [members]bool
		step := func(member int, effort progress.Effort) {
			if ended[member] {
				return
			}
			err := comms[member].Advance(&jobs[member], sched.SingleCopyShares, effort)
			if _, paused := err.(progress.Pause); err != nil && !paused {
				t.Fatal(err)
			}
			ended[member] = err == nil
			for i := 0; i < n && ended[member]; i += sampled {
				if got, want := data[member][i], input(seq, 0, i)+input(seq, 1, i)+input(seq, 2, i); got != want {
					t.Fatalf("order %d: member %d ends with %#x at %d, want %#x", order, member, got, i, want)
				}
			}
		}
		for member, x := range data {
			for i := 0; i < n; i += sampled {
				x[i] = input(seq, member, i)
			}
			all := call.Range{Size: members}
			jobs[member] = call.Job{
				Signature: call.Signature{Collective: call.Allreduce, Len: n}, Seq: seq, Element: e, Reducer: kernels.Sum[int64](),
				Dst: buffer.OfSlice(e, x), Src: buffer.OfSlice(e, x), InPlace: true, Local: all, Peers: all,
			}
			step(member, progress.Post)
		}
		for i, digits := 0, order; i < steps; i, digits = i+1, digits/members {
			step(digits%members, progress.Try)
		}
		if alone := order == 0; alone && !ended[0] {
			t.Error("member 0 waits for members that have posted, and taken no share")
		}
		for turn := range 10 * members {
			step(turn%members, progress.Try)
		}
		if ended != [members]bool{true, true, true} {
			t.Fatalf("order %d: ended %v", order, ended)
		}
	}
}

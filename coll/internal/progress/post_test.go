package progress

import (
	"errors"
	"testing"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/fault"
)

// The rank that broke a communicator may die, or lose a connection, before it has told everyone.
func TestBreakReachesThoseWhoWereNotTold(t *testing.T) {
	g := NewGoroutines(2)
	waiter, told := g.Endpoints[0].NewContext(), g.Endpoints[1].NewContext()
	waiter.Connect([]Address{waiter.Address(), told.Address()})
	g.Tell(1, &Notice{Revoke: fault.New(fault.PeerLost, []int{2}, "rank 2 failed")})

	batch := Batch{Context: waiter}
	batch.Recv(1, Envelope{}, buffer.Buffer{})
	if err := batch.Wait(t.Context()); !errors.Is(err, fault.ErrPeerLost) {
		t.Errorf("got %v", err)
	}
}

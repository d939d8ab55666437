package coll

import (
	"context"
	"math/bits"
	"testing"

	"github.com/allfold/allfold/coll/internal/progress"
)

// A meter counts a rank's messages, by receiver.
type meter struct {
	progress.Network
	sent map[int]int
}

func (m meter) Inject(*progress.Transfer) bool { return false }

func (m meter) Send(t *progress.Transfer) {
	m.sent[t.To.Rank]++
	m.Network.Send(t)
}

func messagesOf(c *Comm, call func() error) (count int, err error) {
	e := c.world.engine
	e.Lock()
	m := meter{e.Network, map[int]int{}}
	e.Network = m
	e.Unlock()
	err = call()
	e.Lock()
	defer e.Unlock()
	for _, n := range m.sent {
		count += n
	}
	e.Network = m.Network
	return count, err
}

func TestMessagesAmongNeighbors(t *testing.T) {
	for _, p := range []int{125, 1000} {
		g, _ := NewGrid(p, []int{0, 0, 0}, []bool{true, true, true})
		err := Run(t.Context(), p, func(ctx context.Context, c *Comm) error {
			sparse, err := messagesOf(c, func() error {
				_, err := AlltoallSparse(ctx, c, map[int][]int{(c.rank + 1) % p: {1}, (c.rank + 7) % p: {2}, (c.rank + 20) % p: {3}, (c.rank + 99) % p: {4}})
				return err
			})
			if err != nil {
				return err
			}
			halo, err := messagesOf(c, func() error { return PlanHalo(c, g, make([]int, 27), []int{3, 3, 3}, 1).Run(ctx) })
			if want := 4 + bits.Len(uint(p)); sparse != want || halo != 26 {
				t.Errorf("rank %d of %d sent %d messages for the sparse exchange and %d for the halo; want %d and 26", c.rank, p, sparse, halo, want)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

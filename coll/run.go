package coll

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/allfold/allfold/coll/internal/board"
	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/coll/internal/post"
)

// maxRanks bounds a world, so that a wrong count is an error and not a crash.
const maxRanks = 1 << 20

// Run calls rank on n goroutines, each with its own end of one communicator, and
// waits for them all. n is at most 2^20. Run returns the first error that a
// rank returned, or its panic, as an [*Error].
//
// When a rank's function ends its communicators are closed, and ranks that
// still wait for it get [ErrPeerLost].
func Run(ctx context.Context, n int, rank func(context.Context, *Comm) error) error {
	switch {
	case ctx == nil:
		return errNilContext
	case n < 1 || n > maxRanks:
		return fault.BadArgument("n is %d; want 1 to %d ranks", n, maxRanks)
	case rank == nil:
		return fault.BadArgument("the rank function is nil")
	}
	ranks := post.NewGoroutines(n)
	room := board.NewRoom(n, ranks[0].Crowded)
	members, comms := make([]post.Address, n), make([]*Comm, n)
	for r, endpoint := range ranks {
		box := endpoint.NewBox()
		members[r] = box.Address()
		box.Connect(members)
		comms[r] = &Comm{box: box, rank: r, size: n, board: room.Seat(r, box, func(m int) { ranks[m].Wake(members[m].Box) })}
	}

	var running sync.WaitGroup
	var once sync.Once
	var first error
	for r, c := range comms {
		running.Go(func() {
			runRank(ctx, c, rank, func(err error) {
				if err != nil {
					once.Do(func() { first = rankError(r, err) })
				}
				ranks[r].Leave(err != nil)
			})
		})
	}
	running.Wait()
	return first
}

// runRank reports how rank ended, whether it returned, panicked or exited its goroutine.
func runRank(ctx context.Context, c *Comm, rank func(context.Context, *Comm) error, report func(error)) {
	var err error
	returned := false
	defer func() {
		if !returned {
			err = interruption(recover())
		}
		report(err)
	}()
	err = rank(ctx, c)
	returned = true
}

func rankError(rank int, err error) error {
	if _, ok := errors.AsType[*Error](err); ok {
		return err
	}
	return &Error{Ranks: []int{rank}, err: fmt.Errorf("rank %d: %w", rank, err)}
}

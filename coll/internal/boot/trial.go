package boot

import (
	"context"
	"errors"

	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/coll/internal/transport/tcp"
)

// nextRank returns the first rank after rank, cyclically, that is paired with it, or -1.
func nextRank(rank, size int, paired func(a, b int) bool) int {
	for i := 1; i < size; i++ {
		if other := (rank + i) % size; paired(rank, other) {
			return other
		}
	}
	return -1
}

// tryConnections dials each rank whose next peer over TCP is this one, so that every address and certificate
// is tried once. Ranks connect on demand, and later a failure would look like a death.
func tryConnections(ctx context.Context, security *tcp.Security, rank int, addresses []string, usesTCP func(a, b int) bool) error {
	for other, address := range addresses {
		if !usesTCP(rank, other) || nextRank(other, len(addresses), usesTCP) != rank {
			continue
		}
		conn, err := security.Dial(ctx, address)
		switch {
		case err == nil:
			conn.Close()
		case ctx.Err() != nil: // the next round names the rank that is late
			return nil
		case tcp.IsShortage(err):
			return err
		case errors.Is(err, tcp.ErrRefused):
			return fault.BadArgument("cannot connect to rank %d at %s: %w", other, address, err)
		default:
			return fault.BadArgument("cannot connect to rank %d at %s: %w: %s, and let any port through", other, address, err, interfaceHint)
		}
	}
	return nil
}

// shareOutcome fails all ranks if any trial has failed. It uses a full round and not abort, since a rank
// that stopped listening early would fail the trials of others.
func (l *Launch) shareOutcome(ctx context.Context, m exchange, trial error) error {
	var mine record
	if trial != nil {
		f := fault.At(l.Rank, "Join", trial)
		mine.Failure = failure{f.Kind, f.Text}
	}
	records, err := m.allgather(ctx, mine)
	if err != nil {
		return err
	}
	if trial != nil {
		return fault.At(l.Rank, "Join", trial)
	}
	for rank := range l.Size {
		if f := records.of(rank).Failure; f != (failure{}) {
			return &fault.Fault{Kind: f.Kind, Ranks: []int{rank}, Text: f.Text}
		}
	}
	return nil
}

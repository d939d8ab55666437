package boot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/coll/internal/transport/tcp"
	"github.com/allfold/allfold/coll/internal/transport/wire"
)

// A client is the side of the exchange of any rank but 0.
type client struct {
	conn net.Conn
	rank int
}

// A rendezvous is where rank 0 is.
type rendezvous struct {
	bind      string   // for rank 0, if PMI has settled it
	addresses []string // for the others
	listening bool     // rank 0 is known to listen already, so a long wait for it is useless
}

// refusalTime is how long rank 0's other addresses may take, once one has refused.
const refusalTime = time.Second

// dialRoot tries all of rank 0's addresses at once, and again until it is there.
// The one that answers with the job's token is the routed one.
func dialRoot(ctx context.Context, l *Launch, security *tcp.Security, r rendezvous) (*client, error) {
	search, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var tries sync.WaitGroup
	found := make(chan net.Conn, len(r.addresses))
	errs := make([]error, len(r.addresses))
	start := time.Now()
	for i, address := range r.addresses {
		tries.Go(func() {
			for pause := time.Millisecond; !r.listening || time.Since(start) < l.peerTimeout; pause = min(2*pause, 200*time.Millisecond) {
				conn, err := security.Dial(search, address)
				if err == nil {
					found <- conn
					stop(nil)
				}
				if search.Err() != nil {
					return
				}
				errs[i] = fmt.Errorf("%s: %w", address, err)
				if errors.Is(err, tcp.ErrRefused) || tcp.IsShortage(err) {
					if len(r.addresses) > 1 {
						sleep(search, refusalTime)
					}
					stop(errs[i])
					return
				}
				sleep(search, pause)
			}
		})
	}
	tries.Wait()
	close(found)
	conn := <-found
	for spare := range found {
		spare.Close()
	}
	switch cause := context.Cause(search); {
	case conn != nil:
		tcp.SendJSON(conn, greeting{wire.Version, l.Rank, l.Size}) // a failure shows in the first round
		return &client{conn, l.Rank}, nil
	case tcp.IsShortage(cause):
		return nil, cause
	case errors.Is(cause, tcp.ErrRefused):
		return nil, fault.BadArgument("cannot join rank 0 at %w", cause)
	case ctx.Err() == nil:
		return nil, fault.BadArgument("rank 0 is listening, but none of its addresses leads there: %s: %w", interfaceHint, errors.Join(errs...))
	}
	f := fault.At(l.Rank, "Join", fmt.Errorf("%w: rank 0 never arrived in this Join (%v). %s",
		fault.Ended(ctx), cmp.Or(errors.Join(errs...), fmt.Errorf("no answer from %s", r.addresses)), rejoinHint))
	f.Ranks = []int{0}
	return nil, f
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

func (c *client) abort(f *fault.Fault) { tcp.SendJSON(c.conn, note{Fault: f}) }

func (c *client) allgather(ctx context.Context, mine record) (*table, error) {
	err := tcp.SendJSON(c.conn, note{Record: &mine})
	defer context.AfterFunc(ctx, func() { // rank 0 knows who is missing
		c.conn.SetDeadline(time.Now().Add(replyTime))
		tcp.SendJSON(c.conn, note{Fault: fault.At(c.rank, "Join", fault.Ended(ctx))})
	})()
	reply, readErr := tcp.ReceiveJSON[note](c.conn)
	switch {
	case reply.Fault != nil:
		return nil, reply.Fault
	case ctx.Err() != nil:
		return nil, fault.Ended(ctx)
	case readErr != nil || reply.Table == nil:
		return nil, fault.New(fault.PeerLost, []int{0}, "rank 0 left during Join: %v", errors.Join(err, readErr))
	}
	return reply.Table, nil
}

func (c *client) close() { c.conn.Close() }

package boot

import (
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

// An exchange gives each rank the records of all.
type exchange interface {
	allgather(context.Context, record) (*table, error)
	close()
}

// A greeting is a client's first message.
type greeting struct{ Version, Rank, Size int }

// A note is any later one: a client's record, the records of all, or why the exchange has failed.
type note struct {
	Record *record `json:",omitempty"`
	Table  *table  `json:",omitempty"`
	Fault  *fault.Fault
}

const replyTime = 500 * time.Millisecond

// A root is rank 0's side of the exchange.
type root struct {
	listener *tcp.Listener
	clients  []net.Conn // by rank
	events   chan event
	over     context.Context
	end      func()
}

// An event is a client's arrival, or else its note or the end of its connection.
type event struct {
	greeting
	arrival net.Conn
	note
	err error
}

func newRoot(listener *tcp.Listener, size int) *root {
	c := &root{listener: listener, clients: make([]net.Conn, size), events: make(chan event)}
	c.over, c.end = context.WithCancel(context.Background())
	tcp.Serve(listener, func(conn net.Conn, g greeting) {
		context.AfterFunc(c.over, func() { conn.Close() })
		for e := (event{greeting: g, arrival: conn}); ; {
			select {
			case c.events <- e:
			case <-c.over.Done():
				conn.Close()
				return
			}
			if e.err != nil {
				return
			}
			e.arrival = nil
			e.note, e.err = tcp.ReceiveJSON[note](conn)
		}
	})
	return c
}

func (c *root) allgather(ctx context.Context, mine record) (*table, error) {
	records, have := make([]record, len(c.clients)), map[int]bool{0: true}
	records[0] = mine
	var f *fault.Fault
	for f == nil && len(have) < len(records) {
		select {
		case <-ctx.Done():
			f = fault.At(0, "Join", fault.Ended(ctx))
		case e := <-c.events:
			if f = c.judge(e); f == nil && e.arrival == nil {
				records[e.Rank], have[e.Rank] = *e.Record, true
			}
		}
	}
	if f != nil && f.Kind == fault.Deadline {
		f = blameMissing(f, have, len(records))
	}
	reply := note{Fault: f}
	if f == nil {
		reply.Table = newTable(records)
	}
	for _, client := range c.clients {
		if client != nil {
			tcp.SendJSON(client, reply) // a client that is gone shows in the next round, or at the first call
		}
	}
	if f != nil {
		return nil, f
	}
	return reply.Table, nil
}

func blameMissing(f *fault.Fault, have map[int]bool, size int) *fault.Fault {
	var missing []int
	for rank := range size {
		if !have[rank] {
			missing = append(missing, rank)
		}
	}
	return fault.New(f.Kind, missing, "Join: %s never arrived", fault.List(missing))
}

func (c *root) judge(e event) (f *fault.Fault) {
	culprit, size := []int{e.Rank}, len(c.clients)
	switch {
	case e.arrival == nil && e.Fault != nil:
		return e.Fault
	case e.arrival == nil && (e.err != nil || e.Record == nil):
		return fault.New(fault.PeerLost, culprit, "rank %d left during Join", e.Rank)
	case e.arrival == nil:
		return nil
	case e.Version != wire.Version:
		f = fault.New(fault.Mismatch, culprit, "rank %d has wire version %d, and rank 0 has %d", e.Rank, e.Version, wire.Version)
	case e.Size != size || e.Rank < 0 || e.Rank >= size:
		f = fault.New(fault.Mismatch, culprit, "rank %d says that the job's size is %d, and rank 0 that it is %d", e.Rank, e.Size, size)
	case e.Rank == 0 || c.clients[e.Rank] != nil:
		f = fault.New(fault.Mismatch, culprit, "duplicate rank: two processes say that they are rank %d", e.Rank)
	default:
		c.clients[e.Rank] = e.arrival
		return nil
	}
	tcp.SendJSON(e.arrival, note{Fault: f})
	return f
}

func (c *root) close() {
	c.end()
	c.listener.Close()
}

// A client is any other rank's side.
type client struct {
	conn net.Conn
	rank int
}

// dialRoot tries all of rank 0's addresses at once, and again until it is there.
// The one that answers with the job's token is the routed one.
func dialRoot(ctx context.Context, l *Launch, security *tcp.Security, addresses []string) (*client, error) {
	search, stop := context.WithCancel(ctx)
	defer stop()
	var tries sync.WaitGroup
	found, errs := make(chan net.Conn, len(addresses)), make([]error, len(addresses))
	for i, address := range addresses {
		tries.Go(func() {
			for pause := time.Millisecond; search.Err() == nil && !errors.Is(errs[i], tcp.ErrRefused); pause = min(2*pause, 200*time.Millisecond) {
				conn, err := security.Dial(search, address)
				if err == nil {
					found <- conn
					stop()
					return
				}
				if search.Err() == nil {
					errs[i] = fmt.Errorf("%s: %w", address, err)
					time.Sleep(pause)
				}
			}
		})
	}
	tries.Wait()
	close(found)
	conn := <-found
	for spare := range found {
		spare.Close()
	}
	switch {
	case conn != nil:
		return &client{conn, l.Rank}, tcp.SendJSON(conn, greeting{wire.Version, l.Rank, l.Size})
	case ctx.Err() == nil:
		return nil, fault.BadArgument("rank 0 is not at %w", errors.Join(errs...))
	}
	f := fault.At(l.Rank, "Join", fmt.Errorf("%w: rank 0 never arrived: %v", fault.Ended(ctx), errors.Join(errs...)))
	f.Ranks = []int{0}
	return nil, f
}

func (g *client) allgather(ctx context.Context, mine record) (*table, error) {
	err := tcp.SendJSON(g.conn, note{Record: &mine})
	defer context.AfterFunc(ctx, func() { // rank 0 knows who is missing
		g.conn.SetDeadline(time.Now().Add(replyTime))
		tcp.SendJSON(g.conn, note{Fault: fault.At(g.rank, "Join", fault.Ended(ctx))})
	})()
	reply, readErr := tcp.ReceiveJSON[note](g.conn)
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

func (g *client) close() { g.conn.Close() }

package boot

import (
	"context"
	"fmt"
	"net"
	"time"

	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/coll/internal/transport/tcp"
	"github.com/allfold/allfold/coll/internal/transport/wire"
)

// An exchange gives each rank the records of all.
type exchange interface {
	allgather(context.Context, record) (*table, error)
	// abort tells the others why this rank will not take part in the next round.
	abort(*fault.Fault)
	close()
}

// A greeting is a client's first message.
type greeting struct{ Version, Rank, Size int }

// A note is any later message: a client's record, the records of all, or why the exchange has failed.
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
	shortage chan error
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
	r := &root{listener: listener, clients: make([]net.Conn, size), events: make(chan event), shortage: make(chan error, 1)}
	r.over, r.end = context.WithCancel(context.Background())
	tcp.Serve(listener, func(conn net.Conn, g greeting) {
		context.AfterFunc(r.over, func() { conn.Close() })
		e := event{greeting: g, arrival: conn}
		for {
			select {
			case r.events <- e:
			case <-r.over.Done():
				conn.Close()
				return
			}
			if e.err != nil {
				return
			}
			e.arrival = nil
			e.note, e.err = tcp.ReceiveJSON[note](conn)
		}
	}, func(err error) {
		select {
		case r.shortage <- err:
		default:
		}
	})
	return r
}

func (r *root) allgather(ctx context.Context, mine record) (*table, error) {
	records := make([]record, len(r.clients))
	have := map[int]bool{0: true}
	records[0] = mine
	var f *fault.Fault
	for f == nil && len(have) < len(records) {
		select {
		case <-ctx.Done():
			f = fault.At(0, "Join", fault.Ended(ctx))
		case err := <-r.shortage:
			f = fault.At(0, "Join", err)
		case e := <-r.events:
			f = r.judge(e)
			if f == nil && e.arrival == nil {
				records[e.Rank] = *e.Record
				have[e.Rank] = true
			}
		}
	}
	if f != nil {
		if f.Kind == fault.Deadline {
			f = r.blameMissing(have)
		}
		r.abort(f)
		return nil, f
	}
	r.listener.Listener.Close() // all are here, and one that is quick to join again must wait for the next root
	all := newTable(records)
	r.broadcast(note{Table: all})
	return all, nil
}

func (r *root) abort(f *fault.Fault) { r.broadcast(note{Fault: f}) }

func (r *root) broadcast(n note) {
	for _, client := range r.clients {
		if client != nil {
			tcp.SendJSON(client, n) // a client that is gone shows in the next round, or at the first call
		}
	}
}

// rejoinHint is for a process that was restarted, and cannot tell that from being early.
const rejoinHint = "If the job is already running without this process, its ranks must Close and Join again to take it in"

func (r *root) blameMissing(have map[int]bool) *fault.Fault {
	var missing []int
	for rank := range r.clients {
		if !have[rank] {
			missing = append(missing, rank)
		}
	}
	text := fmt.Sprintf("Join: %s never arrived at %v", fault.List(missing), r.listener.Addr())
	if refusal := r.listener.Refusal(); refusal != nil {
		text += fmt.Sprintf(" (%v)", refusal)
	} else if len(have) == 1 {
		text += ". " + rejoinHint
	}
	return fault.New(fault.Deadline, missing, "%s", text)
}

// judge returns the fault that an event shows, or nil. It records a client that arrives with a valid greeting.
func (r *root) judge(e event) (f *fault.Fault) {
	culprit := []int{e.Rank}
	size := len(r.clients)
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
	case e.Rank == 0 || r.clients[e.Rank] != nil:
		f = fault.New(fault.Mismatch, culprit, "duplicate rank: two processes say that they are rank %d", e.Rank)
	default:
		r.clients[e.Rank] = e.arrival
		return nil
	}
	tcp.SendJSON(e.arrival, note{Fault: f})
	return f
}

func (r *root) close() {
	r.end()
	r.listener.Close()
}

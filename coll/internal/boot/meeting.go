package boot

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/coll/internal/transport/shm"
	"github.com/allfold/allfold/coll/internal/transport/tcp"
	"github.com/allfold/allfold/coll/internal/transport/wire"
)

// A card is what a rank tells all the others.
type card struct {
	Profile Profile     `json:",omitzero"`
	RootIP  net.IP      `json:",omitempty"` // where it reached rank 0
	Address string      `json:",omitempty"`
	Segment *shm.Handle `json:",omitempty"`
	Mapped  bool        `json:",omitempty"`
}

// A meeting gives each rank the cards of all.
type meeting interface {
	swap(context.Context, card) ([]card, error)
	close()
}

// A greeting is a guest's first message.
type greeting struct{ Version, Rank, Size int }

// A note is any later one: a guest's card, the cards of all, or why the meeting has failed.
type note struct {
	Cards []card
	Fault *fault.Fault
}

const lastWords = 500 * time.Millisecond

// A chair is rank 0's side of the meeting.
type chair struct {
	listener *tcp.Listener
	guests   []net.Conn // by rank
	events   chan event
	over     context.Context
	end      func()
}

// An event is a guest's arrival, or else its note or the end of its connection.
type event struct {
	greeting
	arrival net.Conn
	note
	err error
}

func newChair(listener *tcp.Listener, size int) *chair {
	c := &chair{listener: listener, guests: make([]net.Conn, size), events: make(chan event)}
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
			e.note, e.err = tcp.Get[note](conn)
		}
	})
	return c
}

func (c *chair) swap(ctx context.Context, mine card) ([]card, error) {
	cards, have := make([]card, len(c.guests)), map[int]bool{0: true}
	cards[0] = mine
	var f *fault.Fault
	for f == nil && len(have) < len(cards) {
		select {
		case <-ctx.Done():
			f = fault.At(0, "Join", fault.Ended(ctx))
		case e := <-c.events:
			if f = c.judge(e); f == nil && e.arrival == nil {
				cards[e.Rank], have[e.Rank] = e.Cards[0], true
			}
		}
	}
	if f != nil && f.Kind == fault.Deadline {
		f = blameMissing(f, have, len(cards))
	}
	for _, guest := range c.guests {
		if guest != nil {
			tcp.Put(guest, note{cards, f}) // a guest that is gone shows in the next round, or at the first call
		}
	}
	if f != nil {
		return nil, f
	}
	return cards, nil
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

func (c *chair) judge(e event) (f *fault.Fault) {
	culprit, size := []int{e.Rank}, len(c.guests)
	switch {
	case e.arrival == nil && e.Fault != nil:
		return e.Fault
	case e.arrival == nil && (e.err != nil || len(e.Cards) != 1):
		return fault.New(fault.PeerLost, culprit, "rank %d left during Join", e.Rank)
	case e.arrival == nil:
		return nil
	case e.Version != wire.Version:
		f = fault.New(fault.Mismatch, culprit, "rank %d has wire version %d, and rank 0 has %d", e.Rank, e.Version, wire.Version)
	case e.Size != size || e.Rank < 0 || e.Rank >= size:
		f = fault.New(fault.Mismatch, culprit, "rank %d says that the job's size is %d, and rank 0 that it is %d", e.Rank, e.Size, size)
	case e.Rank == 0 || c.guests[e.Rank] != nil:
		f = fault.New(fault.Mismatch, culprit, "duplicate rank: two processes say that they are rank %d", e.Rank)
	default:
		c.guests[e.Rank] = e.arrival
		return nil
	}
	tcp.Put(e.arrival, note{Fault: f})
	return f
}

func (c *chair) close() {
	c.end()
	c.listener.Close()
}

// A guest is any other rank's side.
type guest struct {
	conn net.Conn
	rank int
}

// attend tries all of rank 0's addresses at once, and again until it is there.
// The one that answers with the job's token is the routed one.
func attend(ctx context.Context, l *Launch, security *tcp.Security, addresses []string) (*guest, error) {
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
		return &guest{conn, l.Rank}, tcp.Put(conn, greeting{wire.Version, l.Rank, l.Size})
	case ctx.Err() == nil:
		return nil, fault.BadArgument("rank 0 is not at %w", errors.Join(errs...))
	}
	f := fault.At(l.Rank, "Join", fmt.Errorf("%w: rank 0 never arrived: %v", fault.Ended(ctx), errors.Join(errs...)))
	f.Ranks = []int{0}
	return nil, f
}

func (g *guest) swap(ctx context.Context, mine card) ([]card, error) {
	err := tcp.Put(g.conn, note{Cards: []card{mine}})
	defer context.AfterFunc(ctx, func() { // rank 0 knows who is missing
		g.conn.SetDeadline(time.Now().Add(lastWords))
		tcp.Put(g.conn, note{Fault: fault.At(g.rank, "Join", fault.Ended(ctx))})
	})()
	reply, readErr := tcp.Get[note](g.conn)
	switch {
	case reply.Fault != nil:
		return nil, reply.Fault
	case ctx.Err() != nil:
		return nil, fault.Ended(ctx)
	case readErr != nil:
		return nil, fault.New(fault.PeerLost, []int{0}, "rank 0 left during Join: %v", errors.Join(err, readErr))
	}
	return reply.Cards, nil
}

func (g *guest) close() { g.conn.Close() }

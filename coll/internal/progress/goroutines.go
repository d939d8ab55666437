package progress

import (
	"runtime"
	"time"

	"github.com/allfold/allfold/coll/internal/buffer"
)

// Goroutines is the Network of ranks that share a process.
type Goroutines struct {
	Endpoints []*Endpoint // by rank
}

// NewGoroutines connects n ranks.
func NewGoroutines(n int) *Goroutines {
	g := &Goroutines{make([]*Endpoint, n)}
	oversubscribed := n > min(runtime.GOMAXPROCS(0), runtime.NumCPU())
	for rank := range n {
		g.Endpoints[rank] = &Endpoint{Rank: rank, Network: g, Oversubscribed: oversubscribed}
	}
	return g
}

func (g *Goroutines) Tell(rank int, n *Notice) { g.Endpoints[rank].Hear(n) }
func (g *Goroutines) Send(t *Transfer)         { g.Endpoints[t.To.Rank].SendHere(t) }
func (g *Goroutines) Withdraw(t *Transfer)     { g.Endpoints[t.To.Rank].WithdrawHere(t) }
func (*Goroutines) Poll() bool                 { return false }
func (*Goroutines) Yield()                     { runtime.Gosched() }
func (*Goroutines) Asleep(bool)                {}

// SendHere sends to e from within its process. Whichever side comes second
// copies straight from buffer to buffer.
func (e *Endpoint) SendHere(t *Transfer) {
	t.state.Store(matched) // as far as WithdrawHere knows, unless it finds the offer
	e.Offer(t.To.Context, (*localSend)(t), true)
}

// WithdrawHere undoes SendHere, or waits for its copy to end.
func (e *Endpoint) WithdrawHere(t *Transfer) {
	if !e.retract(t.To.Context, (*localSend)(t)) {
		t.AwaitRelease()
	}
}

// AwaitRelease waits while another goroutine is busy with a matched transfer.
func (t *Transfer) AwaitRelease() { Until(func() bool { return t.state.Load() != matched }) }

// Until waits for something that another goroutine is about to finish.
func Until(done func() bool) {
	for tries := 0; !done(); tries++ {
		runtime.Gosched()
		time.Sleep(time.Duration(min(tries, 1000)) * time.Microsecond)
	}
}

// A localSend is a send as the Offer that its receiver sees.
type localSend Transfer

func (s *localSend) Header() *Envelope { return &s.Envelope }
func (*localSend) Abandon(t *Transfer) { t.AwaitRelease() }
func (s *localSend) Discard()          { s.state.Store(waiting) }

func (s *localSend) Accept(t *Transfer) {
	// The copy fails only if the two buffers overlap, which is the same as not fitting.
	if buffer.Copy(t.Buffer.Sub(0, s.Len), s.Buffer) != nil {
		s.Discard()
		t.finish(unfit)
		return
	}
	(*Transfer)(s).Complete()
	t.Complete()
}

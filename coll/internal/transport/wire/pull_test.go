package wire

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"testing"
	"unsafe"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/failure"
	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/internal/threshold"
)

// A pipe is the transport of one of two ranks in this process. Its Pull reads the sender's buffer, and its real ticket.
type pipe struct {
	playback
	peer    int
	in, out *bytes.Buffer
	pull    func(dst []byte, at Location) error
	written int

	coalesces    bool
	longestWrite int
}

func (p *pipe) Connect(int) Stream      { return pipeStream{p} }
func (p *pipe) Ready(ranks []int) []int { return append(ranks, p.peer) }
func (p *pipe) Coalesces() bool         { return p.coalesces }

type pipeStream struct{ *pipe }

func (p pipeStream) Read([]byte) ([]byte, bool, error) {
	return bytes.Clone(p.in.Next(1 << 30)), false, nil
}
func (p pipeStream) Pull(dst []byte, at Location) error { return p.pull(dst, at) }
func (pipeStream) Unsent() int                          { return 0 }
func (pipeStream) Close()                               {}

func (p pipeStream) Write(parts [][]byte) (int, error) {
	n, err := p.out.Write(bytes.Join(parts, nil))
	p.written, p.longestWrite = p.written+n, max(p.longestWrite, n)
	return n, err
}

// A side is a rank that advances only when the test polls it.
type side struct {
	*pipe
	network *Network
	context *progress.Context
}

func newSides() (sides [2]side) {
	buffers := [2]*bytes.Buffer{{}, {}}
	for rank := range sides {
		p := &pipe{peer: 1 - rank, in: buffers[rank], out: buffers[1-rank]}
		engine := progress.NewEngine(progress.Config{Rank: rank, Export: func(f *fault.Fault) error { return f }})
		sides[rank] = side{p, NewNetwork(engine, 2, []Transport{p}, func(int) Transport { return p }), engine.NewContext()}
		sides[rank].context.Connect([]failure.Address{{Rank: 0}, {Rank: 1}}, progress.Group{Member: rank, Peers: 2, MemberOf: func(rank int) int { return rank }})
		engine.Stop()
	}
	return sides
}

func (s side) start(a progress.Arguments) *progress.Request {
	var x progress.Exchange
	a.Element = element
	s.context.InitExchange(&x, &a)
	return x.Start(context.Background())
}

func TestPulling(t *testing.T) {
	const short, long = threshold.Offered, 3*threshold.Slice + 2
	for _, test := range []struct {
		name   string
		bytes  int
		denied bool
		// meanwhile is what the sender does just before the receiver reads.
		meanwhile    func(sender side, sent *progress.Request)
		copied, lost bool
	}{
		{name: "short", bytes: short},
		{name: "in slices", bytes: long},
		{name: "denied", bytes: long, denied: true, copied: true},
		{name: "buffered", bytes: short, meanwhile: func(s side, _ *progress.Request) { s.network.Arm() }, copied: true},
		{name: "cancelled", bytes: short, meanwhile: func(_ side, r *progress.Request) { r.Cancel(context.Canceled) }, lost: true},
	} {
		sides := newSides()
		sender, receiver := sides[0], sides[1]
		src, dst := make([]uint16, test.bytes/2), make([]uint16, test.bytes/2)
		for i := range src {
			src[i] = uint16(i + i>>16)
		}
		want, data := slices.Clone(src), buffer.OfSlice(element, src)
		sent := sender.start(progress.Arguments{Src: data, From: progress.ProcNull, To: 1})
		ticket := &sender.network.links[1].out.awaiting.find(1).ticket
		receiver.pull = func(dst []byte, at Location) error {
			if test.meanwhile != nil {
				if test.meanwhile(sender, sent); sent.Ended() {
					clear(src)
				}
			}
			switch copy(dst, data.Memory()[at.Data-uint64(data.Place().Start):]); {
			case test.denied || at.TicketAt != uint64(uintptr(unsafe.Pointer(ticket))):
				return errors.ErrUnsupported
			case ticket.Load() != at.Ticket:
				return ErrWithdrawn
			}
			return nil
		}
		received := receiver.start(progress.Arguments{Dst: buffer.OfSlice(element, dst), To: progress.ProcNull})
		for range 20 {
			received.Test()
			sender.network.Poll(false)
		}
		if arrived := received.Ended() && received.Err() == nil; !sent.Ended() || arrived == test.lost || arrived && !slices.Equal(dst, want) {
			t.Errorf("%s: the send has ended: %v; the receive: %v, %v", test.name, sent.Ended(), received.Ended(), received.Err())
		}
		if copied := sender.written > test.bytes; copied != test.copied || sender.network.links[1].out.offersRefused != test.denied {
			t.Errorf("%s: the stream took %d bytes", test.name, sender.written)
		}
	}
}

package wire

import (
	"bytes"
	"context"

	"github.com/allfold/allfold/coll/internal/failure"
	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/coll/internal/progress"
)

// A pipe is the transport of one of two ranks in this process.
type pipe struct {
	playback
	peer    int
	in, out *bytes.Buffer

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
func (pipeStream) Unsent() int { return 0 }
func (pipeStream) Close()      {}

func (p pipeStream) Write(parts [][]byte) (int, error) {
	n, err := p.out.Write(bytes.Join(parts, nil))
	p.longestWrite = max(p.longestWrite, n)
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

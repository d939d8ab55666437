//go:build !linux || relay

package tcp

import (
	"net"
	"sync"

	"github.com/allfold/allfold/coll/internal/transport/wire"
)

// A poller collects the news of relays. The build tag relay selects it on Linux, for tests.
type poller struct {
	security *Security
	host     wire.Host
	relays   map[int]*relay // by rank

	mu    sync.Mutex
	news  map[int]bool
	armed bool
}

func newPoller(security *Security) (*poller, error) {
	return &poller{security: security, relays: map[int]*relay{}, news: map[int]bool{}}, nil
}

func (p *poller) start(host wire.Host, _ *sync.WaitGroup) { p.host = host }
func (*poller) stop()                                     {}
func (*poller) close()                                    {}

func (*poller) claim(net.Conn) (int, error) { return 0, nil }

func (p *poller) adopt(rank int, conn net.Conn, _ int, workers *sync.WaitGroup) (wire.Stream, error) {
	p.relays[rank] = newRelay(conn, workers, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.news[rank] = true
		if p.armed {
			p.armed = false
			p.host.Kick()
		}
	})
	p.control(rank, func(r *relay, fd int) { r.retries.start(fd, p.security.PeerTimeout) })
	return p.relays[rank], nil
}

func (p *poller) Ready(ranks []int) []int {
	p.mu.Lock()
	defer p.mu.Unlock()
	for rank := range p.news {
		ranks = append(ranks, rank)
	}
	clear(p.news)
	return ranks
}

func (p *poller) Arm() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.armed = true
	return len(p.news) == 0
}

func (p *poller) check(rank int) {
	p.control(rank, func(r *relay, fd int) { r.silence.check(fd, p.security) })
}

// control calls a function with the descriptor of a rank's relay, unless that is closed.
func (p *poller) control(rank int, use func(r *relay, fd int)) {
	r := p.relays[rank]
	if raw, err := underlying(r.conn).SyscallConn(); err == nil {
		raw.Control(func(fd uintptr) { use(r, int(fd)) })
	}
}

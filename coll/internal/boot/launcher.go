package boot

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/coll/internal/pmi"
	"github.com/allfold/allfold/coll/internal/transport/tcp"
)

const (
	addressesPerValue = 5 // which keeps a PMI value within 256 bytes
	launcherTime      = 10 * time.Second
	lookupGrace       = 250 * time.Millisecond
)

var errNotInherited = errors.New("this process has not inherited such a socket")

// introduction is what PMI has said. A launcher talks to a process once, so a later Join starts from this.
var introduction struct {
	sync.Mutex
	// conn stays open after a failure. Hydra kills the job when it closes, before the program could print its error.
	conn       net.Conn
	complete   bool
	rank, size int
	token      string
	rendezvous
}

// A launcher is a PMI server that has started this process.
type launcher struct {
	*pmi.Client
	conn net.Conn
}

// askLauncher gets the rank, size, token and root's address through PMI. On rank 0 it may return an open listener.
func (l *Launch) askLauncher(ctx context.Context, security *tcp.Security, r *rendezvous) (listener *tcp.Listener, finalize func() error, err error) {
	known := &introduction
	known.Lock()
	defer known.Unlock()
	if known.complete {
		l.Rank, l.Size = known.rank, known.size
		security.Token = known.token
		*r = known.rendezvous
		return nil, nil, nil
	}
	if known.conn != nil {
		return nil, nil, fault.BadArgument("an earlier Join has failed, and a PMI launcher talks to a process only once")
	}
	conn, err := l.dialLauncher(ctx)
	if err != nil {
		return nil, nil, err
	}
	known.conn = conn
	p := &launcher{pmi.New(conn), conn}
	listener, err = p.converse(ctx, l, security, r)
	if err != nil {
		if listener != nil {
			listener.Close()
		}
		return nil, nil, err
	}
	known.complete = true
	known.rank, known.size = l.Rank, l.Size
	known.token = security.Token
	known.rendezvous = *r
	r.listening = l.address == ""
	return listener, p.finalize, nil
}

func (l *Launch) dialLauncher(ctx context.Context) (net.Conn, error) {
	if l.pmiPort != "" {
		conn, err := (&net.Dialer{Timeout: l.peerTimeout}).DialContext(ctx, "tcp", l.pmiPort)
		if err != nil && ctx.Err() == nil && !tcp.IsShortage(err) {
			err = fault.BadArgument("PMI_PORT is %q, but no launcher is there: set ALLFOLD_SIZE=1 to run alone: %w", l.pmiPort, err)
		}
		return conn, err
	}
	conn, err := inheritSocket(l.pmiFD)
	if errors.Is(err, errNotInherited) {
		err = fault.BadArgument("PMI_FD is %d, but %w: if it is a rank's child, set ALLFOLD_SIZE=1 to run it alone", l.pmiFD, err)
	}
	return conn, err
}

func (p *launcher) finalize() error {
	p.conn.SetDeadline(time.Now().Add(launcherTime))
	return errors.Join(p.Finalize(), p.conn.Close())
}

// until runs some commands, and interrupts them when ctx ends.
func (p *launcher) until(ctx context.Context, commands func() error) error {
	interrupted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		p.conn.SetDeadline(time.Now())
		close(interrupted)
	})
	err := commands()
	if !stop() {
		<-interrupted
	}
	return err
}

func (p *launcher) converse(ctx context.Context, l *Launch, security *tcp.Security, r *rendezvous) (listener *tcp.Listener, err error) {
	if err := p.until(ctx, func() error { return p.start(l) }); err != nil {
		return nil, err
	}
	if l.Size == 1 || l.address != "" { // no address needs to be exchanged
		return nil, nil
	}
	if err := p.until(ctx, func() error { return p.arrive(l) }); err != nil {
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			err = p.blameMissing(l)
		}
		return nil, err
	}
	err = p.until(ctx, func() (err error) {
		if l.Rank == 0 {
			listener, err = p.publishRoot(l, security, r)
			if err != nil {
				return err
			}
		}
		if err := p.Barrier(); err != nil {
			return err
		}
		return p.readRoot(l, security, r)
	})
	return listener, err
}

func (p *launcher) start(l *Launch) (err error) {
	if l.pmiPort != "" {
		expected := l.Size
		l.Rank, l.Size, err = p.Identify(l.pmiID)
		if err != nil {
			return err
		}
		if expected != 0 && expected != l.Size {
			return fault.BadArgument("ALLFOLD_SIZE is %d, but the launcher has started %d", expected, l.Size)
		}
		if l.Size > MaxRanks {
			return fault.BadArgument("the launcher has started %d ranks; the limit is %d", l.Size, MaxRanks)
		}
	}
	return p.Start()
}

func hostKey(rank int) string { return fmt.Sprint("allfold-host-", rank) }

// arrive says which host this is, and waits for all ranks to do so.
func (p *launcher) arrive(l *Launch) error {
	if l.hydra {
		if err := p.Publish(hostKey(l.Rank)); err != nil {
			return err
		}
	}
	if err := p.Put(hostKey(l.Rank), hostID()); err != nil {
		return err
	}
	return p.Barrier()
}

// blameMissing names the ranks for which arrive has timed out. Values that ranks have put show only after
// the barrier, so it asks the name service, which only Hydra is known to answer during a barrier.
func (p *launcher) blameMissing(l *Launch) *fault.Fault {
	var missing []int
	for rank := 0; rank < l.Size && l.hydra; rank++ {
		p.conn.SetDeadline(time.Now().Add(replyTime))
		present, err := p.Published(hostKey(rank))
		if err != nil || !present && rank == l.Rank {
			missing = nil
			break
		}
		if !present {
			missing = append(missing, rank)
		}
	}
	if l.hydra {
		// The others time out about now too. If this rank exits while one of them awaits an answer,
		// mpiexec dies of SIGPIPE before it has printed any rank's error.
		time.Sleep(lookupGrace)
	}
	if missing == nil {
		return fault.New(fault.Deadline, nil, "Join: some of the %d ranks never arrived, and the launcher does not say which", l.Size)
	}
	return fault.New(fault.Deadline, missing, "Join: %s never arrived", fault.List(missing))
}

// rootIPs returns the addresses at which the others might reach rank 0.
func (p *launcher) rootIPs(l *Launch) ([]netip.Addr, error) {
	here := hostID()
	for rank := 1; rank < l.Size; rank++ {
		switch host, err := p.Get(hostKey(rank)); {
		case err != nil:
			return nil, err
		case host != here && len(l.interfaceIPs) > 0:
			return l.interfaceIPs[:1], nil
		case host != here:
			ips, err := candidates()
			if err == nil && len(ips) == 0 {
				err = fault.BadArgument("rank %d is on another host, and this one has no routable address: %s", rank, interfaceHint)
			}
			return ips, err
		}
	}
	return []netip.Addr{loopback}, nil
}

// publishRoot has rank 0 listen, and puts the token and its addresses.
func (p *launcher) publishRoot(l *Launch, security *tcp.Security, r *rendezvous) (*tcp.Listener, error) {
	ips, err := p.rootIPs(l)
	if err != nil {
		return nil, err
	}
	host := ""
	if len(ips) == 1 {
		host = ips[0].String()
	}
	listener, err := security.Listen(net.JoinHostPort(host, "0"), l.Size)
	if err != nil {
		return nil, err
	}
	port := portOf(listener.Addr())
	values := 0
	r.bind = net.JoinHostPort(host, fmt.Sprint(port))
	for some := range slices.Chunk(ips, addressesPerValue) {
		var words []string
		for _, ip := range some {
			words = append(words, netip.AddrPortFrom(ip, port).String())
		}
		if err := p.Put(fmt.Sprint("allfold-root-", values), strings.Join(words, ",")); err != nil {
			return listener, err
		}
		values++
	}
	return listener, p.Put("allfold-root", fmt.Sprint(rand.Text(), ",", values))
}

func (p *launcher) readRoot(l *Launch, security *tcp.Security, r *rendezvous) error {
	value, err := p.Get("allfold-root")
	if err != nil {
		return err
	}
	token, count, _ := strings.Cut(value, ",")
	values, err := strconv.Atoi(count)
	if err != nil {
		return fault.New(fault.Mismatch, []int{0, l.Rank}, "rank 0 was built with another release than rank %d", l.Rank)
	}
	security.Token = token + l.token
	r.addresses = nil
	for i := 0; i < values && err == nil; i++ {
		value, err = p.Get(fmt.Sprint("allfold-root-", i))
		r.addresses = append(r.addresses, inZone(strings.Split(value, ","), l.ownIP(netip.Addr{}).Zone())...)
	}
	return err
}

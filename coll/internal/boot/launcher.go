package boot

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/coll/internal/pmi"
	"github.com/allfold/allfold/coll/internal/transport/tcp"
)

// mostCandidates keeps rank 0's addresses within one PMI value.
const mostCandidates = 12

var pmiUsed atomic.Bool

// A launcher is a PMI server that has started this process.
type launcher struct {
	*pmi.Client
	conn net.Conn
}

func openLauncher(ctx context.Context, fd int) (*launcher, error) {
	if pmiUsed.Swap(true) {
		return nil, fault.BadArgument("under a PMI launcher a process can Join only once")
	}
	file := os.NewFile(uintptr(fd), "PMI_FD")
	conn, err := net.FileConn(file)
	if file.Close(); err != nil {
		return nil, fault.BadArgument("PMI_FD is %d, which is not a socket: %w", fd, err)
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	client, err := pmi.Start(conn)
	if err != nil {
		conn.Close()
	}
	return &launcher{client, conn}, err
}

func (p *launcher) finalize() error {
	p.conn.SetDeadline(time.Now().Add(10 * time.Second))
	return errors.Join(p.Finalize(), p.conn.Close())
}

// introduce has rank 0 listen, and tells all ranks where, and the token.
func (p *launcher) introduce(ctx context.Context, l *Launch, security *tcp.Security) (listener *tcp.Listener, addresses []string, err error) {
	defer context.AfterFunc(ctx, func() { p.conn.Close() })()
	if err := errors.Join(p.Put(fmt.Sprint("allfold-host-", l.Rank), hostID()), p.Barrier()); err != nil {
		return nil, nil, err
	}
	if l.Rank == 0 {
		if listener, err = p.publish(l, security); err != nil {
			return nil, nil, err
		}
	}
	var value string
	if err = p.Barrier(); err == nil {
		value, err = p.Get("allfold-root")
	}
	words := strings.Split(value, ",")
	security.Token = words[0] + l.token
	return listener, words[1:], err
}

func (p *launcher) publish(l *Launch, security *tcp.Security) (*tcp.Listener, error) {
	ips, here := []net.IP{loopback}, hostID()
	for rank := 1; rank < l.Size; rank++ {
		host, err := p.Get(fmt.Sprint("allfold-host-", rank))
		if err != nil {
			return nil, err
		}
		if host != here {
			if ips = candidates(); l.interfaceIP != nil {
				ips = []net.IP{l.interfaceIP}
			}
			break
		}
	}
	bind := ""
	if len(ips) == 1 {
		bind = ips[0].String()
	}
	listener, err := security.Listen(net.JoinHostPort(bind, "0"), l.Size)
	if err != nil {
		return nil, err
	}
	words := []string{rand.Text()}
	for _, ip := range ips[:min(len(ips), mostCandidates)] {
		words = append(words, (&net.TCPAddr{IP: ip, Port: listener.Addr().(*net.TCPAddr).Port}).String())
	}
	if err := p.Put("allfold-root", strings.Join(words, ",")); err != nil {
		listener.Close()
		return nil, err
	}
	return listener, nil
}

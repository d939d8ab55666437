package boot

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"

	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/coll/internal/transport/shm"
	"github.com/allfold/allfold/coll/internal/transport/tcp"
)

// Join meets the other ranks. Under PMI's port form it also sets Rank and Size.
func (l *Launch) Join(ctx context.Context, config *tls.Config, settings string) (job *Job, err error) {
	l.attendance.mark(l.Rank, entered)
	defer l.attendance.mark(l.Rank, returned)
	ctx, cancel := context.WithTimeoutCause(ctx, l.joinTimeout, errors.New("ALLFOLD_JOIN_TIMEOUT has passed"))
	defer cancel()
	defer func() {
		if _, isFault := err.(*fault.Fault); err != nil && !isFault && ctx.Err() != nil {
			err = fmt.Errorf("%w: %v", fault.Ended(ctx), err)
		}
	}()
	l.claimPlace()
	job = &Job{Hosts: []int{0}, PeerTimeout: l.peerTimeout, Attendance: l.attendance}
	security := &tcp.Security{Token: l.token, TLS: config, PeerTimeout: l.peerTimeout}
	r := rendezvous{addresses: []string{l.address}}
	var listener *tcp.Listener
	if l.usesPMI() {
		listener, job.Finalize, err = l.askLauncher(ctx, security, &r)
		if err != nil {
			return nil, err
		}
	}
	job.Rank = l.Rank
	if l.Size == 1 {
		return job, nil
	}

	var m exchange
	mine := record{Profile: Describe(settings), OwnIP: l.ownIP(netip.Addr{}), Timeout: l.peerTimeout}
	if l.Rank > 0 {
		c, err := dialRoot(ctx, l, security, r)
		if err != nil {
			return nil, err
		}
		m = c
		mine.RootIP = ipOf(c.conn.RemoteAddr())
		mine.OwnIP = l.ownIP(ipOf(c.conn.LocalAddr()))
	} else {
		if r.bind == "" {
			r.bind = listenAddress(l.address)
		}
		if listener == nil {
			listener, err = security.Listen(r.bind, l.Size)
			if tcp.IsShortage(err) {
				return nil, err
			} else if err != nil {
				return nil, fault.BadArgument("rank 0 cannot listen; is there a duplicate rank 0? If not, give another port in %s: %w", l.addressFrom, err)
			}
		}
		m = newRoot(listener, l.Size)
	}
	defer m.close()
	err = l.connect(ctx, job, m, security, mine)
	if _, shared := err.(*fault.Fault); err != nil && !shared && ctx.Err() == nil {
		m.abort(fault.At(l.Rank, "Join", err))
	}
	return job, err
}

// connect runs the rounds of the exchange, and sets up the job's transports.
func (l *Launch) connect(ctx context.Context, job *Job, m exchange, security *tcp.Security, mine record) (err error) {
	records, err := m.allgather(ctx, mine)
	if err != nil {
		return err
	}
	if err := job.Place(records.profiles()); err != nil {
		return err
	}
	for _, r := range records.Distinct {
		security.LongestTimeout = max(security.LongestTimeout, r.Timeout)
	}
	ownIP, err := l.chooseIP(job.Hosts, records)
	if err != nil {
		return err
	}
	bind := net.JoinHostPort(ownIP.String(), "0")
	if err := checkToken(l.tokenFrom, security.Token, bind); err != nil { // the ranks may have met on loopback, through a tunnel
		return err
	}
	listener, err := security.Listen(bind, l.Size)
	if err != nil {
		return err
	}
	defer func() {
		if job.Remote == nil {
			listener.Close()
		} else if err != nil {
			job.Remote.Close()
		}
		if err != nil && job.Local != nil {
			job.Local.Close()
		}
	}()
	records, outcomes, err := l.shareMemory(ctx, job, m, netip.AddrPortFrom(ownIP, portOf(listener.Addr())).String())
	if err != nil {
		return err
	}
	usesTCP := func(a, b int) bool {
		return a != b && (job.Hosts[a] != job.Hosts[b] || !outcomes.of(a).Mapped || !outcomes.of(b).Mapped)
	}
	if nextRank(l.Rank, l.Size, usesTCP) < 0 { // no peer needs TCP, so all ranks share memory
		return nil
	}
	addresses := inZone(records.Addresses, ownIP.Zone())
	remote, err := tcp.NewTransport(listener, l.Rank, addresses)
	if err != nil {
		return err
	}
	job.Remote = remote
	if security.TLS == nil && slices.Max(job.Hosts) == 0 {
		return nil
	}
	return l.shareOutcome(ctx, m, tryConnections(ctx, security, l.Rank, addresses, usesTCP))
}

// shareMemory sets job.Local, if it can. records has every rank's address, and outcomes says which ranks have mapped.
// A rank that cannot map its host's segment uses TCP.
func (l *Launch) shareMemory(ctx context.Context, job *Job, m exchange, address string) (records, outcomes *table, err error) {
	var neighbours []int
	for rank, host := range job.Hosts {
		if host == job.Hosts[l.Rank] {
			neighbours = append(neighbours, rank)
		}
	}
	shape := shm.Shape{Ranks: len(neighbours), InboundBytes: job.RingBytes}
	wanted := len(neighbours) > 1 && !l.tcpOnly
	bytes := shape.Bytes()
	mine := record{Address: address}
	attach := func(segment *shm.Segment, err error) {
		if err == nil {
			job.Local, err = shm.NewTransport(segment, slices.Index(neighbours, l.Rank), shape)
			if err == nil {
				mine.Segment = segment.Handle
			}
		}
	}
	if wanted && l.Rank == neighbours[0] {
		attach(shm.Create(bytes))
	}
	records, err = m.allgather(ctx, mine)
	if err != nil {
		return nil, nil, err
	}
	handle := records.of(neighbours[0]).Segment
	created := handle != shm.Handle{}
	if wanted && created && l.Rank != neighbours[0] {
		attach(shm.Open(handle, bytes))
	}
	outcomes, err = m.allgather(ctx, record{Mapped: job.Local != nil})
	for localRank, rank := range neighbours {
		if err == nil && job.Local != nil && rank != l.Rank && outcomes.of(rank).Mapped {
			job.Local.Add(rank, localRank)
		}
	}
	return records, outcomes, err
}

package boot

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"runtime"
	"slices"
	"time"

	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/coll/internal/transport/shm"
	"github.com/allfold/allfold/coll/internal/transport/tcp"
	"github.com/allfold/allfold/coll/internal/transport/wire"
)

// A Job is this process's place among the others.
type Job struct {
	Rank           int
	Hosts          []int          // by rank: the first rank on its host
	Oversubscribed bool           // more ranks may run on its CPUs than there are of those
	RanksPerCPU    int            // rounded down
	Local          *shm.Transport // to the ranks that it Reaches; may be nil
	Remote         wire.Transport // to all others; nil if there are none
	// NodeSegments lets the ranks of a host try to share memory for collectives, although Local does not reach them.
	NodeSegments bool
	PeerTimeout  time.Duration
	// Finalize, unless it is nil, follows the closing of the transports.
	Finalize func() error
}

// SharesMemory reports whether a rank may be able to map this one's segments.
func (j *Job) SharesMemory(rank int) bool {
	return rank == j.Rank || j.Local.Reaches(rank) || j.NodeSegments && j.Hosts[rank] == j.Hosts[j.Rank]
}

// A Profile is what a rank says about itself first.
type Profile struct {
	Host, CPUs string // each equal for ranks that share it
	Settings   string `json:",omitempty"`
}

// Describe returns this process's profile. settings is text that all ranks must have alike.
func Describe(settings string) Profile { return Profile{hostID(), affinity(), settings} }

// Place checks that all ranks have the same settings, and sets Hosts, Oversubscribed and RanksPerCPU.
func (j *Job) Place(profiles []Profile) error {
	first, sharing := map[string]int{}, 0
	j.Hosts = make([]int, 0, len(profiles))
	for rank, p := range profiles {
		if p.Settings != profiles[0].Settings {
			return fault.New(fault.Mismatch, []int{0, rank}, "rank %d has the settings %s; rank 0 has %s", rank, p.Settings, profiles[0].Settings)
		}
		if _, known := first[p.Host]; !known {
			first[p.Host] = rank
		}
		if j.Hosts = append(j.Hosts, first[p.Host]); p == profiles[j.Rank] {
			sharing++
		}
	}
	j.Oversubscribed, j.RanksPerCPU = sharing > runtime.NumCPU(), sharing/runtime.NumCPU()
	return nil
}

// Join meets the other ranks.
func (l *Launch) Join(ctx context.Context, config *tls.Config, settings string) (_ *Job, err error) {
	l.attendance.mark(l.Rank, entered)
	defer l.attendance.mark(l.Rank, returned)
	ctx, cancel := context.WithTimeoutCause(ctx, l.joinTimeout, errors.New("ALLFOLD_JOIN_TIMEOUT has passed"))
	defer cancel()
	job := &Job{Rank: l.Rank, Hosts: []int{0}, PeerTimeout: l.peerTimeout}
	security := &tcp.Security{Token: l.token, TLS: config, PeerTimeout: l.peerTimeout}
	var listener *tcp.Listener
	addresses := []string{l.address}
	defer func() {
		if _, known := err.(*fault.Fault); err != nil && !known && ctx.Err() != nil {
			err = fmt.Errorf("%w: %v", fault.Ended(ctx), err)
		}
	}()
	if l.pmiFD >= 0 {
		launcher, err := openLauncher(ctx, l.pmiFD)
		if err == nil && l.Size > 1 {
			listener, addresses, err = launcher.introduce(ctx, l, security)
		}
		if err != nil {
			return nil, err
		}
		job.Finalize = launcher.finalize
	}
	if l.Size == 1 {
		return job, nil
	}

	var m exchange
	mine := record{Profile: Describe(settings)}
	ownIP := l.interfaceIP
	if l.Rank > 0 {
		g, err := dialRoot(ctx, l, security, addresses)
		if err != nil {
			return nil, err
		}
		if m, mine.RootIP = g, ipOf(g.conn.RemoteAddr()).String(); ownIP == nil {
			ownIP = ipOf(g.conn.LocalAddr())
		}
	} else {
		if listener == nil {
			if listener, err = security.Listen(listenAddress(l.address), l.Size); err != nil {
				return nil, fault.BadArgument("rank 0 cannot listen at ALLFOLD_ADDR; is this its host, and is there a duplicate rank 0? %w", err)
			}
		}
		m = newRoot(listener, l.Size)
	}
	defer m.close()
	return job, l.connect(ctx, job, m, security, mine, ownIP)
}

// connect holds the three rounds of the exchange.
func (l *Launch) connect(ctx context.Context, job *Job, m exchange, security *tcp.Security, mine record, ownIP net.IP) (err error) {
	records, err := m.allgather(ctx, mine)
	if err != nil {
		return err
	}
	if err := job.Place(records.profiles()); err != nil {
		return err
	}
	// Rank 0's host advertises the address that other hosts have reached it at.
	switch abroad := slices.IndexFunc(job.Hosts, func(host int) bool { return host != 0 }); {
	case abroad < 0:
		ownIP = loopback
	case job.Hosts[l.Rank] == 0 && l.interfaceIP == nil:
		ownIP = net.ParseIP(records.of(abroad).RootIP)
	}
	listener, err := security.Listen(net.JoinHostPort(ownIP.String(), "0"), l.Size)
	if err != nil {
		return err
	}
	defer func() {
		if job.Remote == nil {
			listener.Close()
		}
		if err != nil && job.Local != nil {
			job.Local.Close()
		}
	}()
	if records, err = l.shareMemory(ctx, job, m, listener.Addr().String()); err != nil {
		return err
	}
	for rank := range l.Size {
		if rank != l.Rank && !job.Local.Reaches(rank) {
			remote, err := tcp.NewTransport(listener, l.Rank, records.Addresses)
			if err == nil {
				job.Remote = remote
			}
			return err
		}
	}
	return nil
}

// shareMemory sets job.Local, if it can, and returns the records with all the addresses.
// A rank that cannot map its host's segment uses TCP.
func (l *Launch) shareMemory(ctx context.Context, job *Job, m exchange, address string) (*table, error) {
	var neighbours []int
	for rank, host := range job.Hosts {
		if host == job.Hosts[l.Rank] {
			neighbours = append(neighbours, rank)
		}
	}
	wanted, bytes, mine := len(neighbours) > 1 && !l.tcpOnly, shm.TransportBytes(len(neighbours)), record{Address: address}
	attach := func(segment *shm.Segment, err error) {
		if err == nil {
			if job.Local, err = shm.NewTransport(segment, slices.Index(neighbours, l.Rank), len(neighbours)); err == nil {
				mine.Segment = segment.Handle
			}
		}
	}
	if wanted && l.Rank == neighbours[0] {
		attach(shm.Create(bytes))
	}
	records, err := m.allgather(ctx, mine)
	if err != nil {
		return nil, err
	}
	if handle := records.of(neighbours[0]).Segment; wanted && l.Rank != neighbours[0] && handle != (shm.Handle{}) {
		attach(shm.Open(handle, bytes))
	}
	outcomes, err := m.allgather(ctx, record{Mapped: job.Local != nil})
	for localRank, rank := range neighbours {
		if err == nil && job.Local != nil && rank != l.Rank && outcomes.of(rank).Mapped {
			job.Local.Add(rank, localRank)
		}
	}
	return records, err
}

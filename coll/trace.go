package coll

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/allfold/allfold/coll/internal/config"
	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/coll/internal/trace"
)

// A tracing is the file and the tracks of one process's ranks in a world. It is nil without ALLFOLD_TRACE.
type tracing struct {
	file   *trace.File
	tracks []*trace.Track
}

func (s *settings) startTracing(prefix string) (*tracing, error) {
	if s.traceDir == "" {
		return nil, nil
	}
	file, err := trace.Create(s.traceDir, prefix)
	if err != nil {
		return nil, fault.BadArgument("ALLFOLD_TRACE is %q: %w", s.traceDir, err)
	}
	return &tracing{file: file}, nil
}

func (t *tracing) track(rank int, origin time.Time) *trace.Track {
	if t == nil {
		return nil
	}
	t.tracks = append(t.tracks, t.file.Track(rank, origin))
	return t.tracks[len(t.tracks)-1]
}

func (t *tracing) close() error {
	if t == nil {
		return nil
	}
	for _, track := range t.tracks {
		track.Close()
	}
	if err := t.file.Close(); err != nil {
		return fmt.Errorf("ALLFOLD_TRACE: %w", err)
	}
	return nil
}

// observeProcess completes the world that Join has opened. hosts is by rank.
func (c *Comm) observeProcess(ctx context.Context, cfg *config.Config, hosts []int) (_ *Comm, err error) {
	w := c.world
	var origin time.Time
	w.tracing, err = w.startTracing(fmt.Sprint("rank-", c.rank))
	if err != nil {
		err = c.refuseAs("Join", err)
	} else if w.tracing != nil {
		origin, err = c.alignClocks(ctx, hosts)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	w.observe(cfg, w.tracing.track(c.rank, origin))
	return c, nil
}

// alignClocks returns the origin of rank 0's trace, on this rank's clock. The ranks of a host share a wall clock.
func (c *Comm) alignClocks(ctx context.Context, hosts []int) (origin time.Time, err error) {
	origins := make([]int64, len(hosts)) // by leader
	leaders := map[int]int{}             // by host
	base := trace.Origin(time.Now()).UnixNano()
	for rank, host := range hosts {
		if _, known := leaders[host]; known {
			continue
		}
		leaders[host] = rank
		origins[rank] = base
		takesPart := c.rank == 0 || c.rank == rank
		if rank > 0 && takesPart && err == nil {
			var ahead int64
			ahead, err = c.compareClocks(ctx, rank)
			origins[rank] += ahead
		}
	}
	if err != nil {
		return origin, c.refuseAs("Join", err)
	}
	if err := Bcast(ctx, c, origins, 0, serving("Join")); err != nil {
		return origin, err
	}
	now := time.Now()
	return now.Add(time.Duration(origins[leaders[hosts[c.rank]]] - now.UnixNano())), nil
}

// compareClocks returns on rank 0 how far a rank's clock is ahead, by the quickest of some round trips.
func (c *Comm) compareClocks(ctx context.Context, rank int) (ahead int64, err error) {
	const trips = 8
	quickest := time.Duration(math.MaxInt64)
	reading := []int64{0}
	for i := 0; i < trips && err == nil; i++ {
		if c.rank != 0 {
			_, err = Recv(ctx, c, reading, 0, 0)
			err = cmp.Or(err, Send(ctx, c, []int64{time.Now().UnixNano()}, 0, 0))
			continue
		}
		start := time.Now()
		_, err = Sendrecv(ctx, c, reading, rank, reading, rank, 0)
		if trip := time.Since(start); trip < quickest {
			quickest = trip
			ahead = reading[0] - start.Add(trip/2).UnixNano()
		}
	}
	return ahead, err
}

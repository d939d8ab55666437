package coll

import (
	"log/slog"
	"time"

	"github.com/allfold/allfold/coll/internal/config"
	"github.com/allfold/allfold/coll/internal/failure"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/coll/internal/trace"
)

// An Event describes a call that has ended.
type Event struct {
	Rank int // in the world
	// Call is a name such as "Allreduce", "Recv" or "Split", and Label the one from [Label].
	Call, Label string
	Algorithm   Algorithm // of a collective
	Bytes       int       // in this rank's larger buffer; of a receive, in its message
	Start       time.Time
	// Waited is the part of Duration that the call spent waiting for other ranks.
	Duration, Waited time.Duration
	Err              error
}

// WithObserver has observe called once for each call that ends, before its caller learns of
// that. The plans of a [Group] count one by one. Ranks need not pass the same, and each may pass several.
//
// A rank makes no progress meanwhile, so observe must be quick, and must not communicate.
// One rank's events come one at a time, but on any goroutine. Those of the ranks of [Run] come at once.
//
// If observe panics or calls [runtime.Goexit], the call fails. A collective or a receive that
// had succeeded then breaks its communicator, since its result is lost. A send still arrives.
func WithObserver(observe func(Event)) WorldOption {
	return func(c *config.Config) {
		if observe != nil {
			c.Observers = append(c.Observers, func(rank int, r *progress.Record) {
				observe(Event{rank, r.Call, r.Label, Algorithm(r.Algorithm), r.Bytes, r.Start, r.Duration, r.Waited, r.Err})
			})
		}
	}
}

// observe starts what the options and settings ask for, before the user's first call. track may be nil.
func (w *world) observe(cfg *config.Config, track *trace.Track) {
	e := w.engine
	if cfg.Observers == nil && track == nil && w.stall == 0 {
		return
	}
	e.Lock()
	defer e.Unlock()
	e.Observer = func(r *progress.Record) {
		if track != nil {
			track.Add(r)
		}
		for _, observe := range cfg.Observers {
			observe(e.Rank, r)
		}
	}
	if w.stall > 0 {
		e.Detector().WatchStalls(w.stall, func(s failure.Stall) {
			slog.Warn("allfold: a call has stalled", "rank", e.Rank, "call", s.Call, "waited", s.Waited.Round(time.Millisecond), "for", s.Ranks, "doing", s.Doing)
		})
	}
}

// reported makes one event of a call that consists of others.
func (c *Comm) reported(name string, call func() (*Comm, error)) (*Comm, error) {
	if !c.valid() {
		return nil, errNilComm
	}
	start := time.Now()
	made, err := call()
	kept := false
	defer func() { // also if an observer ends the goroutine
		if !kept {
			made.Close()
		}
	}()
	err = c.context.Report(name, "", start, err)
	if err != nil {
		return nil, err
	}
	kept = true
	return made, nil
}

// refused makes the event of a call that never began.
func (c *Comm) refused(name, label string, err error) error {
	if !c.valid() || err == nil {
		return err
	}
	return c.context.Report(name, label, time.Now(), err)
}

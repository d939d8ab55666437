package progress_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/allfold/allfold/coll/internal/failure"
	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/coll/internal/transport/inproc"
)

// A silentFlag is a Task, and the Flag that it waits for. That is set once it sleeps,
// with no wake-up, as by a process that dies between the two.
type silentFlag struct{ ready atomic.Bool }

func (f *silentFlag) Ready() bool { return f.ready.Load() }
func (*silentFlag) Member() int   { return 1 }

func (f *silentFlag) Sleep(asleep bool) {
	if asleep {
		time.AfterFunc(time.Millisecond, func() { f.ready.Store(true) })
	}
}

func (f *silentFlag) Advance(progress.Effort) error {
	if f.Ready() {
		return nil
	}
	return progress.OnFlag
}

func (*silentFlag) Begin(uint64)   {}
func (*silentFlag) Abort()         {}
func (*silentFlag) End()           {}
func (*silentFlag) Bytes() int     { return 0 }
func (*silentFlag) String() string { return "a call" }

func (*silentFlag) Describe(error) (_, _ string, shown bool) { return "", "", false }

// waitForFlag returns a collective of the first of two ranks.
func waitForFlag(t *testing.T, flag *silentFlag) *progress.Collective {
	var engines []*progress.Engine
	for rank := range 2 {
		engines = append(engines, progress.NewEngine(progress.Config{Rank: rank, Export: func(f *fault.Fault) error { return f }}))
		t.Cleanup(engines[rank].Stop)
	}
	inproc.Connect(engines)
	c := engines[0].NewContext()
	c.Connect([]failure.Address{c.Address(), engines[1].NewContext().Address()}, progress.Group{Peers: 2})
	c.Flag = flag
	op := new(progress.Collective)
	c.InitCollective(op, flag)
	return op
}

func TestSleeperFindsItsFlagUnaided(t *testing.T) {
	op := waitForFlag(t, new(silentFlag))
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	if _, err := op.Run(ctx); err != nil {
		t.Error(err)
	}
}

func TestTickThatFindsTheLockHeldIsNotLost(t *testing.T) {
	for _, held := range []time.Duration{2 * time.Millisecond, 30 * time.Millisecond} {
		flag := new(silentFlag)
		op := waitForFlag(t, flag)
		r := op.Start(t.Context())
		op.Engine().Lock()
		time.Sleep(held)
		flag.ready.Store(true)
		op.Engine().Unlock()
		for start := time.Now(); !r.Ended(); time.Sleep(time.Millisecond) {
			if time.Since(start) > 10*time.Second {
				t.Fatalf("after the lock was held for %v, nobody advances the request", held)
			}
		}
	}
}

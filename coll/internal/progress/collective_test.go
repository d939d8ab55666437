package progress_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/allfold/allfold/coll/internal/call"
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

// newContexts returns so many contexts of the first of two ranks.
func newContexts(t *testing.T, n int) (contexts []*progress.Context) {
	var engines []*progress.Engine
	for rank := range 2 {
		engines = append(engines, progress.NewEngine(progress.Config{Rank: rank, Export: func(f *fault.Fault) error { return f }}))
		t.Cleanup(engines[rank].Stop)
	}
	inproc.Connect(engines)
	for range n {
		c := engines[0].NewContext()
		c.Connect([]failure.Address{c.Address(), engines[1].NewContext().Address()}, progress.Group{Peers: 2})
		contexts = append(contexts, c)
	}
	return contexts
}

func waitForFlag(t *testing.T, flag *silentFlag) *progress.Collective {
	c := newContexts(t, 1)[0]
	c.Flag = flag
	var job call.Job // a call that lasts is looked up in the history
	job.Digest, job.Seq = 1, 1
	c.Record(&job)
	op := new(progress.Collective)
	c.InitCollective(op, flag)
	return op
}

func TestSleeperFindsItsFlagUnaided(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		op := waitForFlag(t, new(silentFlag))
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		defer cancel()
		if _, err := op.Run(ctx); err != nil {
			t.Error(err)
		}
	})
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

// A logged task adds its name to a log, as soon as it may work.
type logged struct {
	silentFlag
	name byte
	log  *[]byte
}

func (l *logged) Advance(effort progress.Effort) error {
	if effort == progress.Post {
		return progress.Preempted
	}
	*l.log = append(*l.log, l.name)
	return nil
}

func TestCommunicatorsTakeTurnsInStreaks(t *testing.T) {
	var log []byte
	var requests []*progress.Request
	contexts := newContexts(t, 2)
	for i, c := range contexts {
		for range 20 {
			op := new(progress.Collective)
			c.InitCollective(op, &logged{name: "ab"[i], log: &log})
			op.Engine().Stop() // so that only Wait advances it
			requests = append(requests, op.Start(t.Context()))
		}
	}
	for _, r := range requests {
		r.Wait()
	}
	if want := strings.Repeat("a", 16) + strings.Repeat("b", 16) + "aaaabbbb"; string(log) != want {
		t.Errorf("the order is %s, want %s", log, want)
	}
}

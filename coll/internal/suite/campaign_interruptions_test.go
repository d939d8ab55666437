//go:build unix

package suite

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/coll/object"
	"github.com/allfold/allfold/internal/testkit"
)

// An interruption is a way for the user's code not to return, and the text that errors have for it.
type interruption struct {
	happen func()
	text   string
}

var interruptions = map[string]interruption{
	"panic": {func() { panic("on purpose") }, "panic: on purpose"},
	"exit":  {runtime.Goexit, "its goroutine exited"},
}

// onOwnGoroutine returns when f has returned, or called runtime.Goexit.
func onOwnGoroutine(f func()) {
	var running sync.WaitGroup
	running.Go(f)
	running.Wait()
}

// A saboteur is the victim's code in a trial whose fault is a place and an interruption, such as "op exit".
type saboteur struct {
	interruption
	place      string
	victim     int
	eventsLeft atomic.Int32 // the observer fails at the last
}

func newSaboteur(fault string, victim int) *saboteur {
	place, how, found := strings.Cut(fault, " ")
	if !found {
		return new(saboteur)
	}
	return &saboteur{interruption: interruptions[how], place: place, victim: victim}
}

func (s *saboteur) explains(err error) bool {
	return s.place != "" && err != nil && strings.Contains(err.Error(), s.text)
}

func (s *saboteur) combine(_, _ uint64) uint64 {
	s.happen()
	return 0
}

func (s *saboteur) observe(e coll.Event) {
	if e.Rank == s.victim && s.eventsLeft.Add(-1) == 0 {
		s.happen()
	}
}

// merge makes a call that fails on every rank if the victim merges anything, and otherwise on none.
func (s *saboteur) merge(ctx context.Context, c *coll.Comm) error {
	got, err := object.Allreduce(ctx, c, fmt.Sprint(c.Rank()), func(left, right string) string {
		if c.Rank() == s.victim {
			s.happen()
		}
		return left + right
	})
	merges := s.victim%2 == 0 && s.victim+1 < c.Size()
	want := strings.Join(testkit.Numbered(c.Size(), strconv.Itoa), "")
	if merges != (err != nil) || err == nil && got != want {
		return fmt.Errorf("the merge gave %q, and an error: %v", got, err != nil)
	}
	return err
}

var errRequestLost = errors.New("the goroutine exited in Start")

// begin is p.begin for a rank that goes on after the goroutine of a call has exited.
func (s *saboteur) begin(ctx context.Context, p *part) func() error {
	if s.place == "" {
		return p.begin(ctx)
	}
	wait := func() error { return errors.New(s.text) }
	if p.form == requestForm {
		wait = func() error { return errRequestLost }
	}
	onOwnGoroutine(func() { wait = p.begin(ctx) })
	return func() (err error) {
		for returned := false; !returned; {
			onOwnGoroutine(func() { err, returned = wait(), true })
		}
		return err
	}
}

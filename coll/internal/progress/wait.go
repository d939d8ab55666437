package progress

import (
	"context"
	"slices"
	"time"
)

// A Condition is something that other ranks bring about.
type Condition interface {
	Met() bool
	// Awaited adds who has yet to act.
	Awaited(*Awaited)
	// Asleep asks those members to wake this box when they do, or no longer.
	Asleep(bool)
}

// Awaited is whom a wait depends on.
type Awaited struct {
	Members    []int  // each of these
	AnyOf      [2]int // and one member of this range
	Collective bool   // on behalf of the running collective
}

func (a *Awaited) refresh(c Condition) {
	*a = Awaited{Members: a.Members[:0]}
	c.Awaited(a)
}

// all yields every member that could help.
func (a *Awaited) all(yield func(int) bool) {
	for _, member := range a.Members {
		if !yield(member) {
			return
		}
	}
	for member := a.AnyOf[0]; member < a.AnyOf[1] && yield(member); member++ {
	}
}

// A wait that grows long asks the awaited ranks for their notes, ever more rarely.
const (
	firstAsk   = 20 * time.Millisecond
	longestAsk = 500 * time.Millisecond
)

// Wait returns nil once c is met. It fails if b breaks, ctx ends or an awaited
// rank is lost, and leaves it to the caller to break b. It spins, then yields, then parks.
func (b *Context) Wait(ctx context.Context, c Condition) error {
	if b.spin(ctx, c) {
		return nil
	}
	s := b.fallAsleep()
	c.Asleep(true)
	defer b.wakeUp(s)
	defer c.Asleep(false)

	interval := firstAsk
	s.timer.Reset(interval)
	if s.awaited.refresh(c); s.awaited.Collective {
		b.reveal()
	}
	for troubled := false; ; {
		// A rank acts before it leaves, so trouble counts only if it outlasts a second look.
		s.awaited.refresh(c)
		trouble, ended := b.trouble(&s.awaited), ctx.Err() != nil
		switch {
		case c.Met():
			return nil
		case ended && b.Revoked() == nil:
			return b.gaveUp(ctx, &s.awaited)
		case trouble != nil && troubled:
			return trouble
		}
		if troubled = trouble != nil; troubled {
			continue
		}
		select {
		case <-s.bell:
		case <-ctx.Done():
		case <-s.timer.C:
			interval = b.ask(s, &s.awaited, interval)
		}
	}
}

// ask requests the notes of the awaited, sets the timer for the next time, and returns its interval.
func (b *Context) ask(s *sleeper, a *Awaited, interval time.Duration) time.Duration {
	for member := range a.all {
		b.tell(b.members[member], Notice{Ask: true})
	}
	interval = min(2*interval, longestAsk)
	s.timer.Reset(interval)
	return interval
}

// A sleeper is what a parked goroutine needs. They are reused, so parking allocates nothing.
type sleeper struct {
	bell    chan struct{}
	timer   *time.Timer
	awaited Awaited
}

func (b *Context) fallAsleep() *sleeper {
	b.endpoint.Network.Asleep(true)
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.spare) == 0 {
		b.spare = append(b.spare, &sleeper{bell: make(chan struct{}, 1), timer: time.NewTimer(longestAsk)})
	}
	s := b.spare[len(b.spare)-1]
	b.spare, b.sleepers = b.spare[:len(b.spare)-1], append(b.sleepers, s)
	b.asleep.Add(1)
	return s
}

func (b *Context) wakeUp(s *sleeper) {
	b.endpoint.Network.Asleep(false)
	s.timer.Stop()
	b.mu.Lock()
	defer b.mu.Unlock()
	i := slices.Index(b.sleepers, s)
	b.sleepers, b.spare = slices.Delete(b.sleepers, i, i+1), append(b.spare, s)
	b.asleep.Add(-1)
}

func (b *Context) wake() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.ringBells()
}

// ringBells is wake with b.mu held.
func (b *Context) ringBells() {
	for _, s := range b.sleepers {
		select {
		case s.bell <- struct{}{}:
		default:
		}
	}
}

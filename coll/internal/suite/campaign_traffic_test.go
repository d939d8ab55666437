//go:build unix

package suite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/internal/testkit"
)

// In "leave" the victim completes its sends and closes, having received nothing.
// In "close" it closes with its requests open.
var trafficFaults = []string{"none", "leave", "close", "kill", "cancel", "drop"}

// A traffic is random messages among some ranks, with at most one fault at one of them.
type traffic struct {
	seed             int
	transport, fault string
	size, victim     int
	at               int           // the victim's call that the fault follows
	delay            time.Duration // after that call
	messages         []message     // by serial number, which is the order of sending
}

type message struct {
	envelope
	to, n, stride         int
	synchronous, blocking bool
}

func newTraffic(seed int) traffic {
	t := testkit.Seeded(nil, uint64(seed))
	s := traffic{seed: seed, transport: transports[seed%3], fault: trafficFaults[seed/3%6], size: t.Between(2, 4), delay: microseconds(t, 11)}
	if s.fault == "drop" && s.transport != "tcp" {
		s.fault = "kill"
	}
	s.victim = t.Between(0, s.size-1)
	count, tags, lens := t.Between(1, 40), 3, []int{0, 1, 5, 7, 100, 512, 5000, longestEager, longestEager, rendezvous, 70_001}
	if t.Chance(3) {
		count, tags, lens = t.Between(100, 1500), testkit.Pick(t, 2, 1000), []int{0, 1, 2, 6, 40}
	}
	backlog := map[[2]int]int{}
	for range count {
		m := message{envelope{t.Between(0, s.size-1), t.Between(0, tags-1)}, t.Between(0, s.size-1), testkit.Pick(t, lens...), testkit.Pick(t, 1, 1, 2, -1), t.Chance(6), false}
		if s.fault == "leave" && m.source == s.victim && m.to == s.victim {
			continue
		}
		// Only a send that is sure to be buffered may block, or the ranks could deadlock.
		pair := [2]int{m.source, m.to}
		backlog[pair] += 8*m.n + messageOverhead
		m.blocking = t.Chance(2) && !m.synchronous && m.n <= longestEager && backlog[pair] <= leastBacklog
		s.messages = append(s.messages, m)
	}
	s.at = t.Between(0, 2*count/s.size)
	return s
}

// microseconds draws a time whose logarithm is about uniform.
func microseconds(t testkit.Trial, bits int) time.Duration {
	return time.Duration(t.Between(0, 1<<t.Between(0, bits))) * time.Microsecond
}

// An account is what one rank saw.
type account struct {
	Received   []int          // serial numbers, in the order that their receives were posted
	SendErrors map[int]string // by serial number
	RecvErrors map[int]string // the last for each source
	CloseError string
	Cancelled  int  // receives
	EndedEarly bool // it closed, was cancelled or was killed with messages still due
	Impossible []string
}

// A trafficRank is one rank's part in a traffic.
type trafficRank struct {
	traffic
	account
	ctx    context.Context
	cancel func()
	c      *coll.Comm
	t      testkit.Trial
	calls  int
	due    []envelope         // what it has yet to receive, or to give up on
	queues map[envelope][]int // the serial numbers that may still come
	room   int
	// noWildcard is set once a receive from AnySource has failed. That says nothing about any one source.
	noWildcard bool
}

// runRank runs a rank to the end, going on after errors, and closes its communicator.
func (s traffic) runRank(outer context.Context, c *coll.Comm) account {
	outer, stop := context.WithTimeout(outer, time.Minute)
	defer stop()
	p := &trafficRank{traffic: s, c: c, t: testkit.Seeded(nil, uint64(s.seed)<<8|uint64(1+c.Rank())), queues: map[envelope][]int{}}
	p.SendErrors, p.RecvErrors = map[int]string{}, map[int]string{}
	p.ctx, p.cancel = context.WithCancel(outer)
	defer p.cancel()
	for serial, m := range s.messages {
		if m.to == c.Rank() {
			p.due, p.queues[m.envelope], p.room = append(p.due, m.envelope), append(p.queues[m.envelope], serial), max(p.room, m.n)
		}
	}
	p.EndedEarly = s.fault == "leave" && c.Rank() == s.victim

	var receives []*receive
	if p.t.Chance(2) {
		receives = p.post()
	}
	finishSends := p.send()
	for p.collect(receives); len(p.due) > 0 && !p.stopped(); {
		p.collect(p.post())
	}
	finishSends()
	if outer.Err() != nil {
		p.Impossible = append(p.Impossible, "a hang")
	}
	p.close()
	return p.account
}

func (p *trafficRank) stopped() bool {
	p.EndedEarly = p.EndedEarly || p.ctx.Err() != nil
	return p.EndedEarly
}

func (p *trafficRank) close() {
	if err := p.c.Close(); err != nil {
		p.CloseError = p.describe(err)
	}
}

func (p *trafficRank) describe(err error) string {
	if !errors.Is(err, coll.ErrPeerLost) && !(p.fault == "cancel" && errors.Is(err, context.Canceled)) && !p.EndedEarly {
		p.Impossible = append(p.Impossible, err.Error())
	}
	return err.Error()
}

// called counts a call, and injects the fault after the chosen one.
func (p *trafficRank) called() {
	p.calls++
	if p.c.Rank() != p.victim || p.calls != p.at+1 {
		return
	}
	switch {
	case p.fault == "close", p.fault == "kill" && p.transport == "goroutines":
		time.Sleep(p.delay)
		p.EndedEarly = true
		p.close()
	case p.fault == "kill":
		time.AfterFunc(p.delay, func() { syscall.Kill(os.Getpid(), syscall.SIGKILL) })
	case p.fault == "cancel":
		time.AfterFunc(p.delay, p.cancel)
	case p.fault == "drop":
		time.AfterFunc(p.delay, func() { dropConnection(p.seed / 18) })
	}
}

// send begins all of this rank's sends, and returns the wait for those that are open.
func (p *trafficRank) send() (finish func()) {
	var waits []func()
	for serial, m := range p.messages {
		if m.source != p.c.Rank() {
			continue
		}
		var opts []coll.Option
		if m.synchronous {
			opts = append(opts, coll.Synchronous())
		}
		src := filled(payload(m.source, serial, m.n), m.stride)
		ended := func(err error) {
			clear(src.memory) // a late reader sends the wrong data, and upsets the race detector
			if err != nil {
				p.SendErrors[serial] = p.describe(err)
			}
		}
		plan := coll.PlanSend(p.c, src.view(), m.to, m.tag, opts...)
		switch {
		case m.blocking && m.stride == 1:
			ended(coll.Send(p.ctx, p.c, src.slice(), m.to, m.tag))
		case m.blocking:
			ended(plan.Run(p.ctx))
		default:
			request := plan.Start(p.ctx)
			waits = append(waits, func() { ended(request.Wait()) })
		}
		p.called()
	}
	return func() {
		for _, wait := range waits {
			wait()
		}
	}
}

type receive struct {
	envelope          // as it was posted
	meant    envelope // the message that it was posted for
	dst      buffer
	ctx      context.Context
	cancel   func()
	request  *coll.Request
}

func (e envelope) wildness() (w int) {
	if e.source == coll.AnySource {
		w += 2
	}
	if e.tag == coll.AnyTag {
		w++
	}
	return w
}

// post starts receives for some of the messages that are due. The more specific go first, so that a
// wildcard cannot starve them. One from AnySource can still starve, so its context always ends.
func (p *trafficRank) post() (receives []*receive) {
	if len(p.due) == 0 || p.stopped() {
		return nil
	}
	for i := range testkit.Pick(p.t, 1, p.t.Between(1, len(p.due)), len(p.due)) {
		j := p.t.Between(i, len(p.due)-1)
		p.due[i], p.due[j] = p.due[j], p.due[i]
		r := &receive{envelope: p.due[i], meant: p.due[i], dst: newBuffer(p.room, testkit.Pick(p.t, 1, 1, 2, -1)), ctx: p.ctx, cancel: func() {}}
		if p.t.Chance(4) && !p.noWildcard {
			r.source = coll.AnySource
		}
		if p.t.Chance(4) {
			r.tag = coll.AnyTag
		}
		receives = append(receives, r)
	}
	slices.SortStableFunc(receives, func(a, b *receive) int { return a.wildness() - b.wildness() })
	for _, r := range receives {
		switch {
		case r.source != coll.AnySource && !p.t.Chance(4):
		case p.t.Chance(8):
			r.ctx, r.cancel = context.WithTimeout(p.ctx, microseconds(p.t, 12))
		default:
			r.ctx, r.cancel = context.WithCancel(p.ctx)
			time.AfterFunc(microseconds(p.t, 12), r.cancel)
		}
		r.request = coll.PlanRecv(p.c, r.dst.view(), r.source, r.tag).Start(r.ctx)
		p.called()
	}
	return receives
}

func (p *trafficRank) collect(receives []*receive) {
	if requests := testkit.Numbered(len(receives), func(i int) *coll.Request { return receives[i].request }); len(requests) < 50 && p.t.Chance(2) {
		for i, _ := coll.WaitAny(requests...); i >= 0; i, _ = coll.WaitAny(requests...) {
			requests[i] = nil
		}
	}
	var failed []envelope
	for _, r := range receives {
		err := r.request.Wait()
		written := r.dst.n // after an error, all of dst is unspecified
		if err == nil {
			p.identify(r, r.request.Status())
			written = r.request.Status().Len
		}
		for i := range written {
			r.dst.want[r.dst.at(i)] = r.dst.memory[r.dst.at(i)]
		}
		if !slices.Equal(r.dst.memory, r.dst.want) {
			p.Impossible = append(p.Impossible, "a write outside the message")
		}
		switch {
		case err == nil:
		case r.ctx.Err() != nil && errors.Is(err, r.ctx.Err()):
			p.Cancelled++
		case r.source == coll.AnySource:
			p.describe(err)
			p.noWildcard = true
		default:
			p.RecvErrors[r.source], failed = p.describe(err), append(failed, r.meant)
		}
		r.cancel()
	}
	for _, e := range failed {
		p.settled(e)
	}
}

func (p *trafficRank) settled(e envelope) {
	if i := slices.Index(p.due, e); i >= 0 {
		p.due = slices.Delete(p.due, i, i+1)
	}
}

// identify finds a message among those after the last of its source and tag.
func (p *trafficRank) identify(r *receive, status coll.Status) {
	e, got := envelope{status.Source, status.Tag}, testkit.Numbered(status.Len, func(i int) uint64 { return r.dst.memory[r.dst.at(i)] })
	queue := p.queues[e]
	i := slices.IndexFunc(queue, func(serial int) bool { return slices.Equal(got, payload(e.source, serial, p.messages[serial].n)) })
	p.settled(e)
	if i < 0 || !r.accepts(e) {
		p.Impossible = append(p.Impossible, fmt.Sprintf("a receive for %+v got %+v from %x on: damaged, repeated or out of order", r.envelope, status, got[:min(1, len(got))]))
		return
	}
	p.Received, p.queues[e] = append(p.Received, queue[i]), queue[i+1:]
}

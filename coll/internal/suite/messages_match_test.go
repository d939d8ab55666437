package suite

import (
	"context"
	"math"
	"slices"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/internal/testkit"
)

var matchBehaviours = []behaviour{
	{"matching agrees with a model", matchingProperty, false},
	{"a message in transit does not overtake an unexpected one", noOvertaking, false},
	{"many open requests", manyRequests, true},
	{"unrelated receives stay posted", unrelatedReceives, true},
	{"communicators do not share messages", separateCommunicators, true},
}

// noOvertaking has message 2 wait in the inbox, where a lone receive looks, while message 0 is unexpected.
func noOvertaking(r *tester) {
	for range 10 {
		if r.sends {
			r.send(0, 1, 7)
			r.send(1, 1, 8)
			r.send(2, 1, 7)
		}
		if r.receives {
			r.recv(1, 1, 8)
			r.recv(0, 1, 7)
			r.recv(2, 1, 7)
		}
		r.meet()
	}
}

type envelope struct{ source, tag int }

// accepts reports whether a receive for e matches a message.
func (e envelope) accepts(message envelope) bool {
	return (e.source == coll.AnySource || e.source == message.source) && (e.tag == coll.AnyTag || e.tag == message.tag)
}

type modelMessage struct {
	envelope
	serial, n int
}

type modelReceive struct {
	envelope
	dst     []uint64
	request *coll.Request
	cancel  func()
}

// A matchModel is the receiver's two queues as plain lists, checked against the library at each step.
type matchModel struct {
	*tester
	room       int
	posted     []modelReceive
	unexpected []modelMessage
}

func (m *matchModel) delivered(receive modelReceive, message modelMessage) {
	defer receive.cancel()
	m.ok(receive.request.Wait())
	m.status(receive.request.Status(), message.source, message.tag, message.n)
	m.assert(slices.Equal(receive.dst[:message.n], payload(message.source, message.serial, message.n)), "a receive for %+v did not get %+v", receive.envelope, message)
}

func (m *matchModel) arrive(message modelMessage) {
	i := slices.IndexFunc(m.posted, func(p modelReceive) bool { return p.accepts(message.envelope) })
	if i < 0 {
		m.unexpected = append(m.unexpected, message)
		return
	}
	m.delivered(m.posted[i], message)
	m.posted = slices.Delete(m.posted, i, i+1)
}

func (m *matchModel) earliest(e envelope) int {
	return slices.IndexFunc(m.unexpected, func(u modelMessage) bool { return e.accepts(u.envelope) })
}

// chosen returns the message that e must match. Among sources the library is free to choose.
func (m *matchModel) chosen(e envelope, status coll.Status) int {
	i := m.earliest(envelope{status.Source, e.tag})
	m.assert(i >= 0 && e.accepts(envelope{status.Source, status.Tag}), "%+v matched %+v", e, status)
	return i
}

func (m *matchModel) post(e envelope) {
	ctx, cancel := context.WithCancel(m.ctx)
	receive := modelReceive{envelope: e, dst: make([]uint64, m.room), cancel: cancel}
	receive.request = coll.PlanRecv(m.c, dtype.Slice(receive.dst), e.source, e.tag).Start(ctx)
	if m.earliest(e) < 0 {
		m.posted = append(m.posted, receive)
		return
	}
	m.ok(receive.request.Wait())
	i := m.chosen(e, receive.request.Status())
	m.delivered(receive, m.unexpected[i])
	m.unexpected = slices.Delete(m.unexpected, i, i+1)
}

func (m *matchModel) probe(e envelope) {
	if m.earliest(e) < 0 {
		status, found, err := coll.TryProbe(m.c, e.source, e.tag)
		m.assert(!found && err == nil, "TryProbe for %+v gave %+v, %v, %v", e, status, found, err)
		return
	}
	status, err := coll.Probe(m.ctx, m.c, e.source, e.tag)
	m.ok(err)
	want := m.unexpected[m.chosen(e, status)]
	m.status(status, want.source, want.tag, want.n)
}

func (m *matchModel) cancel(i int) {
	m.posted[i].cancel()
	m.fails(m.posted[i].request.Wait(), context.Canceled)
	m.posted = slices.Delete(m.posted, i, i+1)
}

// matchingProperty has all ranks draw the same steps. Each sends when the receiver tells it to, which fixes the order.
func matchingProperty(r *tester) {
	for seed := range scaled(48) {
		t := testkit.Seeded(r, uint64(seed))
		m := &matchModel{tester: r, room: testkit.Pick(t, 9, 9, 2000, rendezvous)}
		var sends []*coll.Request
		for step := range 80 {
			// Runs of mostly sends and of mostly receives make each queue grow in turn.
			sending := t.Chance(5) == ((step/20+seed)%2 == 0)
			e := envelope{t.Between(0, r.c.Size()-1), testkit.Pick(t, 0, 1, 2, math.MaxInt32)}
			if sending {
				message := modelMessage{e, step, testkit.Pick(t, 0, 1, t.Between(1, 9), m.room)}
				opts := testkit.Pick(t, nil, nil, []coll.Option{coll.Synchronous()})
				if r.receives && e.source != r.to {
					r.ok(coll.Send[int](r.ctx, r.control, nil, e.source, 0))
				}
				if r.c.Rank() == e.source {
					if !r.receives {
						r.ok(errorOf(coll.Recv[int](r.ctx, r.control, nil, r.to, 0)))
					}
					sends = append(sends, coll.PlanSend(r.c, dtype.Slice(payload(e.source, step, message.n)), r.to, e.tag, opts...).Start(r.ctx))
				}
				if r.receives {
					m.arrive(message)
				}
				continue
			}
			e = envelope{testkit.Pick(t, e.source, e.source, coll.AnySource), testkit.Pick(t, e.tag, e.tag, coll.AnyTag)}
			action, which := t.Between(0, 7), t.Between(0, 99)
			switch {
			case !r.receives:
			case action == 0 && len(m.posted) > 0:
				m.cancel(which % len(m.posted))
			case action == 1:
				m.probe(e)
			default:
				m.post(e)
			}
		}
		for len(m.posted) > 0 {
			m.cancel(0)
		}
		for len(m.unexpected) > 0 {
			m.post(envelope{coll.AnySource, coll.AnyTag})
		}
		r.ok(coll.WaitAll(sends...))
		r.meet()
	}
}

func manyRequests(r *tester) {
	count := scaled(8000)
	for _, test := range []struct {
		sendsFirst bool
		tag        func(i int) int
	}{
		{false, testkit.Identity},
		{false, func(i int) int { return count - 1 - i }},
		{true, func(i int) int { return i * 7919 % count }},
	} {
		dst := make([]uint64, count)
		var requests []*coll.Request
		for _, sending := range []bool{test.sendsFirst, !test.sendsFirst} {
			for i := range count {
				if sending && r.sends {
					requests = append(requests, r.planSend(i, 1, i).Start(r.ctx))
				} else if !sending && r.receives {
					tag := test.tag(i)
					requests = append(requests, r.planRecv(dst[tag:tag+1], tag).Start(r.ctx))
				}
			}
			r.meet()
		}
		r.ok(coll.WaitAll(requests...))
		for i := 0; i < count && r.receives; i++ {
			r.holds(dst[i:i+1], i, 1)
		}
	}
}

func unrelatedReceives(r *tester) {
	if !r.sends && !r.receives {
		return
	}
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	peer, got := r.from+r.to-r.c.Rank(), make([]uint64, 3)
	idle := testkit.Numbered(1000, func(i int) *coll.Request {
		return coll.PlanRecv(r.c, dtype.Slice(make([]uint64, 3)), []int{peer, coll.AnySource}[i%2], 1+i).Start(ctx)
	})
	for i := range 50 {
		r.ok(errorOf(coll.Sendrecv(r.ctx, r.c, got, peer, payload(r.c.Rank(), i, 3), peer, 0)))
		r.assert(slices.Equal(got, payload(peer, i, 3)), "exchange %d brought %x", i, got)
	}
	cancel()
	for _, request := range idle {
		r.fails(request.Wait(), context.Canceled)
	}
}

func separateCommunicators(r *tester) {
	comms := testkit.Several(12, r.dup)
	for i := 0; i < len(comms) && r.sends; i++ {
		r.ok(coll.Send(r.ctx, comms[i], payload(r.from, i, 2), r.to, 0))
	}
	for i := len(comms) - 1; i >= 0 && r.receives; i-- {
		got := make([]uint64, 2)
		r.ok(errorOf(coll.Recv(r.ctx, comms[i], got, coll.AnySource, coll.AnyTag)))
		r.holds(got, i, 2)
	}
}

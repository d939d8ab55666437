package node_test

import (
	"testing"

	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/node"
)

// A host is two processes with many communicators. Their discarded rings read as zeros, as freed pages do.
type host struct {
	worlds    []*world
	discarded [2]int
}

func newHost(t *testing.T, k kind, communicators int) *host {
	h := new(host)
	var residencies [2]node.Residency
	for process := range residencies {
		residencies[process].Discard = func(memory []byte) {
			h.discarded[process]++
			clear(memory)
		}
	}
	for range communicators {
		h.worlds = append(h.worlds, newWorld(t, k, 2, func(member int) *node.Residency { return &residencies[member] }))
	}
	return h
}

var stagedBcast = collective{kind: call.Bcast, n: 300}

func callOnEach(worlds []*world) {
	for _, w := range worlds {
		w.add(stagedBcast)
		w.run()
	}
}

func (h *host) wantDiscarded(t *testing.T, want int) {
	t.Helper()
	if h.discarded != [2]int{want, want} {
		t.Errorf("the processes have discarded %v rings, want %d each", h.discarded, want)
	}
}

func TestIdleRingsAreFreed(t *testing.T) {
	const extra = 5
	h := newHost(t, shortRings, node.MostResident+extra)
	callOnEach(h.worlds[:node.MostResident])
	callOnEach(h.worlds[:node.MostResident])
	h.wantDiscarded(t, 0)
	callOnEach(h.worlds[node.MostResident:])
	h.wantDiscarded(t, extra)

	// The oldest have gone. They come back in the place of rings that are detached.
	for _, w := range h.worlds[node.MostResident:] {
		for _, m := range w.members {
			m.comm.Detach()
		}
	}
	callOnEach(h.worlds[:node.MostResident])
	h.wantDiscarded(t, extra)
}

// A member may stage in the other's ring before that one has begun the call.
func TestTradedRingsAreNeverFreed(t *testing.T) {
	h := newHost(t, keptRings, 2*node.MostResident)
	callOnEach(h.worlds)
	h.wantDiscarded(t, 0)
}

func TestRingsInUseAreKept(t *testing.T) {
	h := newHost(t, shortRings, 3*node.MostResident)
	ahead, waiting := h.worlds[0], h.worlds[1]
	callOnEach(h.worlds[:1])
	for _, w := range []*world{ahead, waiting} {
		w.add(stagedBcast)
		w.members[0].runAlone()
	}
	if !ahead.members[0].done() || waiting.members[0].done() {
		t.Fatal("one root should have run ahead, and the other should wait")
	}
	callOnEach(h.worlds[2:])
	if h.discarded[0] != 2*node.MostResident {
		t.Errorf("%d rings were discarded, want %d", h.discarded[0], 2*node.MostResident)
	}
	ahead.run()
	waiting.run()
}

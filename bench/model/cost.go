package main

import (
	"container/heap"

	"github.com/allfold/allfold/coll/internal/sched"
)

// A link is a latency in µs, and a time for each byte.
type link struct{ latency, perByte float64 }

// The machine: nodes of a few ranks that share one 100 Gb/s port.
const (
	ranksPerNode    = 16
	reducePerByte   = 1.0 / 10e3
	copyPerByte     = 1.0 / 20e3
	messageOverhead = 0.2
)

var (
	memory  = link{0.4, 1.0 / 8e3}
	network = link{2, 1.0 / 12.5e3}
)

// An action is a step without its addresses, so that thousands of schedules fit in memory.
type action struct {
	peer   int16
	blocks uint16
	kind   sched.Kind
}

type rank struct {
	id      int
	actions []action
	clock   float64
	open    []action            // receives of this round
	inbox   map[int16][]float64 // arrival times, by sender
	stalled bool
}

// earliest is a heap of the ranks that can go on.
type earliest []*rank

func (h earliest) Len() int           { return len(h) }
func (h earliest) Less(i, j int) bool { return h[i].clock < h[j].clock }
func (h earliest) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *earliest) Push(r any)        { *h = append(*h, r.(*rank)) }

func (h *earliest) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

// cost returns the µs until the last rank has run its schedule once.
func cost(schedules [][]action, blockBytes float64) (end float64) {
	ranks := make([]*rank, len(schedules))
	for i, actions := range schedules {
		ranks[i] = &rank{id: i, actions: actions, inbox: map[int16][]float64{}}
	}
	ready, portFree := append(earliest{}, ranks...), make([]float64, len(ranks)/ranksPerNode+1)
	for ready.Len() > 0 {
		r := heap.Pop(&ready).(*rank)
		for len(r.actions) > 0 && r.actions[0].kind != sched.Wait {
			a := r.actions[0]
			bytes := float64(a.blocks) * blockBytes
			switch r.actions = r.actions[1:]; a.kind {
			case sched.Copy:
				r.clock += bytes * copyPerByte
			case sched.Reduce:
				r.clock += bytes * reducePerByte
			case sched.Recv:
				r.open = append(r.open, a)
			case sched.Send:
				to, node, latency := ranks[a.peer], r.id/ranksPerNode, memory.latency
				if r.clock += messageOverhead; to.id/ranksPerNode == node {
					r.clock += bytes * memory.perByte
				} else {
					portFree[node] = max(portFree[node], r.clock) + bytes*network.perByte
					r.clock, latency = portFree[node], network.latency
				}
				if to.inbox[int16(r.id)] = append(to.inbox[int16(r.id)], r.clock+latency); to.stalled {
					to.stalled = false
					heap.Push(&ready, to)
				}
			}
		}
		if r.collect(); len(r.actions) > 0 && !r.stalled {
			r.actions = r.actions[1:]
			heap.Push(&ready, r)
		}
		end = max(end, r.clock)
	}
	return end
}

// collect takes the round's messages, or stalls at the first that has not been sent.
func (r *rank) collect() {
	for ; len(r.open) > 0; r.open = r.open[1:] {
		from := r.open[0].peer
		if r.stalled = len(r.inbox[from]) == 0; r.stalled {
			return
		}
		r.clock = max(r.clock, r.inbox[from][0])
		if r.inbox[from] = r.inbox[from][1:]; len(r.inbox[from]) == 0 {
			delete(r.inbox, from)
		}
	}
}

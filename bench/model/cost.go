package main

import (
	"container/heap"
	"log"

	"github.com/allfold/allfold/coll/internal/match"
	"github.com/allfold/allfold/coll/internal/sched"
)

// A lane runs every match.Lanes-th pass of a rank, as in the executor.
type lane struct {
	rank, index int
	pass, next  int
	clock       float64
	sent        float64             // when its last send has left the port
	open        []action            // the receives of this round that have yet to end
	inbox       map[int16][]float64 // arrival times, by sender
	waiting     bool                // for those
	stalled     bool                // and off the heap
}

// A node has a port in each direction, and runs its lanes' phases in turn.
type node struct {
	ranks           int
	inFree, outFree float64
	turn            int
	arrived, ended  [match.Lanes]int // ranks whose lane is at a phase, or past its last pass
}

// earliest is a heap of the lanes that can go on.
type earliest []*lane

func (h earliest) Len() int           { return len(h) }
func (h earliest) Less(i, j int) bool { return h[i].clock < h[j].clock }
func (h earliest) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *earliest) Push(l any)        { *h = append(*h, l.(*lane)) }

func (h *earliest) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

// A simulation runs a program. A rank's lanes share its core.
type simulation struct {
	*program
	lanes    [][]lane
	coreFree []float64
	nodes    []node
	ready    earliest
	running  int
	end      float64
}

// cost returns the µs until the last rank has ended, or more than limit.
func (p *program) cost(limit float64) float64 {
	ranks := len(p.actions)
	s := &simulation{program: p, lanes: make([][]lane, ranks), coreFree: make([]float64, ranks), nodes: make([]node, (ranks-1)/ranksPerNode+1)}
	for rank := range s.lanes {
		s.lanes[rank] = make([]lane, min(p.passes, match.Lanes))
		s.nodes[rank/ranksPerNode].ranks++
		for i := range s.lanes[rank] {
			s.lanes[rank][i] = lane{rank: rank, index: i, pass: i, inbox: map[int16][]float64{}}
			s.ready = append(s.ready, &s.lanes[rank][i])
		}
	}
	for s.running = len(s.ready); s.ready.Len() > 0 && s.end <= limit; {
		l := heap.Pop(&s.ready).(*lane)
		s.advance(l)
		s.end = max(s.end, l.clock)
	}
	if s.running > 0 && s.end <= limit {
		log.Fatal("the schedules deadlock")
	}
	return s.end
}

// advance takes l through one round.
func (s *simulation) advance(l *lane) {
	if l.waiting {
		if s.collect(l); !l.stalled {
			heap.Push(&s.ready, l)
		}
		return
	}
	n, actions := &s.nodes[l.rank/ranksPerNode], s.actions[l.rank]
	if l.next == len(actions) {
		if l.pass, l.next = l.pass+match.Lanes, 0; l.pass >= s.passes {
			s.running--
			n.ended[l.index]++
			s.runPhases(l.rank / ranksPerNode)
			return
		}
	}
	for ; l.next < len(actions) && !l.waiting; l.next++ {
		a := actions[l.next]
		switch bytes := float64(a.blocks) * s.blockBytes; a.kind {
		case sched.Copy:
			s.work(l, bytes*copyPerByte)
		case sched.Reduce:
			s.work(l, bytes*reducePerByte)
		case sched.Recv:
			l.open = append(l.open, a)
		case sched.Send:
			s.send(l, a, bytes)
		case sched.OnNode:
			n.arrived[l.index]++
			s.runPhases(l.rank / ranksPerNode)
			return
		}
		l.waiting = a.flags&waits != 0
	}
	heap.Push(&s.ready, l)
}

func (s *simulation) work(l *lane, time float64) {
	l.clock = max(l.clock, s.coreFree[l.rank]) + time
	s.coreFree[l.rank] = l.clock
}

func (s *simulation) send(l *lane, a action, bytes float64) {
	messages := 1.0
	if s.scattered {
		messages = float64(a.blocks)
	}
	s.work(l, messages*messageOverhead)
	var arrival float64
	if from, to := &s.nodes[l.rank/ranksPerNode], &s.nodes[a.peer/ranksPerNode]; from == to {
		s.work(l, bytes*copyPerByte) // into the ring, as a phase stages its src
		arrival = l.clock + memory.latency
	} else {
		start := max(l.clock, from.outFree)
		from.outFree, to.inFree = start+bytes*network.perByte, max(start, to.inFree)+bytes*network.perByte
		l.sent, arrival = from.outFree, to.inFree+network.latency
	}
	to := &s.lanes[a.peer][l.index]
	if to.inbox[int16(l.rank)] = append(to.inbox[int16(l.rank)], arrival); to.stalled {
		to.stalled = false
		heap.Push(&s.ready, to)
	}
}

// runPhases runs those of a node whose ranks are all there, as far as it is their lanes' turn.
func (s *simulation) runPhases(index int) {
	n, first := &s.nodes[index], index*ranksPerNode
	for lanes, skipped := len(s.lanes[first]), 0; skipped < lanes; n.turn = (n.turn + 1) % lanes {
		if n.ended[n.turn] == n.ranks {
			skipped++
			continue
		}
		if n.arrived[n.turn] < n.ranks {
			return
		}
		a, end := s.actions[first][s.lanes[first][n.turn].next], 0.0
		for rank := first; rank < first+n.ranks; rank++ {
			end = max(end, s.lanes[rank][n.turn].clock, s.coreFree[rank])
		}
		end += phaseTime(a.flags&reduces != 0, n.ranks, float64(a.blocks)*s.blockBytes, float64(a.peer)*s.blockBytes)
		for rank := first; rank < first+n.ranks; rank++ {
			l := &s.lanes[rank][n.turn]
			l.clock, s.coreFree[rank], l.waiting = end, end, s.actions[rank][l.next].flags&waits != 0
			l.next++
			heap.Push(&s.ready, l)
		}
		if n.arrived[n.turn] = 0; a.flags&yields == 0 {
			return
		}
	}
}

// collect takes the round's messages, or stalls at the first that has not been sent.
func (s *simulation) collect(l *lane) {
	for ; len(l.open) > 0; l.open = l.open[1:] {
		from := l.open[0].peer
		if l.stalled = len(l.inbox[from]) == 0; l.stalled {
			return
		}
		if l.clock = max(l.clock, l.inbox[from][0]); int(from)/ranksPerNode == l.rank/ranksPerNode {
			s.work(l, float64(l.open[0].blocks)*s.blockBytes*memory.perByte)
		}
		if l.inbox[from] = l.inbox[from][1:]; len(l.inbox[from]) == 0 {
			delete(l.inbox, from)
		}
	}
	l.clock, l.waiting = max(l.clock, l.sent), false
}

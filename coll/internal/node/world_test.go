package node_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/cache"
	"github.com/allfold/allfold/coll/internal/failure"
	"github.com/allfold/allfold/coll/internal/node"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/coll/internal/sched"
)

// A kind is a way for members to share memory.
type kind struct {
	name  string
	shape func(members int) node.Shape
}

const cpus = 2

var (
	goroutines     = kind{"goroutines", func(n int) node.Shape { return node.GoroutineShape(n, n, false) }}
	oversubscribed = kind{"oversubscribed goroutines", func(n int) node.Shape { return node.GoroutineShape(n, cpus, true) }}
	processes      = kind{"processes", func(n int) node.Shape { return node.ProcessShape(n, cache.MostRing, true, false) }}
	shortRings     = kind{"processes with short rings", func(n int) node.Shape { return node.ProcessShape(n, 1, true, true) }}
	fewCells       = kind{"processes with few cells", func(n int) node.Shape { return node.ProcessShape(n, cache.MostRing, false, true) }}
	keptRings      = kind{"processes that keep short rings", func(n int) node.Shape {
		shape := node.ProcessShape(n, 1, true, false)
		shape.Keep()
		return shape
	}}

	kinds = []kind{goroutines, oversubscribed, keptRings, processes, shortRings, fewCells}
)

// A world steps all members of a segment on one goroutine, in an order that depends on its seed alone.
type world struct {
	*testing.T
	*rand.Rand
	members []*member
	calls   []*collective
	taken   map[sched.NodeAlgorithm]bool
}

// A member goes through its world's calls. It is also its own network, which only carries wake-ups.
type member struct {
	progress.Network
	world   *world
	number  int
	comm    *node.Comm
	context *progress.Context

	ended  int   // calls
	part   *part // in the call that it has begun
	plan   node.Plan
	parked bool
	wakes  int // that it has sent
}

func newWorld(t *testing.T, k kind, size int, residency func(member int) *node.Residency) *world {
	shape := k.shape(size)
	if size == 1 { // a process that is alone maps nothing
		shape = goroutines.shape(size)
	}
	segment := node.NewSegment(buffer.Allocate(shape.Bytes()), shape)
	w := &world{T: t, Rand: rand.New(rand.NewPCG(uint64(size), uint64(len(t.Name())))), taken: map[sched.NodeAlgorithm]bool{}}
	addresses := make([]failure.Address, size)
	for number := range size {
		addresses[number].Rank = number
	}
	for number := range size {
		engine := progress.NewEngine(progress.Config{Rank: number})
		m := &member{world: w, number: number, context: engine.NewContext()}
		engine.Network = m
		m.context.Connect(addresses, progress.Group{Member: number, Peers: size, MemberOf: func(rank int) int { return rank }})
		var r *node.Residency
		if residency != nil {
			r = residency(number)
		}
		m.comm = segment.Attach(number, nil, m.context, r)
		w.members = append(w.members, m)
	}
	return w
}

// eachWorld runs a test for some kinds and sizes.
func eachWorld(t *testing.T, kinds []kind, sizes []int, test func(w *world)) {
	for _, k := range kinds {
		for _, size := range sizes {
			t.Run(fmt.Sprint(size, " ", k.name), func(t *testing.T) { test(newWorld(t, k, size, nil)) })
		}
	}
}

func pick[T any](w *world, from ...T) T { return from[w.IntN(len(from))] }

// add appends calls to what the members have to do.
func (w *world) add(calls ...collective) {
	for _, c := range calls {
		c.seq, c.size = uint64(len(w.calls)+1), len(w.members)
		w.calls = append(w.calls, &c)
	}
}

func (m *member) Wake(to failure.Address) {
	m.wakes++
	m.world.members[to.Rank].unpark()
}

func (m *member) unpark() {
	if m.parked {
		m.parked = false
		m.context.Flag.Sleep(false)
	}
}

// park follows progress.OnFlag, as the engine does.
func (m *member) park() {
	m.parked = true
	m.context.Flag.Sleep(true)
	if m.context.Flag.Ready() {
		m.unpark()
	}
}

func (m *member) done() bool { return m.ended == len(m.world.calls) }

func (m *member) begin(c *collective) {
	m.part = c.partOf(m.number)
	algorithm := c.algorithm(m.part, m.comm.Sharing())
	m.world.taken[algorithm] = true
	m.plan = m.comm.Plan(&m.part.job, algorithm)
}

// advance goes on with the member's call, and checks the result if that ends.
func (m *member) advance(effort progress.Effort) error {
	c := m.world.calls[m.ended]
	if m.part == nil {
		m.begin(c)
	}
	if err := m.comm.Advance(&m.part.job, &m.plan, effort); err != nil {
		return err
	}
	if err := m.part.checkAndSpoil(); err != nil {
		m.world.Fatalf("member %d, %+v: %v", m.number, c, err)
	}
	m.ended++
	m.part = nil
	return nil
}

// step is advance for a call that must not fail. It reports whether the member waits for another.
func (m *member) step(effort progress.Effort) (waits bool) {
	err := m.advance(effort)
	if _, paused := err.(progress.Pause); err != nil && !paused {
		m.world.Fatalf("member %d, %+v: %v", m.number, m.world.calls[m.ended], err)
	}
	return err == progress.OnFlag
}

// mostSteps is far more than a member needs between two waits.
const mostSteps = 2000

// runAlone steps a member for as long as it needs no other.
func (m *member) runAlone() {
	for steps := 0; !m.done() && !m.step(progress.Try); steps++ {
		if steps == mostSteps {
			m.world.Fatalf("member %d makes no headway in %+v", m.number, m.world.calls[m.ended])
		}
	}
}

// run ends all calls. A member that has to wait may park, and then needs a wake-up.
func (w *world) run() {
	for {
		awake := slices.DeleteFunc(slices.Clone(w.members), func(m *member) bool { return m.parked || m.done() })
		if len(awake) == 0 {
			break
		}
		switch m := pick(w, awake...); {
		case w.IntN(4) == 0:
			m.runAlone()
			if !m.done() {
				m.park()
			}
		case m.step(pick(w, progress.Post, progress.Try, progress.Try, progress.Spin)) && w.IntN(2) == 0:
			m.park()
		}
	}
	for _, m := range w.members {
		if flag := m.context.Flag; m.parked {
			w.Fatalf("member %d sleeps in %+v; it waits for %d, and its flag is ready: %v", m.number, w.calls[m.ended], flag.Member(), flag.Ready())
		}
	}
}

package wire

import (
	"encoding/json"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/allfold/allfold/coll/internal/progress"
)

// A Stream is ordered, reliable bytes to and from one peer. No method blocks:
// Read and Write move what they can, which may be nothing.
type Stream interface {
	Read(p []byte) (int, error)
	Write(head, body []byte) (int, error)
	Close()
}

// A Host is what a Transport reports to.
type Host interface {
	Attach(rank int, s Stream)
	Unreachable(rank int, cause error)
}

// A Transport makes streams.
type Transport interface {
	Start(Host)
	// Connect leads to an Attach or an Unreachable, perhaps later.
	Connect(rank int)
	// Watch calls look, and then sleeps until a stream may have something new since before that, or for a while.
	Watch(look func(), atMost time.Duration)
	// Interrupt ends a Watch.
	Interrupt()
	// Check finds out, for Read to report, which peers have died.
	Check()
	Close() error
}

const (
	// tick is how often a watch looks, unless something wakes it.
	tick = 40 * time.Millisecond
	// While a wait lasts it looks ever more rarely, down to this. A death can go unseen for so long.
	longestWatch = 8 * tick
	// lingerTime bounds Close's wait for its peers to take what was sent.
	lingerTime = 5 * time.Second
	// All peers together may send this much unasked, but each at least a little and at most a few chunks.
	earlyBytes, leastWindow, mostWindow = 32 << 20, 16 << 10, 4 * chunkBytes
)

// A Network is the progress.Network of a process.
type Network struct {
	endpoint   *progress.Endpoint
	transports []Transport
	route      func(rank int) Transport
	window     int

	mu     sync.Mutex
	links  []atomic.Pointer[link] // by rank
	active atomic.Pointer[[]*link]

	sleepers atomic.Int32
	kicks    []chan struct{}
	closed   atomic.Bool
	watchers sync.WaitGroup
}

// NewNetwork becomes the endpoint's network. route says which of the transports reaches a rank.
func NewNetwork(endpoint *progress.Endpoint, size int, transports []Transport, route func(rank int) Transport) *Network {
	n := &Network{endpoint: endpoint, transports: transports, route: route, links: make([]atomic.Pointer[link], size)}
	n.window = min(mostWindow, max(leastWindow, earlyBytes/size))
	n.active.Store(new([]*link))
	endpoint.Network = n
	for range transports {
		n.kicks = append(n.kicks, make(chan struct{}, 1))
	}
	for _, t := range transports {
		t.Start(n)
	}
	for i, t := range transports {
		n.watchers.Go(func() { n.watch(t, n.kicks[i]) })
	}
	return n
}

// link returns the link to a rank. A new one connects, if asked to.
func (n *Network) link(rank int, connect bool) *link {
	if l := n.links[rank].Load(); l != nil {
		return l
	}
	n.mu.Lock()
	l := n.links[rank].Load()
	if connect = connect && l == nil; l == nil {
		l = newLink(n, rank)
		n.links[rank].Store(l)
		active := append(slices.Clip(*n.active.Load()), l)
		n.active.Store(&active)
	}
	n.mu.Unlock()
	if connect {
		n.route(rank).Connect(rank)
	}
	return l
}

func (n *Network) Attach(rank int, s Stream)         { n.link(rank, false).attach(s) }
func (n *Network) Unreachable(rank int, cause error) { n.link(rank, false).shut(cause) }

func (n *Network) Tell(rank int, message *progress.Notice) {
	if rank == n.endpoint.Rank {
		n.endpoint.Hear(message)
		return
	}
	text, _ := json.Marshal(message) // plain data always encodes
	n.link(rank, true).control(header{kind: notice}, text)
}

func (n *Network) Send(t *progress.Transfer) {
	if t.To.Rank == n.endpoint.Rank {
		n.endpoint.SendHere(t)
		return
	}
	n.link(t.To.Rank, true).send(t)
}

func (n *Network) Withdraw(t *progress.Transfer) {
	if t.To.Rank == n.endpoint.Rank {
		n.endpoint.WithdrawHere(t)
		return
	}
	n.link(t.To.Rank, true).withdraw(t)
}

func (n *Network) Poll() (moved bool) {
	for _, l := range *n.active.Load() {
		moved = l.poll() || moved
	}
	return moved
}

func (n *Network) Yield() { yieldCPU() }

func (n *Network) Asleep(asleep bool) {
	if !asleep {
		n.sleepers.Add(-1)
		return
	}
	n.sleepers.Add(1)
	n.kick()
}

func (n *Network) kick() {
	for _, kick := range n.kicks {
		select {
		case kick <- struct{}{}:
		default:
		}
	}
}

// watch watches a transport while some waiter is parked. Otherwise it only
// looks in now and then: waking for every message would take a core from the ranks.
func (n *Network) watch(t Transport, kick chan struct{}) {
	look := func() {
		for n.Poll() && n.sleepers.Load() > 0 {
		}
		n.endpoint.WakeAll()
		runtime.Gosched() // let them run before this thread blocks
	}
	timer, checked := time.NewTimer(tick), time.Now()
	for watch := tick; !n.closed.Load(); {
		if time.Since(checked) >= tick {
			t.Check()
			checked = time.Now()
		}
		if n.sleepers.Load() > 0 {
			t.Watch(look, watch)
			watch = min(watch+tick, longestWatch)
			continue
		}
		watch = tick
		timer.Reset(tick)
		select {
		case <-kick:
		case <-timer.C:
			n.Poll()
		}
	}
}

// Close delivers what was sent, says goodbye, and stops the transports.
func (n *Network) Close() (err error) {
	for deadline, open := time.Now().Add(lingerTime), true; open && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		n.Poll()
		open = false
		for _, l := range *n.active.Load() {
			open = l.leave() || open
		}
	}
	n.closed.Store(true)
	n.kick()
	for _, t := range n.transports {
		t.Interrupt()
	}
	n.watchers.Wait()
	for _, l := range *n.active.Load() {
		l.leave()
		l.shut(nil)
	}
	for _, t := range n.transports {
		err = errors.Join(err, t.Close())
	}
	return err
}

package inproc

import (
	"runtime"
	"sync"
	"testing"
)

// The reader falls behind now and then, so packets change between the ring and the queue.
func TestInboxKeepsEachSendersOrder(t *testing.T) {
	const senders, each = 3, 50_000
	b := &inbox{ring: make([]packet, ringCells)}
	var sending sync.WaitGroup
	defer sending.Wait()
	for from := range int32(senders) {
		sending.Go(func() {
			for i := range each {
				s := b.claim()
				s.from, s.total = from, i
				b.publish(s)
				if i%(20+30*int(from)) == 0 {
					runtime.Gosched()
				}
			}
		})
	}
	var next [senders]int
	for count := 0; count < senders*each; {
		p := b.peek(count % 2)
		if p != nil {
			b.skip()
		} else {
			p, _ = b.read()
		}
		if p == nil {
			runtime.Gosched()
			continue
		}
		if p.total != next[p.from] {
			t.Fatalf("got packet %d of sender %d, want %d", p.total, p.from, next[p.from])
		}
		next[p.from]++
		count++
	}
}

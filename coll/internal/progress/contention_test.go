package progress

import (
	"runtime"
	"testing"
	"time"
)

func TestContention(t *testing.T) {
	const slow, quick = time.Millisecond, time.Microsecond
	for _, c := range []struct {
		name  string
		waits []time.Duration // their slowest yields, over and over
		want  bool
	}{
		{"an idle machine", []time.Duration{quick, 0}, false},
		{"a rank that is late now and then", []time.Duration{slow, quick, quick, quick, quick, quick}, false},
		{"a busy program", []time.Duration{slow, quick, 0, 0, 0, 0}, true},
	} {
		var r contention
		start := clock()
		for i := range 100 {
			r.record(c.waits[i%len(c.waits)])
		}
		if got := r.present(start); got != c.want {
			t.Errorf("%s: present is %v", c.name, got)
		}
		if r.present(clock() + contentionTime) {
			t.Errorf("%s: yields are never tried again", c.name)
		}
	}
}

type emptyNetwork struct{ Network }

func (emptyNetwork) Poll(bool) bool { return false }

func TestGoroutineRankNoticesABusyNeighbour(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	go func() {
		for t.Context().Err() == nil {
			for start := clock(); clock()-start < slowYield; {
			}
			runtime.Gosched()
		}
	}()
	e, w := NewEngine(Config{}), new(waiter)
	e.Network = emptyNetwork{}
	e.Lock()
	defer e.Unlock()
	for waits := 0; e.contention.until == 0; waits++ {
		if waits == 100 {
			t.Fatal("after 100 waits it still yields to a goroutine that keeps the CPU")
		}
		e.spin(w)
	}
}

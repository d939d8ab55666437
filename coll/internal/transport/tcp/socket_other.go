//go:build !linux && !darwin

package tcp

import (
	"net"
	"sync"
	"time"

	"github.com/allfold/allfold/coll/internal/transport/wire"
)

// A watcher sleeps until a relay has news.
type watcher struct{ news chan struct{} }

func newWatcher() (*watcher, error) { return &watcher{make(chan struct{}, 1)}, nil }

func (*watcher) close()                   {}
func (*watcher) eachDescriptor(func(int)) {}

func (w *watcher) Interrupt() { signal(w.news) }

func (w *watcher) Watch(look func(), atMost time.Duration) {
	look()
	select {
	case <-w.news:
	case <-time.After(atMost):
	}
}

func (w *watcher) adopt(conn net.Conn, workers *sync.WaitGroup) (wire.Stream, error) {
	return newRelay(conn, workers, w.Interrupt), nil
}

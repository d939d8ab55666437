package cache

import (
	"bytes"
	"sync/atomic"
	"time"

	"github.com/allfold/allfold/internal/force"
)

// Between cores that share no cache, taking a line back from its reader costs several times as much as
// passing it through memory. No table says which cores a process has, least of all in a virtual machine,
// where they change from one second to the next. So a writer measures it, on a little of its own data.

const (
	// A Writer times two samples of these sizes: one cached, and one streamed. In a short one the fence hides what streaming saves.
	leastSample, mostSample = 1 << 10, 8 << 10
	// It then writes probeSpacing times as much before the next.
	probeSpacing = 128
	// Single timings are noisy. It takes so many in a row to overturn a firm answer.
	mostVotes = 2
)

// A Writer fills a ring that another core reads. The zero value is ready.
type Writer struct {
	untilProbe int // bytes
	votes      int // positive while streaming is the faster
	barrier    atomic.Bool
}

// Copy is Stream and Fence if the reader is far away, and otherwise Overwrite.
func (w *Writer) Copy(dst, src []byte) { w.copyOr(Overwrite, dst, src) }

// CopyCold is Copy for a src that no cache holds, which a string move on Zen 3 is slow to read.
func (w *Writer) CopyCold(dst, src []byte) { w.copyOr(Receive, dst, src) }

func (w *Writer) copyOr(near func(dst, src []byte), dst, src []byte) {
	if w.untilProbe = max(w.untilProbe-len(dst), 0); w.untilProbe == 0 && len(dst) >= 2*leastSample && CanStream {
		n := 2 * min(len(dst)/2, mostSample)
		w.probe(dst[:n], src[:n])
		dst, src = dst[n:], src[n:]
	}
	if force.StreamedRings.Or(w.votes > 0) && len(dst) >= 2*leastSample {
		Stream(dst, src)
		Fence()
	} else {
		near(dst, src)
	}
}

// Expect fetches the lines for a next Copy, if that will go through the caches and is not to be timed.
func (w *Writer) Expect(dst []byte) {
	if len(dst) < 2*leastSample || w.votes <= 0 && len(dst) < w.untilProbe {
		WillWrite(dst)
	}
}

func (w *Writer) probe(dst, src []byte) {
	half := len(dst) / 2
	bytes.Count(src, []byte{0}) // so that neither sample waits for its source
	start := w.afterStores()
	copy(dst[:half], src)
	middle := w.afterStores()
	Stream(dst[half:], src[half:])
	Fence()
	end := w.afterStores()
	// Streaming slows the reader down, so it has to be clearly the faster to write.
	if w.untilProbe = probeSpacing * len(dst); 4*(middle-start) > 5*(end-middle) {
		w.votes = min(w.votes+1, mostVotes)
	} else {
		w.votes = max(w.votes-1, 1-mostVotes)
	}
}

var epoch = time.Now()

// afterStores reads the clock once the core owns the lines that it has written.
func (w *Writer) afterStores() time.Duration {
	w.barrier.Store(true)
	return time.Since(epoch)
}

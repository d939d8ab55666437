package wire

import (
	"math"
	"slices"
	"time"

	"github.com/allfold/allfold/internal/force"
)

// Whether the kernel's one copy beats the ring's two depends on the CPU, and on which cores
// the ranks are on. So a link times both on the program's own messages. A rank that offers
// is receiving too: it times its pulls from the peer, and its writes and reads of the ring.
// The two ends add up their findings. If they chose differently, one would make two of the three copies.

const (
	// Of every trialInterval long messages, the first trialMessages are offered, and as many after them are not.
	// Where the ring wins, the trials take about 1% of the time.
	trialInterval, trialMessages = 8192, 32
	// leastTimed bytes make the clock's own time negligible.
	leastTimed = 16 << 10
)

// A rate is the latest timings of one way to copy, in ns for a byte.
type rate struct {
	samples [9]float32
	count   int
}

func (r *rate) add(start time.Time, bytes int) {
	if bytes >= leastTimed {
		r.samples[r.count%len(r.samples)] = float32(time.Since(start)) / float32(bytes)
		r.count++
	}
}

// median returns 0 if there are no samples.
func (r *rate) median() float32 {
	sorted := r.samples
	n := min(r.count, len(sorted))
	slices.Sort(sorted[:n])
	return sorted[n/2]
}

// A tuner chooses between offering long messages and writing them to the ring.
type tuner struct {
	turn                  int
	pulled, written, read rate
	// What the ring has saved in the last trial of either end, in ns for a byte:
	saving, peerSaving float32
}

// count returns whether to offer a message, and whether it is the first after a trial.
func (t *tuner) count() (pull, concludes bool) {
	turn := t.turn
	t.turn = (turn + 1) % trialInterval
	if concludes = turn == 2*trialMessages && t.written.count > 0 && t.pulled.count > 0; concludes {
		t.saving = t.pulled.median() - t.written.median() - t.read.median()
	}
	return turn < trialMessages || turn >= 2*trialMessages && t.saving+t.peerSaving <= 0, concludes
}

// settledOnRing reports whether the next message goes through the ring, and is no part of a trial.
func (t *tuner) settledOnRing() bool {
	return !force.SingleCopy.Or(t.turn <= 2*trialMessages || t.saving+t.peerSaving <= 0)
}

// prefersPull counts a message, and tells the peer the outcome of a trial.
func (l *link) prefersPull() bool {
	pull, concludes := l.tuner.count()
	if concludes {
		h := numbered(timing, uint64(math.Float32bits(l.tuner.saving)))
		l.enqueue(&h, nil)
	}
	return force.SingleCopy.Or(pull)
}

func (t *tuner) hear(number uint64) { t.peerSaving = math.Float32frombits(uint32(number)) }

// timesRing reports whether a copy of so many bytes to or from the ring is a sample.
func (t *tuner) timesRing(bytes int) bool {
	return bytes >= leastTimed && t.turn > trialMessages && t.turn <= 2*trialMessages
}

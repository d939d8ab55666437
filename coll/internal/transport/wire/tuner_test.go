package wire

import (
	"testing"
	"time"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/internal/threshold"
)

func hoursAgo(hours time.Duration) time.Time { return time.Now().Add(-hours * time.Hour) }

func TestTunerKeepsTheFasterWay(t *testing.T) {
	var tuner tuner
	for _, test := range []struct {
		pull, write, read time.Duration
		pulls             bool
	}{{3, 1, 1, false}, {3, 1, 3, true}, {5, 3, 1, false}, {3, 2, 2, true}} {
		for i := range trialInterval {
			if want := i > 2*trialMessages && !test.pulls; tuner.settledOnRing() != want {
				t.Fatalf("%+v: message %d may be injected: %v, want %v", test, i, !want, want)
			}
			pulls, _ := tuner.count()
			if want := i < trialMessages || i >= 2*trialMessages && test.pulls; pulls != want {
				t.Fatalf("%+v: message %d is offered: %v, want %v", test, i, pulls, want)
			}
			if pulls {
				tuner.pulled.add(hoursAgo(test.pull), 1<<20)
			} else if tuner.timesRing(1 << 20) {
				tuner.read.add(hoursAgo(test.read), 1<<20)
				tuner.written.add(hoursAgo(test.write), 1<<20)
			}
		}
	}
}

func TestBothEndsChooseAlike(t *testing.T) {
	const ring = 5
	for _, test := range []struct {
		pull  [2]time.Duration
		pulls bool
	}{{[...]time.Duration{4, 8}, false}, {[...]time.Duration{6, 2}, true}} {
		sides := newSides()
		for rank, s := range sides {
			tuner := &s.network.link(s.peer).tuner
			tuner.turn = 2 * trialMessages
			tuner.pulled.add(hoursAgo(test.pull[rank]), 1<<20)
			tuner.written.add(hoursAgo(ring), 1<<20)
			s.start(progress.Arguments{Src: buffer.OfSlice(element, make([]uint16, threshold.Offered)), From: progress.ProcNull, To: s.peer})
		}
		for rank, s := range sides {
			s.network.Poll(false)
			if pulls := s.network.link(s.peer).prefersPull(); pulls != test.pulls {
				t.Errorf("%+v: rank %d offers: %v", test, rank, pulls)
			}
		}
	}
}

// A roomyStream is a Direct as far as a long packed message needs one.
type roomyStream struct{ Direct }

func (roomyStream) HasRoom(int) bool { return true }

func TestInjectedMessagesLeadToTheNextTrial(t *testing.T) {
	s := newSides()[0]
	l := s.network.link(s.peer)
	l.direct, l.tuner.turn, l.tuner.saving = roomyStream{}, trialInterval-2, 1
	send := progress.Transfer{Buffer: buffer.OfSlice(element, make([]uint16, threshold.Offered)), Duplex: true}
	send.To.Rank = s.peer
	for i, want := range []bool{true, true, false} {
		if got := s.network.Inject(&send); got != want {
			t.Errorf("message %d is injected: %v, want %v", i, got, want)
		}
	}
}

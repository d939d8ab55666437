package wire

import (
	"testing"
	"time"
)

func TestTunerKeepsTheFasterWay(t *testing.T) {
	var tuner tuner
	ago := func(hours time.Duration) time.Time { return time.Now().Add(-hours * time.Hour) }
	for _, test := range []struct {
		pull, write, read time.Duration
		pulls             bool
	}{{3, 1, 1, false}, {3, 1, 3, true}, {5, 3, 1, false}, {3, 2, 2, true}} {
		for i := range trialInterval {
			pulls := tuner.prefersPull()
			if want := i < trialMessages || i >= 2*trialMessages && test.pulls; pulls != want {
				t.Fatalf("%+v: message %d is offered: %v, want %v", test, i, pulls, want)
			}
			if pulls {
				tuner.pulled.add(ago(test.pull), 1<<20)
			} else if tuner.timesRing(1 << 20) {
				tuner.read.add(ago(test.read), 1<<20)
				tuner.written.add(ago(test.write), 1<<20)
			}
		}
	}
}

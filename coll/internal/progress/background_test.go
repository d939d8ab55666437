package progress_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/allfold/allfold/coll/internal/progress"
)

// A quietNetwork counts the polls before it is armed. A tick that finds nothing polls once.
type quietNetwork struct {
	progress.Network
	onPoll func()
	polls  int
	armed  chan int
}

func (n *quietNetwork) Poll(bool) bool {
	n.polls++
	if n.onPoll != nil {
		n.onPoll()
	}
	return false
}

func (n *quietNetwork) Arm() bool {
	select {
	case n.armed <- n.polls:
	default:
	}
	return true
}

func TestProcessArmsLateOnlyBetweenCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, c := range []struct {
			name        string
			alter       func(*progress.Collective, *quietNetwork)
			least, most int
		}{
			{"between calls", func(*progress.Collective, *quietNetwork) {}, 8, 12},
			{"oversubscribed", func(op *progress.Collective, _ *quietNetwork) { op.Engine().Oversubscribed = true }, 1, 3},
			{"with frames to write", func(op *progress.Collective, n *quietNetwork) { n.onPoll = op.Engine().Attend }, 1, 3},
			{"with an open request", func(op *progress.Collective, _ *quietNetwork) { op.Start(t.Context()) }, 1, 6},
		} {
			op := waitForFlag(t, new(silentFlag))
			e := op.Engine()
			n := &quietNetwork{Network: e.Network, armed: make(chan int, 1)}
			e.Network, e.Traits = n, progress.ProcessTraits
			c.alter(op, n)
			e.Begin()
			select {
			case polls := <-n.armed:
				if polls < c.least || polls > c.most {
					t.Errorf("%s: armed after %d polls, want %d to %d", c.name, polls, c.least, c.most)
				}
			case <-time.After(20 * time.Second):
				t.Errorf("%s: never armed", c.name)
			}
		}
	})
}

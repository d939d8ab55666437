//go:build linux

package suite

import (
	"cmp"
	"context"
	"fmt"
	"testing"

	"github.com/allfold/allfold/coll"
)

// A rankCase is a test that each of size ranks runs. They keep in step through signals.
type rankCase struct {
	name string
	size int
	rank func(context.Context, *coll.Comm, signals) error
}

// addPrograms lets processes run some cases. Call it from init.
func addPrograms(cases []rankCase) {
	for _, test := range cases {
		programs[test.name] = joined(func(ctx context.Context, c *coll.Comm) error { return test.rank(ctx, c, rankSignals()) })
	}
}

// onEveryTransport runs each case on goroutines, shared memory and TCP at once.
func onEveryTransport(t *testing.T, cases []rankCase) {
	for _, test := range cases {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			var processes []*process
			for _, transport := range transports[1:] {
				j := newJob(t, test.name, test.size, "TEST_READY="+t.TempDir(), "ALLFOLD_TRANSPORT="+transport)
				processes = append(processes, j.startAll(test.size)...)
			}
			defer succeed(t, processes...)
			s := signals(t.TempDir())
			runInBubble(t, test.size, func(ctx context.Context, c *coll.Comm) error { return test.rank(ctx, c, s) })
		})
	}
}

// awaitRanks waits until some ranks have each raised a signal.
func (s signals) awaitRanks(name string, ranks ...int) (err error) {
	for _, rank := range ranks {
		err = cmp.Or(err, s.await(fmt.Sprint(name, rank)))
	}
	return err
}

func (s signals) leave(c *coll.Comm) error {
	return cmp.Or(c.Close(), s.raise(fmt.Sprint("left", c.Rank())))
}

//go:build linux

package fuzz

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"testing"

	"github.com/allfold/allfold/coll"
)

// A play is a rank function whose ranks keep in step through signals.
type play struct {
	size int
	rank func(context.Context, *coll.Comm, signals) error
}

var plays = map[string]play{}

func init() {
	roles["play"] = joined(func(ctx context.Context, c *coll.Comm) error {
		return plays[os.Getenv("TEST_PLAY")].rank(ctx, c, rankSignals())
	})
}

func TestPlaysOnEveryTransport(t *testing.T) {
	for name, p := range plays {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var processes []*process
			for _, transport := range transports[1:] {
				processes = append(processes, newJob(t, "play", p.size, "TEST_PLAY="+name, "TEST_READY="+t.TempDir(), "ALLFOLD_TRANSPORT="+transport).startAll(p.size)...)
			}
			defer succeed(t, processes...)
			s := signals(t.TempDir())
			runRanks(t, p.size, func(ctx context.Context, c *coll.Comm) error { return p.rank(ctx, c, s) })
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

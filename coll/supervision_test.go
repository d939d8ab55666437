package coll_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"regexp"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/allfold/allfold/coll"
)

// Rank 2 sleeps through a Barrier. It is reported at each doubling of the wait, blamed at the deadline, and evicted.
func TestSupervisionFollowsTheClockOfABubble(t *testing.T) {
	t.Setenv("ALLFOLD_STALL", "10s")
	logged := make(lines, 100)
	log.SetOutput(logged)
	defer log.SetOutput(os.Stderr)
	synctest.Test(t, func(t *testing.T) {
		err := coll.Run(t.Context(), 3, func(ctx context.Context, c *coll.Comm) error {
			if c.Rank() == 2 {
				time.Sleep(time.Hour)
				if _, err := c.Shrink(ctx); !errors.Is(err, coll.ErrPeerLost) {
					return fmt.Errorf("the evicted rank got %v", err)
				}
				return nil
			}
			short, cancel := context.WithTimeout(ctx, time.Minute)
			defer cancel()
			err := coll.Barrier(short, c)
			late, ok := errors.AsType[*coll.Error](err)
			if !ok || !slices.Equal(late.Ranks, []int{2}) {
				return fmt.Errorf("the deadline gave %v", err)
			}
			rest, err := c.Evict(ctx, late.Ranks...)
			if err != nil {
				return err
			}
			defer rest.Close()
			return coll.Barrier(ctx, rest)
		})
		if err != nil {
			t.Error(err)
		}
	})
	var waits []string
	stall := regexp.MustCompile(`rank=0 call=Barrier waited=(\S+) for=\[2\]`)
	for len(logged) > 0 {
		if found := stall.FindStringSubmatch(<-logged); found != nil {
			waits = append(waits, found[1])
		}
	}
	if want := []string{"10.25s", "20.25s", "40.25s"}; !slices.Equal(waits, want) {
		t.Errorf("rank 0 reported stalls after %v; want %v", waits, want)
	}
}

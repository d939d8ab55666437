//go:build linux

package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/allfold/allfold/coll"
)

func init() { programs["root ahead"] = rootAhead }

// rootAhead has rank 0 repeat a Bcast and close, before rank 1 does what TEST_RECEIVER says.
func rootAhead(ctx context.Context) error {
	c, err := coll.Join(ctx)
	if err != nil {
		return err
	}
	n, _ := strconv.Atoi(os.Getenv("TEST_LEN"))
	s, x := rankSignals(), make([]int, n)
	bcasts := func(count int) (err error) {
		for i := 0; i < count && err == nil; i++ {
			x[0] = i * (1 - c.Rank())
			err = coll.Bcast(ctx, c, x, 0)
			if err == nil && x[0] != i {
				err = fmt.Errorf("Bcast %d brought %d", i, x[0])
			}
		}
		return err
	}
	if err := bcasts(3); err != nil {
		return err
	}
	if c.Rank() == 0 {
		return errors.Join(bcasts(2), s.raise("ahead"), c.Close())
	}
	if err := s.await("ahead"); err != nil {
		return err
	}
	time.Sleep(50 * time.Millisecond) // a Close that did not wait would be over
	switch os.Getenv("TEST_RECEIVER") {
	case "dies":
		os.Exit(0)
	case "makes fewer":
		return cmp.Or(bcasts(1), c.Close())
	case "makes another":
		return blames(coll.Barrier(ctx, c), coll.ErrMismatch, "")
	}
	return cmp.Or(bcasts(2), c.Close())
}

func TestCloseConfirmsWhatARootSentAhead(t *testing.T) {
	for receiver, want := range map[string]string{"is late": "", "dies": "rank 1 has died", "makes fewer": "rank 1 has ", "makes another": "rank 1: Barrier"} {
		for _, n := range []int{1, 2000} {
			t.Run(fmt.Sprint(receiver, " ", n), func(t *testing.T) {
				t.Parallel()
				ranks := newJob(t, "root ahead", 2, "TEST_READY="+t.TempDir(), "TEST_RECEIVER="+receiver, fmt.Sprint("TEST_LEN=", n)).startAll(2)
				succeed(t, ranks[1])
				if want == "" {
					succeed(t, ranks[0])
				} else {
					failWith(t, want, ranks[0])
				}
			})
		}
	}
}

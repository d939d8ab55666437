//go:build linux

package suite

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/allfold/allfold/coll"
)

func init() {
	programs["killed while tracing"] = joined(func(ctx context.Context, c *coll.Comm) (err error) {
		for i := 0; i < 10 && err == nil; i++ {
			err = coll.Barrier(ctx, c)
		}
		if c.Rank() == 1 {
			return cmp.Or(err, rankSignals().await("never"))
		}
		return cmp.Or(err, has(coll.Barrier(ctx, c), coll.ErrPeerLost, "rank 1"))
	})
}

type traced struct {
	Ph      string
	Ts, Dur float64
}

// barriers returns the calls in a rank's file, or nil if that is not whole JSON.
func barriers(dir, rank string) (calls []traced) {
	files, _ := filepath.Glob(filepath.Join(dir, "rank-"+rank+"-*.json"))
	if len(files) == 1 {
		text, _ := os.ReadFile(files[0])
		if json.Unmarshal(text, &calls) == nil {
			return calls[1:]
		}
	}
	return nil
}

func TestKilledRankLeavesItsTrace(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	ranks := newJob(t, "killed while tracing", 2, "ALLFOLD_TRACE="+dir, "ALLFOLD_STALL=10ms", "ALLFOLD_TRANSPORT=tcp", "TEST_READY="+t.TempDir()).startAll(2)
	for start := time.Now(); len(barriers(dir, "1")) < 10 && time.Since(start) < patience; {
		time.Sleep(20 * time.Millisecond)
	}
	time.Sleep(500 * time.Millisecond)
	ranks[1].Process.Signal(syscall.SIGKILL)
	ranks[1].Wait()
	succeed(t, ranks[0])
	first, second := barriers(dir, "0"), barriers(dir, "1")
	if len(first) != 11 || len(second) != 10 {
		t.Fatalf("the files have %d and %d calls, want 11 and 10", len(first), len(second))
	}
	const slack = 1000 // µs
	for i, b := range second {
		if a := first[i]; a.Ts > b.Ts+b.Dur+slack || b.Ts > a.Ts+a.Dur+slack {
			t.Errorf("Barrier %d ends on one rank before it starts on the other: %v, %v", i, a, b)
		}
	}
	if log := ranks[0].output.String(); !strings.Contains(log, "rank 1 waits in no call; its last collective here was Barrier") {
		t.Errorf("the stall is not in %q", log)
	}
}

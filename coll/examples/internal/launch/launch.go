// Package launch is the main function that the examples share.
package launch

import (
	"context"
	"errors"
	"flag"
	"log"
	"os"
	"runtime"
	"strconv"

	"github.com/allfold/allfold/coll"
)

var onGoroutines bool

// Die ends the calling rank on the spot.
func Die() {
	if self, err := os.FindProcess(os.Getpid()); err == nil && !onGoroutines {
		self.Kill()
	}
	runtime.Goexit()
}

// ReplacesRanks reports whether the launcher starts a failed rank again.
func ReplacesRanks() bool { return positive("ALLFOLD_MAX_RESTARTS") }

// IsReplacement reports whether this process was started in place of one that failed.
func IsReplacement() bool { return positive("ALLFOLD_RESTART_COUNT") }

func positive(variable string) bool {
	n, _ := strconv.Atoi(os.Getenv(variable))
	return n > 0 && !onGoroutines
}

// Main runs rank as one process of a job if a launcher started several, and else on -n goroutines.
func Main(rank func(context.Context, *coll.Comm) error) {
	n := flag.Int("n", 4, "number of goroutine ranks, without a launcher")
	flag.Parse()
	ctx := context.Background()
	world, err := coll.Join(ctx)
	switch {
	case err != nil:
	case world.Size() > 1:
		err = rank(ctx, world)
	default:
		onGoroutines = true
		err = coll.Run(ctx, *n, func(ctx context.Context, c *coll.Comm) (err error) {
			done := make(chan struct{})
			go func() { // so that Die ends the rank without failing the run
				defer close(done)
				err = rank(ctx, c)
			}()
			<-done
			return err
		})
	}
	if err := errors.Join(err, world.Close()); err != nil {
		log.Fatal(err)
	}
}

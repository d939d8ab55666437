package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"testing"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/internal/testkit"
	"github.com/allfold/allfold/kernels"
)

// testNodes reads TEST_NODES, which has a digit for each rank.
func testNodes() []int {
	digits := os.Getenv("TEST_NODES")
	return testkit.Numbered(len(digits), func(rank int) int { return int(digits[rank] - '0') })
}

func init() {
	programs["phases"] = func(ctx context.Context) error {
		c, err := coll.Join(ctx, coll.WithNodes(testNodes()))
		if err != nil {
			return err
		}
		return errors.Join(cmp.Or(phases(ctx, c, testNodes()), sums(ctx, c, testNodes(), 60, scaled(300_000))), c.Close())
	}
	programs["many communicators"] = joined(manyCommunicators)
}

// phases runs what auto and node_aware make of each collective, at lengths for all their methods.
func phases(ctx context.Context, world *coll.Comm, nodes []int) error {
	t, consecutive := testkit.Seeded(nil, uint64(len(nodes))), true
	for rank := 1; rank < len(nodes); rank++ {
		consecutive = consecutive && nodes[rank] >= nodes[rank-1]
	}
	for _, sideZero := range []int{0, world.Size() / 2} {
		c, side, err := twoGroups(ctx, world, sideZero)
		if err != nil {
			return err
		}
		for _, o := range allOperations(sideZero > 0) {
			if o.Algorithm != coll.NodeAware && o.Algorithm != coll.Auto {
				continue
			}
			lens := []int{3, 300, 2000, 30_001, 150_001}
			if !o.is("Allreduce", "Reduce", "Bcast") {
				lens = []int{3, 100, 700, 20_001 / max(1, sideZero*2)}
			}
			if short() {
				lens = []int{testkit.Pick(t, lens[:3]...), lens[3]}
			}
			for _, n := range lens {
				varied := o.vary(t, cmp.Or(sideZero, c.Size()), n)
				varied.Ordered = varied.Ordered && (consecutive || o.Algorithm == coll.Auto)
				err = cmp.Or(err, perform(ctx, c, side, varied))
			}
		}
		if sideZero > 0 {
			c.Close()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func TestPhasesOnGoroutines(t *testing.T) {
	for i, segment := range []string{"3000", "262144"} {
		t.Setenv("ALLFOLD_SEGMENT_SIZE", segment)
		for j, nodes := range [][]int{{0, 0, 1, 1, 2, 2}, {0, 1, 2, 3, 0, 1, 2, 3}, {0, 1, 1, 2, 2, 2, 2}, {1, 0, 1, 1, 2}} {
			if testing.Short() && i == j%2 {
				continue
			}
			runRanks(t, len(nodes), func(ctx context.Context, c *coll.Comm) error { return phases(ctx, c, nodes) }, coll.WithNodes(nodes))
		}
	}
}

func TestPhasesOnProcesses(t *testing.T) {
	for _, env := range [][]string{
		{"TEST_NODES=00000"}, {"TEST_NODES=011222"}, {"TEST_NODES=01010", "ALLFOLD_SEGMENT_SIZE=5000"}, {"TEST_NODES=0011", "ALLFOLD_TRANSPORT=tcp"},
	} {
		size := len(env[0]) - len("TEST_NODES=")
		succeed(t, newJob(t, "phases", size, env...).startAll(size)...)
	}
}

// sharedBytes returns how much shared memory this process has touched, and nobody has freed.
func sharedBytes() int {
	status, _ := os.ReadFile("/proc/self/status")
	kib, _ := strconv.Atoi(string(regexp.MustCompile(`RssShmem:\s*(\d+)`).FindSubmatch(status)[1]))
	return kib << 10
}

// manyCommunicators has more of them than keep their rings. The ranks start the calls of a burst in opposite orders.
func manyCommunicators(ctx context.Context, world *coll.Comm) (err error) {
	const count, n = 200, 70_000
	xs, plans := make([][]uint64, count), make([]*coll.Plan, count)
	for i := range plans {
		c, err := world.Dup(ctx)
		if err != nil {
			return err
		}
		defer c.Close()
		xs[i] = make([]uint64, n)
		plans[i] = coll.PlanAllreduce(c, dtype.Slice(xs[i]), dtype.Slice(xs[i]), kernels.Sum[uint64]())
		if plans[i].Algorithm() != coll.Device {
			return fmt.Errorf("communicator %d runs %s", i, plans[i].Algorithm())
		}
	}
	for round, burst := range []int{count, 1, 40, 1} {
		for i, x := range xs {
			for j := range x {
				x[j] = uint64((world.Rank() + 1) * (round + i + j))
			}
		}
		for first := 0; first < count && err == nil; first += burst {
			err = coll.WaitAll(testkit.Numbered(burst, func(i int) *coll.Request {
				return plans[first+[]int{i, burst - 1 - i}[world.Rank()]].Start(ctx)
			})...)
		}
		for i, x := range xs {
			for j := 0; j < n && err == nil; j++ {
				if x[j] != uint64(3*(round+i+j)) {
					err = fmt.Errorf("round %d, communicator %d: element %d is %d", round, i, j, x[j])
				}
			}
		}
	}
	// A process maps its peer's part too. The rings of all 200 would be 211 MiB.
	if bytes := sharedBytes(); err == nil && bytes > 2*(22<<20) {
		err = fmt.Errorf("%d MiB of shared memory", bytes>>20)
	}
	return err
}

func TestEveryCommunicatorSharesBoundedMemory(t *testing.T) {
	if runtime.GOOS == "linux" {
		succeed(t, newJob(t, "many communicators", 2).startAll(2)...)
	}
}

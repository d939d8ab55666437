package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/internal/testkit"
	"github.com/allfold/allfold/kernels"
)

func init() {
	programs["conformance"] = joined(conformance)
	programs["barrier"] = joined(func(ctx context.Context, c *coll.Comm) error { return coll.Barrier(ctx, c) })
	programs["idle worker"] = joined(idleWorker)
	programs["long"] = joined(beyondTheCaches)
	programs["allocations"] = joined(countAllocations)
}

// conformance is the whole suite, for a world of at least two.
func conformance(ctx context.Context, c *coll.Comm) error {
	none := dtype.View[int]{}
	if got, want := coll.PlanAllreduce(c, none, none, kernels.Sum[int]()).Algorithm(), os.Getenv("TEST_ALGORITHM"); want != "" && string(got) != want {
		return fmt.Errorf("Allreduce runs %s, want %s", got, want)
	}
	return cmp.Or(conform(ctx, c, 0, scaled(4), 0, 1, 2, 7, 100), conform(ctx, c, 0, scaled(2), 700, 9001, max(20_001, scaled(70_001))), conform(ctx, c, c.Size()/2, scaled(2), 0, 3, 20_001),
		exchangeBlocks(ctx, c, 1+c.Size()/4), flood(ctx, c))
}

// flood has several goroutines send more than the receiver will buffer, in order, and then close.
func flood(ctx context.Context, world *coll.Comm) error {
	c, err := world.Dup(ctx)
	if err != nil {
		return err
	}
	defer c.Close()
	message := func(tag, i int) []uint64 {
		return testkit.Numbered([]int{0, 3, 20_000, 100_000}[i%4], func(k int) uint64 { return word(tag, i, k) })
	}
	errs := make([]error, 3)
	var tags sync.WaitGroup
	for tag := range errs {
		tags.Go(func() {
			for i := 0; i < 40 && errs[tag] == nil && c.Rank() < 2; i++ {
				if c.Rank() == 0 {
					errs[tag] = coll.Send(ctx, c, message(tag, i), 1, tag)
					continue
				}
				room := make([]uint64, 100_001)
				status, err := coll.Recv(ctx, c, room, coll.AnySource, tag)
				if err != nil || !slices.Equal(room[:status.Len], message(tag, i)) {
					errs[tag] = fmt.Errorf("message %d of tag %d: %+v, %v", i, tag, status, err)
				}
			}
		})
	}
	tags.Wait()
	return errors.Join(errs...)
}

// idleWorker has rank 1 leave without a word, while rank 0 waits for anyone.
func idleWorker(ctx context.Context, c *coll.Comm) error {
	switch c.Rank() {
	case 0:
		_, err := coll.Recv(ctx, c, make([]int, 1), coll.AnySource, 0)
		return err
	case 2:
		time.Sleep(300 * time.Millisecond) // long enough for rank 0 to look for rank 1
		return coll.Send(ctx, c, []int{1}, 0, 0)
	}
	return nil
}

func TestLeavingIsNotDying(t *testing.T) {
	succeed(t, slices.Concat(newJob(t, "idle worker", 3).startAll(3), newJob(t, "idle worker", 3, "ALLFOLD_TRANSPORT=tcp").startAll(3))...)
}

// beyondTheCaches has results that are written past them, and a root that runs ahead.
func beyondTheCaches(ctx context.Context, c *coll.Comm) (err error) {
	for _, name := range []string{"Allreduce", "ReduceScatter", "Alltoall", "Bcast"} {
		err = cmp.Or(err, perform(ctx, c, 0, operation{Name: name, Len: 3_000_001}))
	}
	for i := 0; i < 10_000 && err == nil; i++ {
		x := []int{i * (1 - c.Rank())}
		err = coll.Bcast(ctx, c, x, 0)
		if err == nil && x[0] != i {
			err = fmt.Errorf("Bcast %d brought %d", i, x[0])
		}
	}
	return err
}

const (
	batches, callsInBatch = 5, 20
	countedCalls          = batches * (1 + callsInBatch) // AllocsPerRun warms up once
)

// fewestAllocations takes the best batch: a call that a busy machine stalls asks after its peers, which allocates.
func fewestAllocations(call func()) float64 {
	return slices.Min(testkit.Numbered(batches, func(int) float64 { return testing.AllocsPerRun(callsInBatch, call) }))
}

func countAllocations(ctx context.Context, c *coll.Comm) (err error) {
	x := make([]float64, 100_000)
	allocs := fewestAllocations(func() {
		err = cmp.Or(err, coll.Allreduce(ctx, c, x, x, kernels.Sum[float64]()), coll.Bcast(ctx, c, x[:3], 1),
			coll.Allreduce(ctx, c, x, x, kernels.Sum[float64](), coll.WithAlgorithm(coll.Ring)))
	})
	if allocs > 0 {
		return fmt.Errorf("%v allocations a call", allocs)
	}
	return err
}

func TestConformanceOnProcesses(t *testing.T) {
	shared := "TEST_ALGORITHM=device"
	if runtime.GOOS != "linux" {
		shared = "TEST_ALGORITHM="
	}
	for _, test := range []struct {
		size int
		env  []string
	}{
		{2, []string{shared}}, {5, []string{shared}},
		{4, []string{"ALLFOLD_TRANSPORT= TCP", "TEST_ALGORITHM=recursive_doubling"}},
		{2, []string{"ALLFOLD_TRANSPORT=tcp", "ALLFOLD_SEGMENT_SIZE=100000000"}},
		{3, []string{"ALLFOLD_TRANSPORT=tcp", "TEST_TLS=a"}},
	} {
		t.Run(fmt.Sprint(test), func(t *testing.T) {
			succeed(t, newJob(t, "conformance", test.size, test.env...).startAll(test.size)...)
		})
	}
	if !testing.Short() {
		succeed(t, newJob(t, "allocations", 2).startAll(2)...)
		succeed(t, newJob(t, "long", 2).startAll(2)...)
	}
}

func TestWithoutRoomForSharedMemory(t *testing.T) {
	j := newJob(t, "conformance", 2, "TEST_ALGORITHM=recursive_doubling")
	succeed(t, j.start(0, testkit.Tool(t, "prlimit"), "--fsize=4096"), j.start(1))
}

func TestUnderHydra(t *testing.T) {
	cmd := exec.Command(testkit.Tool(t, "mpiexec.hydra"), "-launcher", "fork", "-iface", "lo", "-n", "3", os.Args[0])
	cmd.Env = append(os.Environ(), "TEST_PROGRAM=conformance", "TEST_ALGORITHM=device", "TEST_SHORT=true")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestRanksThatDoNotFit(t *testing.T) {
	t.Parallel()
	j := newJob(t, "barrier", 3)
	failWith(t, "duplicate rank: two processes say that they are rank 1", j.start(1), j.start(1), j.start(0))
	failWith(t, "size is 2, and rank 0 that it is 3", j.with("ALLFOLD_SIZE=2").start(1), j.start(0))
	failWith(t, "rank 2 has the settings [ALLFOLD_SEGMENT_SIZE=9]", j.with("ALLFOLD_SEGMENT_SIZE=9").start(2), j.start(1), j.start(0))
	failWith(t, "rank 2 never arrived", j.with("ALLFOLD_JOIN_TIMEOUT=1s").start(1), j.start(0))

	j = j.with("TEST_TLS=ours")
	first := j.start(0)
	failWith(t, "refused the handshake", j.with("ALLFOLD_TOKEN=another").start(1), j.with("TEST_TLS=theirs").start(1))
	succeed(t, first, j.start(1), j.start(2))
}

func TestLauncherVariables(t *testing.T) {
	for variables, want := range map[string]string{
		"":                                      "",
		"SLURM_NTASKS=4 ALLFOLD_SIZE=1":         "",
		"SLURM_PROCID=1 SLURM_NTASKS=4":         "no way to meet",
		"OMPI_COMM_WORLD_SIZE=2":                "nothing says which rank",
		"JOB_COMPLETION_INDEX=0":                "set ALLFOLD_SIZE",
		"ALLFOLD_SIZE=2 ALLFOLD_RANK=2":         "want a number from 0 to 1",
		"SLURM_PROCID=0":                        "",
		"SLURM_PROCID=1":                        "set ALLFOLD_SIZE",
		"SLURM_PROCID=0 JOB_COMPLETION_INDEX=0": "set ALLFOLD_SIZE",
		"RANK=3":                                "",
		"RANK=0 WORLD_SIZE=1":                   "",
		"RANK=0 WORLD_SIZE=3":                   "no way to meet",
		"RANK=0 WORLD_SIZE=3 SLURM_NTASKS=1":    "no way to meet",
		"RANK=0 WORLD_SIZE=2 MASTER_ADDR=::1 MASTER_PORT=1": "ALLFOLD_TOKEN is not set",
		"PMI_PORT=127.0.0.1:1":                              "not PMI_ID",
		"PMI_PORT=a PMI_ID=0":                               "launcher's HOST:PORT",
		"PMI_FD=0":                                          "set ALLFOLD_SIZE",
		"FLUX_TASK_RANK=0 FLUX_JOB_SIZE=2":                  "no way to meet",
		"PALS_RANKID=0":                                     "set ALLFOLD_SIZE",
		"ALLFOLD_TRANSPORT=udp":                             "want auto or tcp",
		"ALLFOLD_INTERFACE=nothing9":                        "no interface of that name",
		"ALLFOLD_PEER_TIMEOUT=5":                            "with its unit",
		"PMI_SIZE=2 PMI_RANK=0 ALLFOLD_ADDR=a":              "HOST:PORT",
	} {
		t.Run(variables, func(t *testing.T) {
			for entry := range strings.FieldsSeq(variables) {
				name, value, _ := strings.Cut(entry, "=")
				t.Setenv(name, value)
			}
			c, err := coll.Join(t.Context())
			if want == "" && (c.Size() != 1 || cmp.Or(coll.Barrier(t.Context(), c), c.Close()) != nil) ||
				want != "" && (!errors.Is(err, coll.ErrArgument) || !strings.Contains(err.Error(), want)) {
				t.Errorf("got %v, want %q", err, want)
			}
		})
	}
}

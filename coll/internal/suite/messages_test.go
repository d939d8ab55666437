package suite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/internal/testkit"
)

// The documented bounds on buffered sends, in bytes.
const (
	eagerLimit      = 256 << 10
	messageOverhead = 64
	leastBacklog    = 1 << 20
	mostBacklog     = leastBacklog * 5 / 4
)

// Lengths in elements of eight bytes.
const (
	longestEager = eagerLimit / 8
	rendezvous   = longestEager + 1
)

// A behaviour is a rank function that checks one promise about messages or requests.
type behaviour struct {
	name string
	rank func(*tester)
	// toOneself runs it a second time, with one rank as both sender and receiver.
	toOneself bool
}

// messageSuite is what every transport must pass, in a world of two or more.
// TEST_BEHAVIOURS, a regular expression, picks some by name.
func messageSuite(ctx context.Context, world *coll.Comm) error {
	return runBehaviours(ctx, world, allBehaviours())
}

func allBehaviours() []behaviour {
	return slices.Concat(sendBehaviours, matchBehaviours, cancelBehaviours, probeBehaviours,
		requestBehaviours, groupBehaviours, closeBehaviours, memoryBehaviours)
}

func runBehaviours(ctx context.Context, world *coll.Comm, behaviours []behaviour) (failures error) {
	wanted, err := regexp.Compile(os.Getenv("TEST_BEHAVIOURS"))
	if err != nil {
		return err
	}
	pids := make([]int, world.Size())
	if err := coll.Allgather(ctx, world, pids, []int{os.Getpid()}); err != nil {
		return err
	}
	for _, b := range behaviours {
		for _, pair := range [][2]int{{0, 1}, {world.Size() - 1, world.Size() - 1}} {
			from, to := pair[0], pair[1]
			if !wanted.MatchString(b.name) || from == to && !b.toOneself {
				continue
			}
			r := &tester{ctx: ctx, from: from, to: to, sends: world.Rank() == from, receives: world.Rank() == to, oneProcess: pids[from] == pids[to]}
			if err := r.run(world, b.rank); err != nil {
				failures = errors.Join(failures, fmt.Errorf("%s, from %d to %d, on rank %d: %w", b.name, from, to, world.Rank(), err))
			}
			if err := coll.Barrier(ctx, world); err != nil {
				return errors.Join(failures, err)
			}
		}
	}
	return failures
}

func init() { programs["messages"] = joined(messageSuite) }

// Ranks that each have a CPU spin on other paths than those that share one, so the suite runs on two and on three.

func TestMessagesOnGoroutines(t *testing.T) {
	checking := func(behaviours []behaviour) func(context.Context, *coll.Comm) error {
		return func(ctx context.Context, c *coll.Comm) error {
			if err := runBehaviours(ctx, c, behaviours); err != nil {
				t.Error(err) // Run would keep only the first rank's
			}
			return nil
		}
	}
	runRanks(t, 2, checking(allBehaviours()))
	if !testing.Short() {
		runRanks(t, 3, checking(allBehaviours()))
	}
	// Its sender spins until the clock has moved, which in a bubble it never would.
	spins := func(b behaviour) bool { return b.name == "receives that time out lose nothing" }
	runInBubble(t, 3, checking(slices.DeleteFunc(allBehaviours(), spins)))
}

func TestMessagesOnProcesses(t *testing.T) {
	for _, tc := range []struct {
		name string
		size int
		env  []string
	}{
		{"shared memory, a pair", 2, nil},
		{"shared memory", 3, nil},
		{"TCP", 3, []string{"ALLFOLD_TRANSPORT=tcp"}},
		{"TLS", 2, []string{"ALLFOLD_TRANSPORT=tcp", "TEST_TLS=a"}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if testing.Short() && (tc.size == 3) == (tc.env == nil) {
				t.Skip("the pair and TCP stand for it")
			}
			succeed(t, newJob(t, "messages", tc.size, tc.env...).startAll(tc.size)...)
		})
	}
}

// payload differs by source, serial number and position.
func payload(source, serial, n int) []uint64 {
	return testkit.Numbered(n, func(i int) uint64 {
		return uint64(source+1)<<56 | uint64(serial)<<32 | uint64(testkit.Scramble(i+serial))
	})
}

// A tester is one rank's part in a behaviour. Its methods end the behaviour if
// they fail, so only the rank's own goroutine may call them.
type tester struct {
	ctx             context.Context
	c               *coll.Comm // under test, and free to break
	control         *coll.Comm // keeps the ranks in step
	opened          []*coll.Comm
	from, to        int
	sends, receives bool // this rank is from; it is to
	oneProcess      bool // from and to share a heap
}

type testFailure struct{ error }

// run closes the behaviour's communicators at the end, so that a rank that fails releases the others.
func (r *tester) run(world *coll.Comm, rank func(*tester)) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case testFailure:
			err = cause.error
		default:
			panic(cause)
		}
		for _, c := range r.opened {
			err = errors.Join(err, c.Close())
		}
	}()
	r.control = r.keep(world.Dup(r.ctx))
	r.c = r.dup()
	r.meet()
	rank(r)
	r.meet()
	return nil
}

func (r *tester) keep(c *coll.Comm, err error) *coll.Comm {
	r.ok(err)
	r.opened = append(r.opened, c)
	return c
}

func (r *tester) dup() *coll.Comm { return r.keep(r.control.Dup(r.ctx)) }

func (r *tester) Fatalf(format string, args ...any) {
	panic(testFailure{fmt.Errorf("%s: %s", callers(), fmt.Sprintf(format, args...))})
}

// callers lists the lines that led to a failure, outside this file.
func callers() (lines []string) {
	for skip := 1; ; skip++ {
		_, file, line, ok := runtime.Caller(skip)
		if !ok {
			return lines
		}
		if name := filepath.Base(file); strings.HasPrefix(name, "messages_") && name != "messages_test.go" {
			lines = append(lines, fmt.Sprint(name, ":", line))
		}
	}
}

func (r *tester) assert(holds bool, format string, args ...any) {
	if !holds {
		r.Fatalf(format, args...)
	}
}

func (r *tester) ok(err error) { r.assert(err == nil, "%v", err) }

func (r *tester) fails(err, kind error, texts ...string) {
	r.assert(errors.Is(err, kind), "got %v, want %v", err, kind)
	for _, text := range texts {
		r.assert(strings.Contains(err.Error(), text), "got %v, want %q in it", err, text)
	}
}

func (r *tester) status(got coll.Status, source, tag, n int) {
	want := coll.Status{Source: source, Tag: tag, Len: n}
	r.assert(got == want, "got %+v, want %+v", got, want)
}

// holds checks that got is the sender's message of that serial number.
func (r *tester) holds(got []uint64, serial, n int) {
	r.assert(slices.Equal(got, payload(r.from, serial, n)), "got %d elements from %x on, want the %d of message %d", len(got), got[:min(1, len(got))], n, serial)
}

func (r *tester) meet() { r.ok(coll.Barrier(r.ctx, r.control)) }

// intact checks on all ranks that the communicator is not broken, and holds no stray message.
func (r *tester) intact() {
	const tag = 999
	r.meet()
	r.ok(coll.Barrier(r.ctx, r.c))
	var sent *coll.Request
	if r.sends {
		sent = r.planSend(tag, 2, tag).Start(r.ctx)
	}
	if r.receives {
		got := make([]uint64, 2)
		status, err := coll.Recv(r.ctx, r.c, got, r.from, coll.AnyTag)
		r.ok(err)
		r.status(status, r.from, tag, 2)
		r.holds(got, tag, 2)
	}
	r.ok(sent.Wait())
	r.meet()
}

func (r *tester) send(serial, n, tag int, opts ...coll.Option) {
	src := payload(r.from, serial, n)
	r.ok(coll.Send(r.ctx, r.c, src, r.to, tag, opts...))
	clear(src) // a buffered message must be a copy
}

func (r *tester) recv(serial, n, tag int) {
	dst := make([]uint64, n+1)
	status, err := coll.Recv(r.ctx, r.c, dst, r.from, tag)
	r.ok(err)
	r.status(status, r.from, tag, n)
	r.holds(dst[:n], serial, n)
	r.assert(dst[n] == 0, "Recv wrote beyond the message")
}

func (r *tester) planSend(serial, n, tag int, opts ...coll.Option) *coll.Plan {
	return coll.PlanSend(r.c, dtype.Slice(payload(r.from, serial, n)), r.to, tag, opts...)
}

func (r *tester) planRecv(dst []uint64, tag int) *coll.Plan {
	return coll.PlanRecv(r.c, dtype.Slice(dst), r.from, tag)
}

// settle gives what must not happen the time to.
func settle() { time.Sleep(15 * time.Millisecond) }

func (r *tester) pending(request *coll.Request) {
	settle()
	done, err := request.Test()
	r.assert(!done && err == nil, "Test gave %v, %v for a request that cannot have ended", done, err)
}

// eventually polls, with no call into the library of its own.
func (r *tester) eventually(what string, holds func() bool) {
	for !holds() {
		r.assert(r.ctx.Err() == nil, "waited in vain for %s", what)
		time.Sleep(50 * time.Microsecond)
	}
}

// background runs f on another goroutine, and returns the way to wait for it.
func background(f func() error) (wait func() error) {
	result := make(chan error, 1)
	go func() { result <- f() }()
	return sync.OnceValue(func() error { return <-result })
}

func errorOf[T any](_ T, err error) error { return err }

// badView reaches beyond its memory.
func badView() dtype.View[uint64] { return dtype.NewView(make([]uint64, 2), 0, 3, dtype.Elem()) }

package coll_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/dtype"
)

func TestOneEventForEachCall(t *testing.T) {
	var events [2][]coll.Event
	run(t, 2, func(ctx context.Context, c *coll.Comm) error {
		x, peer := make([]float64, 10), 1-c.Rank()
		dup, dupErr := c.Dup(ctx)
		_, sliceErr := coll.BcastSlice(ctx, c, x[:3], 0)
		_, sparseErr := coll.AlltoallSparse(ctx, c, map[int][]float64{peer: x[:4]})
		_, subsetErr := c.Subset(ctx, []int{0, 1})
		err := cmp.Or(dupErr, sliceErr, sparseErr, subsetErr, coll.Allreduce(ctx, c, x, x, sum, coll.Label("loss")), coll.Send(ctx, c, x[:2], peer, 0))
		_, recvErr := coll.Recv(ctx, c, x, peer, 0, coll.Label("reply"))
		group := coll.Group(coll.PlanBarrier(c), coll.PlanAllreduce(c, dtype.Slice(x), dtype.Slice(x), sum, coll.WithAlgorithm(coll.Ring)))
		err = cmp.Or(err, recvErr, group.Start(ctx).Wait())
		coll.Send(ctx, c, x, 5, 0)
		coll.PlanBcast(dup, dtype.Slice(x), 9).Start(ctx)
		coll.Barrier(ctx, dup)
		var got []string
		for _, e := range events[c.Rank()] {
			got = append(got, fmt.Sprint(e.Call, ",", e.Label, ",", e.Algorithm, ",", e.Bytes, ",", errors.Is(e.Err, coll.ErrArgument)))
			if e.Waited > e.Duration || time.Since(e.Start) < e.Duration {
				t.Errorf("the times do not fit: %+v", e)
			}
		}
		return cmp.Or(err, equal(got, []string{
			"Dup,,,0,false", "Bcast,,device,24,false", "AlltoallSparse,,auto,32,false", "Subset,,,0,false", "Allreduce,loss,device,80,false", "Send,,,16,false",
			"Recv,reply,,16,false", "Barrier,,device,0,false", "Allreduce,,ring,80,false", "Send,,,0,true", "Bcast,,,0,true", "Barrier,,device,0,true",
		}))
	}, coll.WithObserver(nil), coll.WithObserver(func(e coll.Event) { events[e.Rank] = append(events[e.Rank], e) }))
}

func TestOneEventForEachRepeatedReceive(t *testing.T) {
	const rounds = 20
	receives := 0
	run(t, 1, func(ctx context.Context, c *coll.Comm) (err error) {
		plan := coll.PlanRecv(c, dtype.Slice([]int{0}), 0, 0)
		for i := 0; i < rounds && err == nil; i++ {
			request := plan.Start(ctx)
			err = coll.Send(ctx, c, []int{i}, 0, 0)
			request.Test()
			err = cmp.Or(err, request.Wait())
		}
		return err
	}, coll.WithObserver(func(e coll.Event) {
		if e.Call == "Recv" {
			receives++
		}
	}))
	if receives != rounds {
		t.Errorf("%d receives made %d events", rounds, receives)
	}
}

func TestObserverThatPanics(t *testing.T) {
	run(t, 2, func(ctx context.Context, c *coll.Comm) error {
		return isFault(coll.Barrier(ctx, c), nil, "the observer of Barrier: panic: on purpose", []int{c.Rank()})
	}, coll.WithObserver(func(coll.Event) { panic("on purpose") }))
}

type lines chan string

func (l lines) Write(p []byte) (int, error) {
	select {
	case l <- string(p):
	default:
	}
	return len(p), nil
}

func TestStallIsLoggedAndBreaksNothing(t *testing.T) {
	t.Setenv("ALLFOLD_STALL", " 30 MS")
	logged := make(lines, 100)
	log.SetOutput(logged)
	defer log.SetOutput(os.Stderr)
	run(t, 4, func(ctx context.Context, c *coll.Comm) (err error) {
		switch c.Rank() {
		case 2:
			_, err = coll.Recv(ctx, c, []int{0}, 3, 7)
		case 3:
			const want = `rank=0 call="Barrier, labelled \"step\""`
			const doing = `for="[2 3]" doing="rank 2 is in Recv, tag 7, waiting for rank 3; rank 3 waits in no call, and has made no collective here"`
			for line := ""; !strings.Contains(line, want) || !strings.Contains(line, doing); {
				select {
				case line = <-logged:
					t.Log(line)
				case <-ctx.Done():
					return errors.New("the stall was not logged")
				}
			}
			err = coll.Send(ctx, c, []int{1}, 2, 7)
		}
		return cmp.Or(err, coll.Barrier(ctx, c, coll.Label("step")))
	})
}

func TestTraceShowsWhoIsLate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := filepath.Join(t.TempDir(), "New")
		t.Setenv("ALLFOLD_TRACE", dir)
		const calls, label = 1000, "a \"b\"\n\\\xff"
		waiting := make(chan struct{})
		run(t, 2, func(ctx context.Context, c *coll.Comm) (err error) {
			if c.Rank() == 1 {
				<-waiting
				time.Sleep(20 * time.Millisecond)
				err = cmp.Or(coll.Barrier(ctx, c, coll.Label(label)), coll.Send(ctx, c, []int{1}, 0, 0))
			} else {
				requests := []*coll.Request{coll.PlanBarrier(c, coll.Label(label)).Start(ctx), coll.PlanRecv(c, dtype.Slice([]int{0}), coll.AnySource, 0).Start(ctx)}
				requests[0].Test()
				close(waiting)
				err = coll.WaitAll(requests...)
			}
			for i := 0; i < calls && err == nil; i++ {
				err = coll.Barrier(ctx, c)
			}
			return err
		})
		type event struct {
			Ph, Name string
			Pid, Tid int
			Ts, Dur  float64
			Args     struct {
				Label  string
				Waited float64
				For    int
			}
		}
		var events []event
		files, _ := filepath.Glob(filepath.Join(dir, "*.json"))
		text, _ := os.ReadFile(files[0])
		if err := json.Unmarshal(text, &events); err != nil || len(files) != 1 || len(events) != 2*(3+calls) {
			t.Fatalf("%d events in %d files, error %v", len(events), len(files), err)
		}
		events = slices.DeleteFunc(events, func(e event) bool { return e.Ph != "X" || e.Pid != 0 })
		first := events[:2]
		slices.SortFunc(first, func(a, b event) int { return cmp.Compare(a.Name, b.Name) })
		for i, e := range first {
			if e.Args.For != 1 || e.Args.Waited != 20_000 || e.Tid == first[1-i].Tid || e.Args.Label != []string{strings.ToValidUTF8(label, "\ufffd"), ""}[i] {
				t.Errorf("got %+v; want a wait of 20 ms for rank 1, on a thread of its own", e)
			}
		}
	})
}

func TestBadObservingSettings(t *testing.T) {
	for name, value := range map[string]string{"ALLFOLD_STALL": "30", "ALLFOLD_TRACE": filepath.Join(os.DevNull, "dir")} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(name, value)
			_, joinErr := coll.Join(t.Context())
			for _, err := range []error{joinErr, coll.Run(t.Context(), 1, func(context.Context, *coll.Comm) error { return nil })} {
				if !errors.Is(err, coll.ErrArgument) || !strings.Contains(err.Error(), fmt.Sprintf("%s is %q", name, value)) {
					t.Errorf("got %v", err)
				}
			}
		})
	}
}

func ExampleWithObserver() {
	show := coll.WithObserver(func(e coll.Event) {
		if e.Rank == 0 {
			fmt.Println(e.Call, e.Label, e.Bytes, e.Err)
		}
	})
	err := coll.Run(context.Background(), 2, func(ctx context.Context, c *coll.Comm) error {
		return coll.Bcast(ctx, c, make([]float32, 100), 0, coll.Label("weights"))
	}, show)
	if err != nil {
		log.Fatal(err)
	}
	// Output: Bcast weights 400 <nil>
}

func TestStalledMessagesAreLogged(t *testing.T) {
	t.Setenv("ALLFOLD_STALL", "30ms")
	logged := make(lines, 100)
	log.SetOutput(logged)
	defer log.SetOutput(os.Stderr)
	run(t, 2, func(ctx context.Context, c *coll.Comm) error {
		dup, err := c.Dup(ctx)
		if err != nil {
			return err
		}
		if c.Rank() == 1 {
			_, err = coll.Recv(ctx, dup, []int{0}, coll.AnySource, coll.AnyTag)
			return cmp.Or(err, errorOf(coll.Sendrecv(ctx, c, []int{0}, 0, []int{1}, 0, 5)))
		}
		send := coll.PlanSend(c, dtype.Slice([]int{1}), 1, 5, coll.Synchronous()).Start(ctx)
		recv := coll.PlanRecv(c, dtype.Slice([]int{0}), 1, coll.AnyTag).Start(ctx)
		const doing = `for=[1] doing="rank 1 is in Recv from any source, any tag, on another communicator"`
		for missing := []string{`rank=0 call="Send, tag 5"`, `rank=0 call="Recv, any tag"`}; len(missing) > 0; {
			select {
			case line := <-logged:
				t.Log(line)
				missing = slices.DeleteFunc(missing, func(call string) bool { return strings.Contains(line, call) && strings.Contains(line, doing) })
			case <-ctx.Done():
				return fmt.Errorf("%q were not logged", missing)
			}
		}
		return cmp.Or(coll.Send(ctx, dup, []int{1}, 1, 0), coll.WaitAll(send, recv))
	})
}

package node

import (
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/cache"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/coll/internal/sched"
	"github.com/allfold/allfold/internal/threshold"
	"github.com/allfold/allfold/kernels"
)

const members, root = 3, 1

// asProcesses runs goroutines on a segment that is laid out for processes.
func asProcesses(work func(*Comm)) { withGrade(Kept, work) }

func withGrade(grade Grade, work func(*Comm)) { onSegment(members, grade, work) }

func onSegment(members int, grade Grade, work func(*Comm)) {
	withRings(members, cache.LeastRing, grade, work)
}

func withRings(members, ringBytes int, grade Grade, work func(*Comm)) {
	segment := NewSharedSegment(buffer.Allocate(SharedBytes(members, ringBytes)), members, ringBytes, grade, true)
	var running sync.WaitGroup
	for member := range members {
		running.Go(func() { work(segment.Attach(member, nil, new(progress.Context), new(Residency))) })
	}
	running.Wait()
}

// run advances a job with each effort in turn, so that it resumes at every kind of pause.
func run(b *Comm, job *call.Job, algorithm sched.NodeAlgorithm) error {
	var short ShortCall
	if algorithm == sched.Short {
		short = b.DescribeShort(job)
	}
	for turn := int(job.Seq); ; turn++ {
		var err error
		if effort := progress.Effort(turn % 3); algorithm != sched.Short {
			err = b.Advance(job, algorithm, effort)
		} else if err = b.PostShort(job, &short, effort); err == nil {
			err = b.CollectShort(job, &short)
		}
		if _, paused := err.(progress.Pause); !paused {
			return err
		}
		runtime.Gosched()
	}
}

func input(seq uint64, member, i int) int64 { return int64(seq)<<40 + int64(member)<<32 + int64(i) }

// exercise makes one call with blocks of n elements, and checks this member's result.
func exercise(t *testing.T, b *Comm, c call.Collective, n int) {
	e, seq, members := buffer.ElementOf[int64](), b.calls+1, len(b.flags)
	src, dst, from := make([]int64, n), make([]int64, n), 0
	if c.Scatters() {
		src, from = make([]int64, members*n), b.me*n
	}
	switch {
	case c.Gathers():
		dst = make([]int64, members*n)
	case c == call.Reduce && b.me != root, c == call.Bcast && b.me == root:
		dst = nil
	case (c == call.Bcast || c == call.Scatter) && b.me != root:
		src = nil
	}
	for i := range src {
		src[i] = input(seq, b.me, i)
	}
	job := call.Job{
		Signature: call.Signature{Collective: c, Len: n, Root: root}, Seq: seq, Element: e, Reducer: kernels.Sum[int64](),
		Dst: buffer.OfSlice(e, dst), Src: buffer.OfSlice(e, src), SrcBlock: n, DstBlock: n,
		Local: call.Range{Size: members}, Peers: call.Range{Size: members},
	}
	if c == call.ReduceScatter {
		job.Len, job.SrcBlock, job.Offsets = members*n, members*n, []int{0, n, 2 * n, 3 * n}
	}
	job.Digest = job.Checksum()
	facts := sched.Facts{Params: sched.Params{Size: members}, Sharing: b.Sharing()}
	facts.SetLength(c, job.Len, e.Size)
	choice, _ := sched.Select(c, sched.Device, &facts)
	if err := run(b, &job, choice.Node); err != nil {
		t.Errorf("%v of %d: %v", c, n, err)
	}
	for i, got := range dst {
		want := input(seq, root, from+i)
		if c.Gathers() {
			want = input(seq, i/n, from+i%n)
		} else if c.Reduces() {
			want = input(seq, 0, from+i) + input(seq, 1, from+i) + input(seq, 2, from+i)
		}
		if got != want {
			t.Errorf("%v of %d, call %d: member %d has %#x at %d, want %#x", c, n, seq, b.me, got, i, want)
			return
		}
	}
}

func TestStepsOfAnyLengthGoRoundTheRing(t *testing.T) {
	steps := func(b *Comm) {
		b.denied.Store(1) // nobody pulls
		for _, n := range slices.Repeat([]int{129, 4099, 70_001, 1021, 129, 150_001}, 2) {
			for _, c := range []call.Collective{call.Alltoall, call.Bcast, call.Reduce, call.Scatter, call.Allreduce, call.ReduceScatter, call.Allgather} {
				exercise(t, b, c, n)
			}
		}
	}
	withGrade(Basic, steps)
	withGrade(Kept, steps)
}

func TestRootRunsAheadWithoutOverwriting(t *testing.T) {
	// It gets as far as its cells or its slots let it.
	for _, test := range []struct {
		n, lead int
		grade   Grade
	}{{2, manyCells - 1, Kept}, {300, cache.MostRing / threshold.Slot, Kept}, {300, fewCells - 1, Basic}} {
		var ahead sync.WaitGroup
		ahead.Add(1)
		withRings(members, cache.MostRing, test.grade, func(b *Comm) {
			exercise(t, b, call.Scatter, test.n)
			if b.me != root {
				ahead.Wait()
			}
			for i := range 10 * manyCells {
				if i == test.lead-1 && b.me == root {
					ahead.Done()
				}
				exercise(t, b, call.Scatter, test.n)
			}
		})
	}
}

func TestOtherCallsFollowARootThatIsAhead(t *testing.T) {
	steps := func(b *Comm) {
		b.denied.Store(1) // nobody pulls
		for _, n := range []int{2, 300, 4099, 15_001} {
			for repeats := range 7 {
				for _, next := range []call.Collective{call.Alltoall, call.Allreduce, call.Scatter} {
					for range repeats {
						exercise(t, b, call.Bcast, n)
					}
					exercise(t, b, next, 1+2000*repeats)
				}
			}
		}
	}
	withGrade(Basic, steps)
	withGrade(Kept, steps)
}

// Each member finds another way the faster, and all must follow member 0.
func TestGoroutinesAgreeOnStaging(t *testing.T) {
	for _, stagingWins := range []bool{false, true} {
		segment := NewSegment(members, false)
		var running sync.WaitGroup
		for member := range members {
			running.Go(func() {
				b := segment.Attach(member, nil, new(progress.Context), nil)
				for range 2 * trialCalls {
					exercise(t, b, call.Allreduce, 70_001)
				}
				for _, r := range b.tuner.trials {
					if r.direct, r.staged = 1, 2; stagingWins == (member == 0) {
						r.direct = 3
					}
				}
				before := b.steps
				for _, c := range []call.Collective{call.Allreduce, call.Allreduce, call.Alltoall, call.Allreduce} {
					exercise(t, b, c, 70_001)
				}
				if staged := b.steps > before; before == 0 || staged != stagingWins || b.rings[member] != nil {
					t.Errorf("member %d: %d steps in the trial and %d after it, and a ring of %d bytes", member, before, b.steps-before, len(b.rings[member]))
				}
			})
		}
		running.Wait()
	}
}

func TestClaimAllowsForTheLapOfTheCallBefore(t *testing.T) {
	const members, ringBytes, last = 2, 8 * threshold.Slot, 20
	for _, test := range []struct{ before, now, awaited uint64 }{{8, 8, last - 7}, {4, 8, last - 3}, {8, 4, last - 3}, {4, 4, last - 3}} {
		s := NewSharedSegment(buffer.Allocate(SharedBytes(members, ringBytes)), members, ringBytes, Kept, false)
		c := s.Attach(0, nil, new(progress.Context), nil)
		c.useSlots(test.before)
		c.useSlots(test.now)
		c.setEffort(progress.Try)
		for step := test.awaited - 1; step <= test.awaited; step++ {
			s.flags[1][consumed].Store(step)
			if free := c.claim(&pipeline{first: last + 1}, 0) == nil; free != (step == test.awaited) {
				t.Errorf("%+v: once step %d is consumed, the slot is free: %v", test, step, free)
			}
		}
	}
}

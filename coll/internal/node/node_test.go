package node_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/allfold/allfold/coll/internal/cache"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/failure"
	"github.com/allfold/allfold/coll/internal/node"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/coll/internal/sched"
	"github.com/allfold/allfold/coll/internal/threshold"
)

// The last sizes fill a level of the tree, or start another with a group of one.
var sizes = []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 17, 64, 65, 73}

// lengths returns some for each algorithm, within a budget for the buffers of all members.
func lengths(kind call.Collective, members int) []int {
	budget := 1 << 18
	if testing.Short() {
		budget /= 4
	}
	most := budget / members
	if kind.Scatters() || kind.Gathers() {
		most /= members
	}
	if kind == call.Barrier {
		return []int{0}
	}
	const inline, packed, cell = threshold.Inline / elementBytes, threshold.PackedBlock / elementBytes, threshold.Cell / elementBytes
	all := []int{0, 1, 3, inline, inline + 1, packed, packed + 1, cell, cell + 1, 1031, most}
	return slices.DeleteFunc(all, func(n int) bool { return n > most })
}

// vary draws what a collective's kind and length leave open.
func (w *world) vary(kind call.Collective, n int) collective {
	c := collective{kind: kind, n: n, root: w.IntN(len(w.members)), inPlace: w.IntN(2) == 0, serial: w.IntN(4) == 0}
	c.mixed = w.IntN(3) == 0
	c.ragged = kind == call.ReduceScatter && w.IntN(2) == 0
	return c
}

func (w *world) runShuffled(calls []collective) {
	w.Shuffle(len(calls), func(i, j int) { calls[i], calls[j] = calls[j], calls[i] })
	w.add(calls...)
	w.run()
}

func TestEveryCollectiveInAnyOrder(t *testing.T) {
	taken := map[sched.NodeAlgorithm]bool{}
	eachWorld(t, kinds[:4], sizes, func(w *world) {
		var calls []collective
		for kind := range call.Collectives {
			for _, n := range lengths(kind, len(w.members)) {
				if !testing.Short() || w.IntN(3) == 0 {
					calls = append(calls, w.vary(kind, n))
				}
			}
		}
		w.runShuffled(calls)
		maps.Copy(taken, w.taken)
	})
	for algorithm := sched.Short; algorithm <= sched.Shares; algorithm++ {
		if !taken[algorithm] {
			t.Errorf("no call took %v", algorithm)
		}
	}
}

func TestTwoGroups(t *testing.T) {
	eachWorld(t, kinds[:4], []int{2, 3, 5, 8, 9, 17, 65}, func(w *world) {
		var calls []collective
		size := len(w.members)
		for _, kind := range []call.Collective{call.Barrier, call.Allreduce, call.Allgather, call.Alltoall, call.Allgatherv, call.Alltoallv} {
			for _, n := range lengths(kind, size) {
				calls = append(calls, collective{kind: kind, n: n, boundary: pick(w, 1, size/2, size-1)})
			}
		}
		w.runShuffled(calls)
	})
}

// These take several steps, and more work between two meetings than a member does without a pause.
func TestCallsLongerThanASlice(t *testing.T) {
	const slice = threshold.Slice / elementBytes
	eachWorld(t, kinds[:3], []int{2, 3}, func(w *world) {
		for kind := call.Allreduce; kind < call.Collectives; kind++ {
			if !testing.Short() || w.IntN(3) == 0 {
				w.add(w.vary(kind, 3*slice+77))
			}
		}
		w.run()
	})
	eachWorld(t, []kind{goroutines}, []int{2}, func(w *world) {
		w.add(collective{kind: call.ReduceScatter, n: 3*slice + 77, root: 1, inPlace: true})
		w.run()
	})
	eachWorld(t, []kind{goroutines}, []int{9, 65}, func(w *world) {
		w.add(collective{kind: call.Allreduce, n: slice + slice/8, inPlace: true})
		w.run()
	})
}

// Goroutines time some calls with a single copy, then some staged, and all follow the verdict of member 0.
func TestGoroutinesAgreeOnStaging(t *testing.T) {
	eachWorld(t, []kind{goroutines}, []int{2, 3, 8}, func(w *world) {
		for range 50 {
			w.add(w.vary(call.Allreduce, threshold.Tuned/elementBytes+w.IntN(9)), w.vary(call.Alltoall, pick(w, 1, 200)))
		}
		w.run()
	})
}

// Only the member that is not in place writes its results past the caches.
func TestGoroutinesAgreeOnStagingBeyondTheCaches(t *testing.T) {
	const mostBytes = 32 << 20
	bytes := threshold.Tuned
	for !cache.Outgrow(2*bytes, 2) {
		bytes += bytes / 8
		if bytes > mostBytes {
			t.Skip("no call of a modest length outgrows the caches")
		}
	}
	w := newWorld(t, goroutines, 2, nil)
	w.add(slices.Repeat([]collective{{kind: call.Allreduce, n: bytes/elementBytes + 1, inPlace: true, mixed: true}}, 6)...)
	w.run()
}

// A sender gets as far as its cells and slots let it. Whatever it does next must spare what the others have yet to read.
func TestOtherCallsFollowASenderThatIsAhead(t *testing.T) {
	senders := []call.Collective{call.Bcast, call.Scatter, call.Scatterv, call.Gather, call.Gatherv, call.Reduce}
	eachWorld(t, []kind{processes, shortRings, fewCells}, []int{2, 3, 8}, func(w *world) {
		rounds := 600 / len(w.members)
		if testing.Short() {
			rounds /= 4
		}
		for range rounds {
			repeated, sender := collective{kind: pick(w, senders...), n: pick(w, 2, 300, 4000, 4099)}, w.members[0]
			if repeated.kind.ToRoot() {
				sender = w.members[1]
			}
			w.add(repeated)
			w.run()
			w.add(slices.Repeat([]collective{repeated}, pick(w, 1, 2, 3, 7, 13, 14, 15, 33))...)
			w.add(w.vary(pick(w, call.Allreduce, call.Allreduce, call.Scan, call.Alltoall, call.Bcast), pick(w, 1, 5000, 9001)))
			sender.runAlone()
			w.run()
		}
	})
}

func TestARootRunsAheadUntilItsCellsOrSlotsAreFull(t *testing.T) {
	for _, test := range []struct {
		kind    kind
		n, lead int
	}{{processes, 2, 31}, {fewCells, 2, 3}, {processes, 300, 14}, {shortRings, 300, 2}, {goroutines, 2, 0}} {
		w, bcast := newWorld(t, test.kind, 3, nil), collective{kind: call.Bcast, n: test.n}
		w.add(bcast)
		w.run()
		w.add(slices.Repeat([]collective{bcast}, 100)...)
		root := w.members[0]
		root.runAlone()
		if lead := root.ended - 1; lead != test.lead {
			t.Errorf("%s, %d elements: the root is %d calls ahead, want %d", test.kind.name, test.n, lead, test.lead)
		}
		if lagging := root.comm.Unconfirmed(); lagging != nil {
			if member, err := lagging(); member != 1 || err != nil {
				t.Errorf("%s: member %d lags, with %v; want member 1", test.kind.name, member, err)
			}
		}
		w.run()
	}
}

// Members that have only posted their data take no further part in a short call, nor in claimed shares.
func TestNobodyWaitsForAMemberThatHasPosted(t *testing.T) {
	try := func(n int) func(*world) {
		return func(w *world) {
			w.add(collective{kind: call.Allreduce, n: n, inPlace: true})
			for _, number := range w.Perm(len(w.members)) {
				w.members[number].step(progress.Post)
			}
			m := pick(w, w.members...)
			m.runAlone()
			if !m.done() {
				w.Errorf("member %d waits for member %d", m.number, m.context.Flag.Member())
			}
			w.run()
		}
	}
	eachWorld(t, kinds[:3], []int{3, 9, 73}, try(5))
	eachWorld(t, []kind{oversubscribed}, []int{3, 9, 73}, try(3000))
}

// A share that is folded twice, or not at all, shows in a result in place. These are so long that their claimants pause.
func TestEachShareIsClaimedOnce(t *testing.T) {
	eachWorld(t, []kind{oversubscribed}, []int{3, 9}, func(w *world) {
		w.add(slices.Repeat([]collective{{kind: call.Allreduce, n: 2*threshold.Slice/elementBytes + 999, inPlace: true}}, 3)...)
		w.run()
	})
}

func TestWakingIsShared(t *testing.T) {
	eachWorld(t, kinds[:3], []int{8, 9, 73, 600}, func(w *world) {
		for range 3 {
			w.add(collective{kind: call.Barrier})
			last := pick(w, w.members...)
			for _, m := range w.members {
				m.wakes = 0
				if m != last {
					m.runAlone()
					m.park()
				}
			}
			w.run()
			for _, m := range w.members {
				if m.wakes > 2*sched.Radix {
					w.Errorf("member %d woke %d others", m.number, m.wakes)
				}
			}
		}
	})
}

func TestAllWaitForTheMemberThatIsLate(t *testing.T) {
	eachWorld(t, kinds[:3], []int{3, 9, 20, 73}, func(w *world) {
		for _, late := range w.Perm(len(w.members)) {
			w.add(collective{kind: call.Allreduce, n: pick(w, 1, 200)})
			for _, number := range w.Perm(len(w.members)) {
				if number != late {
					w.members[number].runAlone()
				}
			}
			for _, m := range w.members {
				if m.number == late {
					continue
				}
				m.runAlone()
				if awaited := m.context.Flag.Member(); awaited != late {
					w.Fatalf("member %d waits for %d, but %d is late", m.number, awaited, late)
				}
			}
			w.members[late].step(progress.Post)
			if flag := w.members[(late+1)%len(w.members)].context.Flag; !flag.Ready() || len(w.members) > sched.Radix && flag.Member() != -1 {
				w.Fatalf("all have arrived, yet a member waits for %d", flag.Member())
			}
			w.run()
		}
	})
}

// A goroutine gives up between any two meetings. Its buffers are then the user's again, and the others wait for its fault.
func TestNobodyTouchesTheBuffersOfAnAbortedCall(t *testing.T) {
	for _, c := range []collective{{kind: call.Allreduce, n: 5000}, {kind: call.Scan, n: 5000}, {kind: call.Alltoall, n: 500, inPlace: true}} {
		for _, k := range kinds[:2] {
			for rounds := 1; rounds <= 3; rounds++ {
				w := newWorld(t, k, 9, nil)
				w.add(c)
				for _, m := range slices.Repeat(w.members, rounds) {
					if !m.done() {
						m.step(progress.Post)
					}
				}
				quitter := w.members[4]
				if quitter.done() {
					continue
				}
				quitter.comm.Abort()
				memory := append(quitter.part.dsts, quitter.part.src)
				for _, block := range memory {
					clear(block)
				}
				for _, m := range slices.Repeat(w.members, 3) {
					if m != quitter {
						m.runAlone() // which checks the result of one that ends
					}
				}
				if slices.Max(slices.Concat(memory...)) != 0 {
					t.Errorf("%s, %v: the buffers were written after an abort in round %d", k.name, c.kind, rounds)
				}
			}
		}
	}
}

// The members from first up to end agree among themselves, so only the level above them can tell.
func TestMismatchesAreCaughtAtEachLevel(t *testing.T) {
	for _, odd := range []struct{ size, first, end int }{{3, 1, 2}, {9, 8, 9}, {73, 13, 14}, {73, 16, 24}, {73, 72, 73}, {73, 64, 73}, {73, 0, 64}} {
		isOdd := func(member int) bool { return odd.first <= member && member < odd.end }
		t.Run(fmt.Sprint(odd), func(t *testing.T) {
			eachWorld(t, kinds[:3], []int{odd.size}, func(w *world) {
				w.add(collective{kind: call.Allreduce, n: pick(w, 1, 200)})
				caught := false
				for _, number := range slices.Repeat(w.Perm(odd.size), 2) {
					m := w.members[number]
					if m.part == nil && isOdd(number) {
						m.begin(&collective{kind: call.Allreduce, n: 2, size: odd.size, seq: 1})
					}
					err := m.advance(progress.Try)
					if mismatch, ok := errors.AsType[*failure.Mismatch](err); ok {
						caught = true
						if isOdd(mismatch.Member) == isOdd(number) {
							w.Errorf("member %d names %d, which made the same call", number, mismatch.Member)
						}
						break
					}
					if err == nil {
						w.Fatalf("member %d ended its call", number)
					}
				}
				if !caught {
					w.Error("nobody found the mismatch")
				}
			})
		})
	}
}

func TestSegmentOf128ProcessesHasAtMost32MiB(t *testing.T) {
	for members := 2; members <= 128; members++ {
		if bytes := node.ProcessShape(members, cache.MostRing, true, false).Bytes(); bytes > 32<<20 {
			t.Errorf("%d processes have %d bytes", members, bytes)
		}
	}
}

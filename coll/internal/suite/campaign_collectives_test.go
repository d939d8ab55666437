//go:build unix

package suite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/internal/testkit"
	"github.com/allfold/allfold/kernels"
)

func init() {
	programs["campaign"] = func(ctx context.Context) error {
		seed, _ := strconv.Atoi(os.Getenv("TEST_SEED"))
		s := newScenario(seed, os.Getenv("TEST_TREE") == "true")
		return joined(func(ctx context.Context, c *coll.Comm) error {
			var report string
			onOwnGoroutine(func() { report = s.runRank(ctx, c) })
			_, err := fmt.Println(report)
			return err
		}, s.options()...)(ctx)
	}
}

var faults = []string{"kill", "cancel", "mismatch", "argument", "drop",
	"op panic", "op exit", "observer panic", "observer exit", "merge panic", "merge exit", "rank panic", "rank exit"}

// A scenario is a random program on four communicators, with one fault at one rank.
type scenario struct {
	transport, fault string
	size, victim, at int
	inTree           bool          // all ranks are on one host, and more than eight
	delay            time.Duration // after call "at" begins
	variation        int
	nodes            []int
	calls            []scheduled
	saboteur         *saboteur
}

type scheduled struct {
	operation
	comm     int // the world, a Dup, the odd or even ranks, or an intercommunicator
	waitsAll bool
}

func newScenario(seed int, inTree bool) scenario {
	t := testkit.Seeded(nil, uint64(seed))
	s := scenario{transport: transports[seed%3], fault: faults[seed/3%len(faults)], size: t.Between(2, 5), delay: time.Duration(t.Between(0, 1<<t.Between(0, 11))) * time.Microsecond}
	if t.Chance(8) { // beyond five, a revocation has to be passed on
		s.size = t.Between(6, 9)
	}
	lens := []int{0, 2, 50, 3000, 40_000}
	if inTree {
		s.inTree, s.transport, s.size, s.fault = true, transports[seed%2], treeSizes[seed/2%3], faults[seed%len(faults)]
		lens = []int{0, 2, 50, 150, 40_000 / s.size}
	}
	if s.fault == "drop" && s.transport != "tcp" {
		s.fault = "kill"
	}
	s.calls = testkit.Several(t.Between(2, 10), func() scheduled {
		comm := t.Between(0, 3)
		o := testkit.Pick(t, allOperations(comm == 3)...).vary(t, []int{s.size, s.size, s.size / 2, s.size / 2}[comm], lens...)
		if t.Chance(2) || inTree || o.Algorithm == coll.Noncommutative {
			o.Algorithm = coll.Auto
		}
		return scheduled{o, comm, t.Chance(3)}
	})
	s.victim, s.at, s.variation = t.Between(0, s.size-1), t.Between(0, len(s.calls)-1), t.Between(0, 3)
	s.nodes = make([]int, s.size)
	if !inTree && t.Chance(2) { // consecutive, as node_aware needs for a noncommutative op
		s.nodes = slices.Sorted(slices.Values(testkit.Several(s.size, func() int { return t.Between(0, 2) })))
	}
	s.saboteur = newSaboteur(s.fault, s.victim)
	return s
}

func (s scenario) options() []coll.WorldOption {
	opts := []coll.WorldOption{coll.WithNodes(s.nodes)}
	if s.saboteur.place == "observer" {
		opts = append(opts, coll.WithObserver(s.saboteur.observe))
	}
	return opts
}

// losesVictim reports whether the fault is the victim's end.
func (s scenario) losesVictim() bool { return s.fault == "kill" || s.saboteur.place == "rank" }

// sabotage makes the victim's call go wrong, or arranges for something to.
func (s scenario) sabotage(o operation, c *coll.Comm, side int, cancel func()) *part {
	switch s.fault {
	case "cancel":
		time.AfterFunc(s.delay, cancel)
	case "kill":
		time.AfterFunc(s.delay, func() { syscall.Kill(os.Getpid(), syscall.SIGKILL) })
	case "drop":
		time.AfterFunc(s.delay, func() { dropConnection(s.variation) })
	case "argument":
		o.Algorithm = "none"
	case "mismatch":
		switch s.variation {
		case 0:
			o.Len += 2
		case 1:
			o.Ordered, o.Algorithm = !o.Ordered, coll.Auto
		case 2:
			o.Root = (o.Root + 1) % max(1, s.size/2)
		default:
			o.Name, o.Algorithm = map[bool]string{false: "Bcast", true: "Allgather"}[o.Name == "Bcast"], coll.Auto
		}
	}
	p := o.on(c, side)
	switch s.saboteur.place {
	case "op":
		p.op = kernels.NewOp(p.op.Order(), s.saboteur.combine).Named(p.op.Name())
	case "observer":
		s.saboteur.eventsLeft.Store(int32(1 + s.variation))
	case "rank":
		s.saboteur.happen()
	}
	return p
}

// half returns the odd or the even ranks.
func (s scenario) half(ctx context.Context, world *coll.Comm) (*coll.Comm, error) {
	odd := world.Rank() % 2
	if len(s.calls)%2 == 0 {
		return world.Split(ctx, odd, 0)
	}
	return world.Subset(ctx, testkit.Numbered((s.size+1-odd)/2, func(i int) int { return 2*i + odd }))
}

// runRank runs the program, going on after errors, and then shrinks the world. Its
// report has a word for each outcome, in capitals if that must never happen.
func (s scenario) runRank(outer context.Context, world *coll.Comm) (report string) {
	note := func(err error) {
		kind := map[error]string{coll.ErrMismatch: "mismatch", coll.ErrArgument: "argument", coll.ErrPeerLost: "lost", context.Canceled: "cancel"}
		for sentinel, word := range kind {
			if errors.Is(err, sentinel) {
				report += word + " "
				return
			}
		}
		switch {
		case err == nil:
			report += "ok "
		case s.saboteur.explains(err), strings.Contains(err.Error(), "has called Shrink"):
			report += "other "
		default:
			report += fmt.Sprintf("UNEXPECTED(%v) ", err)
		}
	}
	outer, stop := context.WithTimeout(outer, time.Minute)
	defer stop()
	ctx, cancel := context.WithCancel(outer)
	defer cancel()

	dup, dupErr := world.Dup(ctx)
	half, halfErr := s.half(ctx, world)
	host, hostErr := world.SplitHost(ctx)
	inter, side, interErr := twoGroups(ctx, world, s.size/2)
	comms := []*coll.Comm{world, dup, half, inter}
	var pending []func()
	finish := func() {
		for _, wait := range pending {
			wait()
		}
		pending = nil
	}
	closeDerived := func() { errors.Join(dup.Close(), half.Close(), host.Close(), inter.Close()) }
	for i, call := range s.calls {
		if err := errors.Join(dupErr, halfErr, hostErr, interErr); err != nil {
			note(err)
			break
		}
		c, side := comms[call.comm], side*(call.comm/3)
		p := call.on(c, side)
		if s.saboteur.place == "merge" && i == s.at {
			note(s.saboteur.merge(ctx, world))
		}
		if world.Rank() == s.victim && i == s.at {
			if s.fault == "kill" && s.transport == "goroutines" { // it ends with its requests open
				closeDerived()
				world.Close()
				finish()
				return report
			}
			p = s.sabotage(call.operation, c, side, cancel)
		}
		wait := s.saboteur.begin(ctx, p)
		pending = append(pending, func() {
			err := wait()
			if err == errRequestLost { // it may still have its buffers
				return
			}
			if wrong := p.verify(err != nil); wrong != nil {
				report += fmt.Sprintf("WRONG(%v) ", wrong)
			}
			clear(p.src.memory) // a late reader gets a wrong result, and upsets the race detector
			note(err)
		})
		if call.waitsAll {
			finish()
		}
	}
	finish()
	closeDerived()
	if world.Rank() == s.victim {
		s.saboteur.eventsLeft.Store(0)
	}
	if !s.losesVictim() && s.fault != "drop" {
		note(coll.Barrier(ctx, world))
	}

	for c := world; ; {
		shrunk, err := c.Shrink(outer)
		if err != nil {
			note(err)
			return report
		}
		defer shrunk.Close()
		members := make([]int, shrunk.Size())
		report += fmt.Sprint("shrunk=", shrunk.Size(), " ")
		c, err = shrunk, coll.Allgather(outer, shrunk, members, []int{world.Rank()})
		if !errors.Is(err, coll.ErrPeerLost) {
			note(err)
			return report + fmt.Sprint("members=", members)
		}
	}
}

// run returns the report of each rank, or nothing for one that was killed.
func (s scenario) run(t testkit.Failer, seed int) []string {
	reports := make([]string, s.size)
	if s.transport == "goroutines" {
		err := coll.Run(context.Background(), s.size, func(ctx context.Context, c *coll.Comm) error {
			reports[c.Rank()] = s.runRank(ctx, c)
			return nil
		}, s.options()...)
		if ends := s.saboteur.place == "rank"; ends && !s.saboteur.explains(err) || !ends && err != nil {
			reports[s.victim] += fmt.Sprintf("UNEXPECTED(Run returned %v)", err)
		}
		return reports
	}
	for rank, p := range newJob(t, "campaign", s.size, fmt.Sprint("TEST_SEED=", seed), fmt.Sprint("TEST_TREE=", s.inTree), "ALLFOLD_TRANSPORT="+s.transport).startAll(s.size) {
		err := p.Wait()
		switch isVictim := rank == s.victim; {
		case err == nil:
			reports[rank] = p.output.String()
		case isVictim && s.fault == "kill" && !p.ProcessState.Exited():
		case isVictim && s.fault == "rank panic" && strings.HasPrefix(p.output.String(), s.saboteur.text):
		default:
			reports[rank] = fmt.Sprintf("CRASHED(%v: %s)", err, &p.output)
		}
	}
	return reports
}

var (
	forbidden   = regexp.MustCompile(`UNEXPECTED|WRONG|CRASHED`)
	firstShrink = regexp.MustCompile(`shrunk=\d+`)
)

func (s scenario) judge(reports []string) (problem string) {
	all := strings.Join(reports, " ")
	if s.losesVictim() {
		reports = slices.Delete(slices.Clone(reports), s.victim, s.victim+1)
	}
	switch {
	case forbidden.MatchString(all):
		return "a hang, a crash or a wrong result"
	case s.fault == "argument" && !strings.Contains(all, "argument"):
		return "the bad argument went unnoticed"
	case s.fault == "mismatch" && s.variation == 3 && s.calls[s.at].comm < 2 && !strings.Contains(all, "mismatch"):
		return "the different collective went unnoticed"
	case s.fault != "drop" && slices.ContainsFunc(reports, func(r string) bool {
		return !strings.Contains(r, "ok members=") || firstShrink.FindString(r) != firstShrink.FindString(reports[0])
	}):
		return "the survivors did not shrink alike"
	}
	return ""
}

func collectiveTrial(t testkit.Failer, seed int) verdict {
	return newScenario(seed, false).try(t, seed)
}
func treeTrial(t testkit.Failer, seed int) verdict { return newScenario(seed, true).try(t, seed) }

func (s scenario) try(t testkit.Failer, seed int) verdict {
	reports := s.run(t, seed)
	v := verdict{transport: s.transport, fault: s.fault, victim: s.victim, problem: s.judge(reports), reports: reports, outcomes: map[string]int{}}
	for word := range strings.FieldsSeq(strings.Join(reports, " ")) {
		if !strings.ContainsAny(word, "=0123456789") {
			v.outcomes[word]++
		}
	}
	return v
}

package coll

import (
	"cmp"
	"log/slog"
	"strings"

	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/executor"
	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/coll/internal/sched"
	"github.com/allfold/allfold/kernels"
)

// prepare checks a task's arguments and, if its signature is new, chooses its algorithm.
func (c *Comm) prepare(t *task) error {
	length, counts := t.Len, t.Counts
	if err := c.check(t); err != nil {
		return err
	}
	if t.Digest == 0 || t.Len != length || t.Counts != counts {
		if err := c.describe(t); err != nil {
			return err
		}
		if err := c.choose(t); err != nil {
			return err
		}
		t.Digest = t.Checksum()
	}
	t.route.InPlace = t.InPlace
	return nil
}

// between reports whether t runs between the two groups of an intercommunicator.
func (c *Comm) between(t *task) bool { return c.remoteSize > 0 && !t.spanning }

// describe completes the signature, whose Len and Counts are set.
func (c *Comm) describe(t *task) error {
	s := call.Signature{Collective: t.Collective, Len: t.Len, Counts: t.Counts, Purpose: t.option.purpose}
	switch {
	case !t.Collective.Rooted():
	case t.root < 0:
		s.Root, s.Bystander = c.member(), t.root == ProcNull
	default:
		s.Root = c.firstPeer() + t.root
	}
	if c.between(t) {
		s.Side = c.firstLocal
	}
	if !s.Bystander {
		if t.Element.Err != nil {
			return t.Element.Err
		}
		s.Shape, s.Type, s.Reproducible = t.Element.Shape, t.Element.Name, t.option.reproducible
	}
	if !s.Bystander && t.Collective.Reduces() {
		if err := t.Reducer.Err(); err != nil {
			return err
		}
		s.Op, s.Commutative = t.Reducer.Name(), t.Reducer.Order() == kernels.Commutative
	}
	if name := cmp.Or(t.option.algorithm, *c.world.forcedFor(t.Collective, c.between(t))); name != Auto {
		s.Algorithm = string(name)
	}
	t.Signature = s
	return nil
}

func (c *Comm) choose(t *task) (err error) {
	forced := Algorithm(t.Signature.Algorithm)
	free := forced == "" || forced == Nonblocking
	onNode := c.node != nil && c.node.Runs(&t.Job)
	switch t.route.Algorithm, t.algorithm = nil, forced; {
	case forced == Device && !onNode:
		return fault.BadArgument("algorithm device needs one group of ranks that share memory, and is not available for this call")
	case forced == Device:
	case free && onNode && !c.world.noDevice[t.Collective]:
		t.algorithm = cmp.Or(forced, Device)
	case free:
		err = c.route(t, "")
		t.algorithm = cmp.Or(forced, Algorithm(t.route.Algorithm.Name))
	default:
		err = c.route(t, string(forced))
	}
	if c.world.debug && err == nil {
		slog.Info("allfold: chose an algorithm", "rank", c.WorldRank(), "ranks", len(c.members), "call", t.Signature.String(), "algorithm", t.algorithm)
	}
	return err
}

// route finds the named schedule, or the selection table's.
func (c *Comm) route(t *task, name string) error {
	r := executor.Route{Params: sched.Params{Rank: c.member(), Size: len(c.members), Nodes: c.nodes}}
	if c.between(t) {
		r.Rank, r.Size, r.Remote, r.FirstLocal, r.FirstRemote = c.rank, c.size, c.remoteSize, c.firstLocal, c.firstPeer()
	}
	blocks := max(r.Size, r.Remote)
	switch {
	case !t.Collective.Rooted():
	case t.root == Root:
		r.Root, blocks = sched.IsRoot, r.Remote
	case t.root == ProcNull:
		r.Root = sched.Bystander
	default:
		r.Root, blocks = t.root, r.Size
	}
	bytes := max(0, t.Len) * t.Element.Size
	if !t.Collective.Reduces() && !t.Collective.Irregular() && t.Collective != call.Bcast {
		bytes *= blocks
	}
	r.Serial, r.Long = t.Reproducible, bytes >= sched.LongVector
	facts := sched.Facts{Params: r.Params, Bytes: bytes, Commutative: t.Commutative, EqualCounts: t.Counts == 0, LongReduceScatter: c.world.longReduceScatter}

	var err error
	switch r.Algorithm, err = sched.Select(t.Collective, name, facts); {
	case err != nil:
		return fault.BadArgument("%w", err)
	case r.Algorithm == nil:
		kind := map[bool]string{false: "an intracommunicator", true: "an intercommunicator"}[r.Remote > 0]
		return fault.BadArgument("algorithm %q is not one of %v's on %s: %s", name, t.Collective, kind, strings.Join(algorithmNames(t.Collective, r.Remote > 0), ", "))
	}
	t.route = r
	return nil
}

package coll

import (
	"cmp"
	"log/slog"
	"slices"

	"github.com/allfold/allfold/coll/internal/buffer"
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
	if t.onNode != sched.NotOnNode {
		t.nodePlan = c.node.Plan(&t.Job, t.onNode)
	}
	return nil
}

// between reports whether t runs between the two groups of an intercommunicator.
func (c *Comm) between(t *task) bool { return c.remoteSize > 0 && !t.spanning }

// describe completes the signature, whose Len and Counts are set.
func (c *Comm) describe(t *task) error {
	s := call.Signature{Collective: t.Collective, Len: t.Len, Counts: t.Counts, Purpose: t.option.purpose, Label: t.option.label}
	if err := t.option.check(t.Collective.Reduces()); err != nil {
		return err
	}
	switch {
	case !t.Collective.Rooted():
	case t.root < 0:
		s.Root, s.Bystander = c.member(), t.root == ProcNull
	default:
		s.Root = c.firstPeer() + t.root
	}
	if c.between(t) {
		if s.Side = c.firstLocal; t.Len == call.Varies && !t.Collective.Irregular() {
			s.Blocks = [2]int{t.SrcBlock, t.DstBlock}
		}
	}
	if !s.Bystander {
		if t.Element.Err != nil {
			return t.Element.Err
		}
		s.Shape, s.Type, s.Reproducible = t.Element.Shape, t.Element.Name, t.option.reproducible
	}
	name := cmp.Or(t.option.algorithm, Auto)
	if t.Collective < call.Collectives {
		name = cmp.Or(t.option.algorithm, *c.world.forcedFor(t.Collective, c.between(t)))
	}
	if name != Auto {
		s.Algorithm = string(name)
	}
	if t.Float = buffer.NotFloat; !s.Bystander && t.Collective.Reduces() {
		if err := t.Reducer.Err(); err != nil {
			return err
		}
		s.Op, s.Commutative, s.Average, t.Float = t.Reducer.Name(), t.Reducer.Order() == kernels.Commutative, t.option.average, buffer.FloatOf(t.Reducer)
		roundsEachStep := s.Reproducible || s.Algorithm != "" && name != Nonblocking
		s.Wide = t.Float.IsHalf() && (s.Average || !roundsEachStep)
		if s.Average {
			t.Float = t.Float.ForAverage(len(c.members))
		}
		if s.Average && t.Float == buffer.NotFloat {
			return fault.BadArgument("Average needs kernels.Sum of a floating-point type, but the op is %s of %s", cmp.Or(s.Op, "an unnamed one"), s.Type)
		}
	}
	t.Signature = s
	return nil
}

// choose gives package sched the facts of a task, and keeps its choice.
func (c *Comm) choose(t *task) error {
	f := &t.facts
	c.place(t)
	switch {
	case !t.Collective.Rooted():
	case t.root == Root:
		f.Root = sched.IsRoot
	case t.root == ProcNull:
		f.Root = sched.Bystander
	default:
		f.Root = t.root
	}
	f.Serial, f.Commutative, f.Average, f.Wide = t.Reproducible, t.Commutative || t.Bystander, t.Average, t.Wide
	f.EqualCounts, f.LongReduceScatter = t.Counts == 0, c.world.longReduceScatter
	f.Sharing, f.NoDevice = c.node.Sharing(), c.world.noDevice[t.Collective]
	f.Shared = !f.NoDevice && !t.spanning && c.executor.Node.Sharing().Holds(len(f.Nodes.Ranks[f.Nodes.Of[f.Rank]]), max(t.Element.Size, buffer.Single.Size))
	f.SetLength(t.Collective, t.Len, t.Element.Size)

	choice, err := sched.Select(t.Collective, cmp.Or(t.Signature.Algorithm, sched.Auto), f)
	if err != nil {
		return fault.BadArgument("%w", err)
	}
	t.route, t.onNode = executor.Route{Algorithm: choice.Algorithm, Params: choice.Params, Members: t.within}, choice.Node
	if t.Divisor = 0; t.Average {
		t.Divisor = float32(t.Collective.Operands(f.Rank, t.Peers.Size))
	}
	t.algorithm = Algorithm(cmp.Or(t.Signature.Algorithm, choice.Name()))
	if c.world.debug {
		slog.Info("allfold: chose an algorithm", "rank", c.WorldRank(), "ranks", len(c.members), "call", t.Signature.String(), "algorithm", t.algorithm, "path", t.onNode)
	}
	return nil
}

// place starts a task's facts afresh, with who takes part in it.
func (c *Comm) place(t *task) {
	f := &t.facts
	*f = sched.Facts{Params: sched.Params{Rank: c.member(), Size: len(c.members), Nodes: c.nodes}}
	t.Local, t.Peers = call.Range{Size: f.Size}, call.Range{Size: f.Size}
	switch {
	case t.within != nil:
		if f.Rank, f.Size = slices.Index(t.within, c.member()), len(t.within); f.Size < len(c.members) {
			f.Nodes = sched.NewNodes(make([]int, f.Size))
		}
	case c.between(t):
		f.Rank, f.Size, f.Remote, f.Nodes = c.rank, c.size, c.remoteSize, c.sides[c.side()]
		t.Local, t.Peers = call.Range{First: c.firstLocal, Size: c.size}, call.Range{First: c.firstPeer(), Size: c.remoteSize}
		f.SharedNodes, f.Consecutive = c.hasSharedNodes(), c.sides[0].Consecutive && c.sides[1].Consecutive
	default:
		f.SharedNodes, f.Consecutive = c.nodes.Most > 1 && !c.onOneNode(), c.nodes.Consecutive
	}
}

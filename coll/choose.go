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

// isInter reports whether t runs between the two groups of an intercommunicator.
func (c *Comm) isInter(t *task) bool { return c.remoteSize > 0 && !t.spanning }

// describe fills in t's signature. check has set its Len and Counts.
func (c *Comm) describe(t *task) error {
	s := call.Signature{Collective: t.Collective, Len: t.Len, Counts: t.Counts, Purpose: t.option.purpose, Label: t.option.label}
	if err := t.option.check(t.Collective.Reduces()); err != nil {
		return err
	}
	switch {
	case !t.Collective.Rooted():
	case t.root < 0: // Root or ProcNull
		s.Root = c.member()
		s.Bystander = t.root == ProcNull
	default:
		s.Root = c.firstPeer() + t.root
	}
	if c.isInter(t) {
		s.Side = c.firstLocal
		blocksDiffer := t.Len == call.Varies && !t.Collective.Irregular()
		if blocksDiffer {
			s.Blocks = [2]int{t.SrcBlock, t.DstBlock}
		}
	}
	if !s.Bystander {
		if t.Element.Err != nil {
			return t.Element.Err
		}
		s.Shape, s.Type = t.Element.Shape, t.Element.Name
		s.Reproducible = t.option.reproducible
	}
	name := cmp.Or(t.option.algorithm, Auto)
	if t.Collective < call.Collectives {
		name = cmp.Or(t.option.algorithm, *c.world.forcedFor(t.Collective, c.isInter(t)))
	}
	if name != Auto {
		s.Algorithm = string(name)
	}
	t.Float = buffer.NotFloat
	if !s.Bystander && t.Collective.Reduces() {
		if err := c.describeReduction(t, &s); err != nil {
			return err
		}
	}
	t.Signature = s
	return nil
}

// describeReduction adds t's op to s, whose other fields are set, and sets t.Float.
func (c *Comm) describeReduction(t *task, s *call.Signature) error {
	if err := t.Reducer.Err(); err != nil {
		return err
	}
	s.Op = t.Reducer.Name()
	s.Commutative = t.Reducer.Order() == kernels.Commutative
	s.Average = t.option.average
	t.Float = buffer.FloatOf(t.Reducer)

	forcesAlgorithm := s.Algorithm != "" && s.Algorithm != string(Nonblocking)
	roundsEachStep := s.Reproducible || forcesAlgorithm
	s.Wide = t.Float.IsHalf() && (s.Average || !roundsEachStep)
	if !s.Average {
		return nil
	}
	t.Float = t.Float.ForAverage(len(c.members))
	if t.Float == buffer.NotFloat {
		return fault.BadArgument("Average needs kernels.Sum of a floating-point type, but the op is %s of %s", cmp.Or(s.Op, "an unnamed one"), s.Type)
	}
	return nil
}

// choose has package sched select t's algorithm.
func (c *Comm) choose(t *task) error {
	f := &t.facts
	c.setParticipants(t)
	switch {
	case !t.Collective.Rooted():
	case t.root == Root:
		f.Root = sched.IsRoot
	case t.root == ProcNull:
		f.Root = sched.Bystander
	default:
		f.Root = t.root
	}
	f.Serial = t.Reproducible
	f.Commutative = t.Commutative || t.Bystander
	f.Average = t.Average
	f.Wide = t.Wide
	f.EqualCounts = t.Counts == 0
	f.LongReduceScatter = c.world.longReduceScatter
	f.Sharing = c.node.Sharing()
	f.NoDevice = c.world.noDevice[t.Collective]
	if !f.NoDevice && !t.spanning {
		ranksOnNode := len(f.Nodes.Ranks[f.Nodes.Of[f.Rank]])
		widestElement := max(t.Element.Size, buffer.Single.Size)
		f.Shared = c.executor.Node.Sharing().Holds(ranksOnNode, widestElement)
	}
	f.SetLength(t.Collective, t.Len, t.Element.Size)

	choice, err := sched.Select(t.Collective, cmp.Or(t.Signature.Algorithm, sched.Auto), f)
	if err != nil {
		return fault.BadArgument("%w", err)
	}
	t.route = executor.Route{Algorithm: choice.Algorithm, Params: choice.Params, Members: t.within}
	t.onNode = choice.Node
	t.Divisor = 0
	if t.Average {
		t.Divisor = float32(t.Collective.Operands(f.Rank, t.Peers.Size))
	}
	t.algorithm = Algorithm(cmp.Or(t.Signature.Algorithm, choice.Name()))
	if c.world.debug {
		slog.Info("allfold: chose an algorithm", "rank", c.WorldRank(), "ranks", len(c.members), "call", t.Signature.String(), "algorithm", t.algorithm, "path", t.onNode)
	}
	return nil
}

// setParticipants resets t's facts, and records which ranks take part and on which nodes they are.
func (c *Comm) setParticipants(t *task) {
	f := &t.facts
	*f = sched.Facts{Params: sched.Params{Rank: c.member(), Size: len(c.members), Nodes: c.nodes}}
	t.Local, t.Peers = call.Range{Size: f.Size}, call.Range{Size: f.Size}
	switch {
	case t.within != nil:
		f.Rank, f.Size = slices.Index(t.within, c.member()), len(t.within)
		if f.Size < len(c.members) {
			f.Nodes = sched.NewNodes(make([]int, f.Size))
		}
	case c.isInter(t):
		f.Rank, f.Size, f.Remote = c.rank, c.size, c.remoteSize
		f.Nodes = c.sides[c.side()]
		f.SharedNodes = c.hasSharedNodes()
		f.Consecutive = c.sides[0].Consecutive && c.sides[1].Consecutive
		t.Local = call.Range{First: c.firstLocal, Size: c.size}
		t.Peers = call.Range{First: c.firstPeer(), Size: c.remoteSize}
	default:
		f.SharedNodes = c.nodes.Most > 1 && !c.onOneNode()
		f.Consecutive = c.nodes.Consecutive
	}
}

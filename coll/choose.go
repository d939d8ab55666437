package coll

import (
	"cmp"
	"log/slog"

	"github.com/allfold/allfold/coll/internal/call"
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

// choose gives package sched the facts of a task, and keeps its choice.
func (c *Comm) choose(t *task) error {
	f, r := &t.facts, &t.route
	r.Params, r.FirstLocal, r.FirstRemote = sched.Params{Rank: c.member(), Size: len(c.members), Nodes: c.nodes, Serial: t.Reproducible}, 0, 0
	if c.between(t) {
		r.Rank, r.Size, r.Remote, r.FirstLocal, r.FirstRemote = c.rank, c.size, c.remoteSize, c.firstLocal, c.firstPeer()
	}
	switch {
	case !t.Collective.Rooted():
	case t.root == Root:
		r.Root = sched.IsRoot
	case t.root == ProcNull:
		r.Root = sched.Bystander
	default:
		r.Root = t.root
	}
	f.Params, f.Commutative, f.EqualCounts, f.LongReduceScatter = r.Params, t.Commutative, t.Counts == 0, c.world.longReduceScatter
	f.Sharing, f.Oversubscribed, f.NoDevice = c.node.Sharing(), c.world.engine.Oversubscribed, c.world.noDevice[t.Collective]
	f.SetLength(t.Collective, t.Len, t.Element.Size)

	choice, err := sched.Select(t.Collective, cmp.Or(t.Signature.Algorithm, sched.Auto), f)
	if err != nil {
		return fault.BadArgument("%w", err)
	}
	r.Algorithm, r.Long, t.onNode = choice.Algorithm, f.Long, choice.Node
	if t.algorithm = Algorithm(cmp.Or(t.Signature.Algorithm, choice.Name())); c.world.debug {
		slog.Info("allfold: chose an algorithm", "rank", c.WorldRank(), "ranks", len(c.members), "call", t.Signature.String(), "algorithm", t.algorithm)
	}
	return nil
}

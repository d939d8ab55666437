package coll

import (
	"cmp"
	"context"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/fault"
	"github.com/allfold/allfold/coll/internal/progress"
	"github.com/allfold/allfold/dtype"
)

// isPlain reports whether a call has a good communicator and context, and no options.
func (c *Comm) isPlain(ctx context.Context, opts []Option) bool {
	return c.valid() && len(opts) == 0 && ctx != nil && ctx.Err() == nil
}

func (c *Comm) isPeer(rank int) bool { return 0 <= rank && rank < c.peerCount() }

// checkExchange validates the arguments of a point-to-point call, and completes them.
func (c *Comm) checkExchange(a *progress.Arguments, opts []Option) error {
	if len(opts) > 0 {
		if err := applyOption(a, merge(opts)); err != nil {
			return err
		}
	}
	if a.From == ProcNull {
		a.Dst = buffer.Buffer{}
	}
	if a.To == ProcNull {
		a.Src = buffer.Buffer{}
	}
	if a.Element != nil && (a.Element.Err != nil || !a.Dst.Packed() || !a.Src.Packed()) {
		if err := cmp.Or(a.Element.Err, a.Dst.Err(true), a.Src.Err(false)); err != nil {
			return err
		}
	}
	if err := c.checkPeers(a.From, a.To, a.Tag); err != nil {
		return err
	}
	if a.From != ProcNull && a.To != ProcNull {
		sharing := buffer.Overlap(a.Dst, a.Src)
		a.InPlace = sharing == dtype.Same
		if sharing == dtype.Partial {
			return errOverlap
		}
	}
	return nil
}

func applyOption(a *progress.Arguments, option Option) error {
	a.Call, a.Name, a.Label, a.Synchronous = a.Name, labelled(a.Name, option.label), option.label, option.synchronous
	if option.algorithm != "" && option.algorithm != Auto && option.algorithm != Nonblocking {
		return fault.BadArgument("algorithm %q does not apply to a point-to-point call", option.algorithm)
	}
	return option.check(false)
}

func (c *Comm) checkPeers(from, to, tag int) error {
	switch peers := c.peerCount(); {
	case to != ProcNull && (to < 0 || to >= peers):
		return fault.BadArgument("to is %d; want 0 to %d, or coll.ProcNull", to, peers-1)
	case from != ProcNull && (from < AnySource || from >= peers):
		return fault.BadArgument("from is %d; want 0 to %d, coll.AnySource or coll.ProcNull", from, peers-1)
	case tag < 0 && (tag != AnyTag || to != ProcNull):
		return fault.BadArgument("tag is %d; it must not be negative, and only a receive takes coll.AnyTag", tag)
	}
	return nil
}

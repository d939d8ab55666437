package coll

import (
	"cmp"
	"fmt"
	"math"

	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/fault"
)

// check validates the arguments that matter on this rank, drops the others, and
// works out the lengths of the blocks.
func (c *Comm) check(t *task) error {
	sends, receives := true, true
	if t.Collective.OneWay() {
		var err error
		if sends, receives, err = c.role(t); err != nil {
			return err
		}
		// A list is cleared before it is cut, or its array would keep the user's memory alive.
		if !sends {
			clear(t.Srcs)
			t.Src, t.Srcs = buffer.Buffer{}, t.Srcs[:0]
		}
		if !receives {
			clear(t.Dsts)
			t.Dst, t.Dsts = buffer.Buffer{}, t.Dsts[:0]
		}
	}
	if !t.Dst.Packed() || !t.Src.Packed() {
		if err := cmp.Or(t.Dst.Err(true), t.Src.Err(false)); err != nil {
			return err
		}
	}
	t.Counts, t.InPlace = 0, false
	var err error
	switch collective := t.Collective; {
	case collective.Irregular():
		return c.checkIrregular(t, sends, receives)
	case collective == call.ReduceScatter:
		err = c.checkCounts(t)
	case collective.Scatters() || collective.Gathers():
		err = c.checkBlocks(t, sends, receives)
	case sends && receives && t.Dst.Len() != t.Src.Len():
		err = fault.BadArgument("dst has %d elements and src %d; the lengths must be equal", t.Dst.Len(), t.Src.Len())
	default:
		t.Len = max(t.Dst.Len(), t.Src.Len())
		t.SrcBlock, t.DstBlock = t.Len, t.Len
	}
	if err != nil {
		return err
	}
	return c.checkOverlap(t)
}

// role says which of its buffers a rank uses in a one-way collective.
func (c *Comm) role(t *task) (sends, receives bool, err error) {
	inter := c.between(t)
	switch {
	case t.Collective.Prefix() && inter:
		return false, false, errInter
	case t.Collective.Prefix():
		return true, t.Collective == call.Scan || c.rank > 0, nil
	case inter && t.root == ProcNull:
		return false, false, nil
	case inter && t.root != Root && (t.root < 0 || t.root >= c.remoteSize):
		return false, false, fault.BadArgument("root is %d; want coll.Root, coll.ProcNull or a rank of the other group, 0 to %d", t.root, c.remoteSize-1)
	case !inter && (t.root < 0 || t.root >= c.size):
		return false, false, fault.BadArgument("root is %d; want 0 to %d", t.root, c.size-1)
	}
	isRoot := t.root == Root || !inter && t.root == c.rank
	switch {
	case t.Collective == call.Bcast:
		return isRoot, !isRoot, nil
	case t.Collective.FromRoot():
		return isRoot, !isRoot || !inter, nil
	}
	return !isRoot || !inter, isRoot, nil
}

// peers returns how many ranks a buffer of blocks has one for.
func (c *Comm) peers(t *task) int {
	if c.between(t) {
		return c.remoteSize
	}
	return len(c.members)
}

func entriesError(name string, entries, ranks int) error {
	return fault.BadArgument("%s has %d entries; want one for each of %d ranks", name, entries, ranks)
}

// checkBlocks serves the collectives with equal blocks.
func (c *Comm) checkBlocks(t *task, sends, receives bool) (err error) {
	block := func(name string, b buffer.Buffer, hasMany bool) int {
		if !hasMany {
			return b.Len()
		}
		if b.Len()%c.peers(t) != 0 {
			err = fault.BadArgument("%s has %d elements, which is not a block of equal length for each of %d ranks", name, b.Len(), c.peers(t))
		}
		return b.Len() / c.peers(t)
	}
	t.SrcBlock, t.DstBlock = block("src", t.Src, t.Collective.Scatters()), block("dst", t.Dst, t.Collective.Gathers())
	switch {
	case err != nil:
		return err
	case sends && receives && t.SrcBlock != t.DstBlock && c.between(t): // the two directions may differ
		t.Len = call.Varies
		return nil
	case sends && receives && t.SrcBlock != t.DstBlock:
		return fault.BadArgument("dst has %d elements and src %d, which for %d ranks means blocks of %d and of %d; they must be equal",
			t.Dst.Len(), t.Src.Len(), c.peers(t), t.DstBlock, t.SrcBlock)
	}
	t.Len = max(t.SrcBlock, t.DstBlock)
	t.SrcBlock, t.DstBlock = t.Len, t.Len
	return nil
}

// setCounts keeps ReduceScatter's counts for checkCounts, which turns them into offsets.
func (t *task) setCounts(counts []int) {
	if counts != nil {
		t.Offsets = append(append(t.Offsets[:0], 0), counts...)
	}
	if counts != nil || t.hasCounts {
		t.checkedDst = buffer.Nowhere
	}
	t.hasCounts = counts != nil
}

func (c *Comm) checkCounts(t *task) error {
	t.Len, t.SrcBlock, t.DstBlock = t.Src.Len(), 0, 0
	if !t.hasCounts {
		t.Offsets = t.Offsets[:0]
		if t.Len%c.size != 0 {
			return fault.BadArgument("src has %d elements, which %d ranks cannot share equally; pass counts", t.Len, c.size)
		}
		for rank, each := 0, t.Len/c.size; rank <= c.size; rank++ {
			t.Offsets = append(t.Offsets, rank*each)
		}
	} else if err := c.sumCounts(t); err != nil {
		return err
	}
	if _, mine := t.SrcRange(c.rank); t.Dst.Len() != mine {
		return fault.BadArgument("dst has %d elements, but this rank's count is %d", t.Dst.Len(), mine)
	}
	return nil
}

func (c *Comm) sumCounts(t *task) error {
	counts := t.Offsets[1:]
	if len(counts) != c.size {
		return entriesError("counts", len(counts), c.size)
	}
	total, equal := 0, true
	for rank, count := range counts {
		switch {
		case count < 0:
			return fault.BadArgument("counts[%d] is %d; it must not be negative", rank, count)
		case count > math.MaxInt-total:
			return fault.BadArgument("counts[%d] is %d, and the total overflows", rank, count)
		}
		total += count
		counts[rank], t.Counts, equal = total, call.Mix(t.Counts, uint64(count)), equal && (rank == 0 || count == counts[0])
	}
	if equal { // the same as nil
		t.Counts = 0
	}
	if total != t.Len {
		return fault.BadArgument("counts add up to %d, but src has %d elements", total, t.Len)
	}
	return nil
}

func (c *Comm) checkIrregular(t *task, sends, receives bool) error {
	list := func(name string, blocks []buffer.Buffer, used, written bool) error {
		if used && len(blocks) != c.peers(t) {
			return entriesError(name, len(blocks), c.peers(t))
		}
		for i, b := range blocks {
			if err := b.Err(written); err != nil {
				return fmt.Errorf("%s[%d]: %w", name, i, err)
			}
		}
		return nil
	}
	if err := cmp.Or(list("dsts", t.Dsts, receives && t.Collective.Gathers(), true), list("srcs", t.Srcs, sends && t.Collective.Scatters(), false)); err != nil {
		return err
	}
	t.Len, t.SrcBlock, t.DstBlock = call.Varies, t.Src.Len(), t.Dst.Len()
	if !c.between(t) && sends && receives {
		if dst, src := t.ownBlocks(c.rank); dst.Len() != src.Len() {
			return fault.BadArgument("this rank sends itself %d elements, and has room for %d; the lengths must be equal", src.Len(), dst.Len())
		}
	}
	if !c.between(t) && t.Collective == call.Allgatherv {
		t.Len = 0
		for _, b := range t.Dsts {
			t.Len, t.Counts = t.Len+b.Len(), call.Mix(t.Counts, uint64(b.Len()))
		}
	}
	return c.checkIrregularOverlap(t)
}

// ownBlocks returns where an irregular collective moves this rank's data for itself.
func (t *task) ownBlocks(rank int) (dst, src *buffer.Buffer) {
	dst, src = &t.Dst, &t.Src
	if len(t.Dsts) > 0 {
		dst = &t.Dsts[rank]
	}
	if len(t.Srcs) > 0 {
		src = &t.Srcs[rank]
	}
	return dst, src
}

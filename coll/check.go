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
		sends, receives, err = c.role(t)
		if err != nil {
			return err
		}
		// Clear a list before truncating it, or its array would keep the user's memory alive.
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
	t.Counts = 0
	t.InPlace = false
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
	inter := c.isInter(t)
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

// peers returns the number of blocks in a buffer that has one for each rank.
func (c *Comm) peers(t *task) int {
	if c.isInter(t) {
		return c.remoteSize
	}
	return len(c.members)
}

func entriesError(name string, entries, ranks int) error {
	return fault.BadArgument("%s has %d entries; want one for each of %d ranks", name, entries, ranks)
}

// checkBlocks sets the block lengths of Scatter, Gather, Allgather and Alltoall.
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
	t.SrcBlock = block("src", t.Src, t.Collective.Scatters())
	t.DstBlock = block("dst", t.Dst, t.Collective.Gathers())
	blocksDiffer := sends && receives && t.SrcBlock != t.DstBlock
	switch {
	case err != nil:
		return err
	case blocksDiffer && c.isInter(t): // the two directions may differ
		t.Len = call.Varies
		return nil
	case blocksDiffer:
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
		t.checkedDst = buffer.Nowhere // the counts may have changed, so force a new check
	}
	t.hasCounts = counts != nil
}

func (c *Comm) checkCounts(t *task) error {
	t.Len = t.Src.Len()
	t.SrcBlock, t.DstBlock = 0, 0
	if !t.hasCounts {
		t.Offsets = t.Offsets[:0]
		if t.Len%c.size != 0 {
			return fault.BadArgument("src has %d elements, which %d ranks cannot share equally; pass counts", t.Len, c.size)
		}
		each := t.Len / c.size
		for rank := range c.size + 1 {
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

// sumCounts turns the counts in t.Offsets into their running totals, and sets their checksum.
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
		equal = equal && (rank == 0 || count == counts[0])
		counts[rank] = total
		t.Counts = call.Mix(t.Counts, uint64(count))
	}
	if equal { // equal counts must match a rank that passes nil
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
	badDsts := list("dsts", t.Dsts, receives && t.Collective.Gathers(), true)
	badSrcs := list("srcs", t.Srcs, sends && t.Collective.Scatters(), false)
	if err := cmp.Or(badDsts, badSrcs); err != nil {
		return err
	}
	t.Len = call.Varies
	t.SrcBlock, t.DstBlock = t.Src.Len(), t.Dst.Len()
	if !c.isInter(t) && sends && receives {
		if dst, src := t.ownBlocks(c.rank); dst.Len() != src.Len() {
			return fault.BadArgument("this rank sends itself %d elements, and has room for %d; the lengths must be equal", src.Len(), dst.Len())
		}
	}
	if !c.isInter(t) && t.Collective == call.Allgatherv {
		t.Len = 0
		for _, b := range t.Dsts {
			t.Len += b.Len()
			t.Counts = call.Mix(t.Counts, uint64(b.Len()))
		}
	}
	return c.checkIrregularOverlap(t)
}

// ownBlocks returns the blocks in which a rank sends to itself in an irregular collective.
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

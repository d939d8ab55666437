package node

import (
	"github.com/allfold/allfold/coll/internal/buffer"
	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/meeting"
	"github.com/allfold/allfold/coll/internal/threshold"
)

// In a tree, short data is combined on its way up, so that no member reads a cell of every other:
//
//	a reduction   folds each group, in rank order
//	a scan        turns each sibling into the prefix of its group; a member then folds one cell a level
//	Bcast         passes the root's data on
//	a gather      packs each group of members into one cell

// combinedInTree reports whether a job's data is. Otherwise members read it where it was posted.
func combinedInTree(job *call.Job) bool {
	return job.Collective.Reduces() || job.Collective == call.Bcast || packsGroups(job)
}

func packsGroups(job *call.Job) bool {
	gathers := job.Collective == call.Gather || job.Collective == call.Allgather
	return gathers && job.Local == job.Peers && job.Len*job.Element.Size <= threshold.PackedBlock
}

func (s *short) Combine(into []byte, g meeting.Group) error {
	job := s.job
	bytes := job.Len * job.Element.Size
	sibling := func(index int) []byte { return s.sync.Combined(g.Level, index)[s.at:] }
	switch {
	case job.Collective.Reduces():
		return reduceGroup(job, into[s.at:], g, sibling)
	case job.Collective == call.Bcast:
		if carrier := job.Root >> (meeting.RadixBits * g.Level); g.First <= carrier && carrier < g.End {
			copy(into[s.at:], sibling(carrier)[:bytes])
		}
	case g.Level == 0 && packsGroups(job):
		packed := into[placeInCell(meeting.Radix*bytes):]
		for member := g.First; member < g.End; member++ {
			copy(packed[(member-g.First)*bytes:], sibling(member)[:bytes])
		}
	}
	return nil
}

func reduceGroup(job *call.Job, into []byte, g meeting.Group, sibling func(index int) []byte) error {
	result := job.Element.Over(into, job.Len)
	sum := job.Element.Over(sibling(g.First), job.Len)
	for index := g.First + 1; index < g.End; index++ {
		next, dst := job.Element.Over(sibling(index), job.Len), result
		if job.Collective.Prefix() {
			dst = next
		}
		if err := job.Element.Reduce(dst, sum, next, job.Reducer); err != nil {
			return err
		}
		sum = dst
	}
	return buffer.Copy(result, sum)
}

func (s *short) collectFromTree(job *call.Job, p *shortPlan, result []byte) error {
	switch {
	case job.Collective.Prefix():
		return s.collectPrefix(job, p, result)
	case job.Collective.Gathers():
		groupBytes := meeting.Radix * p.part
		for index := 0; index*groupBytes < len(result); index++ {
			copy(result[index*groupBytes:], s.sync.Combined(1, index)[placeInCell(groupBytes):][:groupBytes])
		}
		return nil
	}
	copy(result, s.sync.Result()[p.at+p.from:])
	if job.Divisor != 0 {
		return job.Float.Divide(job.Dst.Over(result), job.Divisor)
	}
	return nil
}

// collectPrefix folds, from the top down, the prefix that ends just before each of this member's ancestors.
func (s *short) collectPrefix(job *call.Job, p *shortPlan, result []byte) error {
	var prefixes [meeting.MemberBits / meeting.RadixBits][]byte
	count := 0
	for level := s.sync.Top() - 1; level >= 0; level-- {
		index := s.sync.Me >> (meeting.RadixBits * level)
		if level > 0 || job.Collective == call.Exscan {
			if index%meeting.Radix == 0 {
				continue
			}
			index--
		}
		prefixes[count] = s.sync.Combined(level, index)[p.at:]
		count++
	}
	return s.folder.Fold(job, job.Dst.Over(result), 0, count, func(i int) buffer.Buffer { return job.Dst.Over(prefixes[i]) })
}

package call

import "github.com/allfold/allfold/coll/internal/buffer"

// A Job is a call with its arguments, or one phase of it. Once it is checked, the
// buffers that this rank's role ignores are empty.
type Job struct {
	Signature
	Digest uint64 // the Signature's Checksum; 0 while that is out of date
	Seq    uint64 // the call's place among its communicator's, from 1

	Element    *buffer.Element
	Reducer    buffer.Op
	Dst, Src   buffer.Buffer
	Dsts, Srcs []buffer.Buffer // replace Dst and Src if the collective is Irregular
	InPlace    bool

	// Local is this rank's group, and Peers the one that it gets data from. They differ only on an intercommunicator.
	Local, Peers Range
	// Float is the format of a Sum's elements. Divisor, unless it is 0, divides this rank's result.
	Float   buffer.Float
	Divisor float32

	// SrcBlock and DstBlock are the elements in a block, or in a buffer that has no blocks.
	SrcBlock, DstBlock int
	// Offsets are where ReduceScatter's blocks start, and where the last one ends.
	Offsets []int
}

// A Range is the members of one group. Its ranks count from First.
type Range struct{ First, Size int }

// End returns the member after the last.
func (r Range) End() int { return r.First + r.Size }

// Hash is what the job's headers carry: two members of a group have the same
// only if they make the same call at the same point.
func (j *Job) Hash() uint64 { return j.RemoteHash() + j.Counts }

// RemoteHash is the Hash for the other group of an intercommunicator.
func (j *Job) RemoteHash() uint64 { return j.Digest + j.Seq }

// Uneven reports whether a rank may not know how much the others send to each other.
func (j *Job) Uneven() bool { return j.Collective.Irregular() || j.Len == Varies }

// Negotiated is Uneven, except for an Allgatherv within a group, whose lengths all ranks know and hash.
func (j *Job) Negotiated() bool { return j.Uneven() && (j.Collective != Allgatherv || j.Len == Varies) }

// BufferBytes returns the size of all of dst, and of all of src.
func (j *Job) BufferBytes() (dst, src int) {
	sum := func(single buffer.Buffer, list []buffer.Buffer) int {
		bytes := single.Bytes()
		for _, b := range list {
			bytes += b.Bytes()
		}
		return bytes
	}
	return sum(j.Dst, j.Dsts), sum(j.Src, j.Srcs)
}

// SrcRange returns the part of a src that is meant for a rank. The collective is not Irregular.
func (j *Job) SrcRange(rank int) (from, n int) {
	switch {
	case j.Collective == ReduceScatter:
		return j.Offsets[rank], j.Offsets[rank+1] - j.Offsets[rank]
	case j.Collective.Scatters():
		return rank * j.SrcBlock, j.SrcBlock
	}
	return 0, j.SrcBlock
}

// SrcFor returns the part of this rank's src that goes to a rank. It is empty if this one has no src.
func (j *Job) SrcFor(rank int) buffer.Buffer {
	if len(j.Srcs) > 0 {
		return j.Srcs[rank]
	}
	return j.srcBlock(rank)
}

// srcBlock and dstBlock are separate functions so that SrcFor and DstFor inline.
func (j *Job) srcBlock(rank int) buffer.Buffer {
	if !j.Collective.Scatters() {
		return j.Src
	}
	return j.Src.Window(j.SrcRange(rank))
}

// DstFor returns the part of this rank's dst that a rank's data goes to.
func (j *Job) DstFor(rank int) buffer.Buffer {
	if len(j.Dsts) > 0 {
		return j.Dsts[rank]
	}
	return j.dstBlock(rank)
}

func (j *Job) dstBlock(rank int) buffer.Buffer {
	if !j.Collective.Gathers() {
		return j.Dst
	}
	return j.Dst.Sub(rank*j.DstBlock, j.DstBlock)
}

// Sources returns the range of members whose data a member needs. On an intercommunicator the collective is not OneWay.
func (j *Job) Sources(member int) (first, end int) {
	switch c := j.Collective; {
	case c == Barrier, c == Bcast && member == j.Root, c.ToRoot() && member != j.Root:
		return 0, 0
	case c == Scan:
		return 0, member + 1
	case c == Exscan:
		return 0, member
	case c.FromRoot():
		return j.Root, j.Root + 1
	}
	return j.Peers.First, j.Peers.End()
}

// OwnBlock returns what a member sends itself, unless that is an operand or in place.
func (j *Job) OwnBlock(member int) (dst, src buffer.Buffer) {
	first, end := j.Sources(member)
	if first <= member && member < end && !j.Collective.Reduces() {
		dst, src = j.DstFor(member-first), j.SrcFor(member)
	}
	if dst == src {
		return buffer.Buffer{}, buffer.Buffer{}
	}
	return dst, src
}

// Release lets go of the user's memory.
func (j *Job) Release() {
	j.Dst, j.Src = buffer.Buffer{}, buffer.Buffer{}
	if j.Collective.Irregular() {
		clear(j.Dsts)
		clear(j.Srcs)
	}
}

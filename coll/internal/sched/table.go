package sched

import (
	"iter"

	"github.com/allfold/allfold/coll/internal/call"
	"github.com/allfold/allfold/coll/internal/threshold"
)

// An Algorithm is one row of the selection table.
type Algorithm struct {
	Collective call.Collective
	Inter      bool
	Name       string
	build      func(*Builder)
	needs      conditions
	when       func(*Facts) bool // whether auto takes it; nil for always
}

// Facts is what selection looks at. They are the same on every rank, whatever its layout.
type Facts struct {
	Params
	Bytes             int // packed: of the vector, or of all the blocks
	EqualCounts       bool
	Wide              bool // a Sum of halves accumulates in float32
	Consecutive       bool // in each group, each node's ranks follow one another
	SharedNodes       bool // some ranks of a group share a node, which is not the whole communicator
	LongReduceScatter int  // bytes

	// These choose among the node algorithms.
	Sharing                Sharing
	SrcBytes, ElementBytes int
	NoDevice               bool
	Uneven                 bool // as the call.Job is
}

// SetLength records a call's size. length is its Signature's Len.
func (f *Facts) SetLength(c call.Collective, length, elementBytes int) {
	f.ElementBytes = elementBytes
	f.Bytes = max(0, length) * elementBytes
	f.SrcBytes = f.Bytes
	f.Uneven = c.Irregular() || length == call.Varies
	lengthIsOfABlock := (c.Scatters() || c.Gathers()) && !c.Reduces() && !c.Irregular()
	if lengthIsOfABlock {
		blocks := max(f.Size, f.Remote)
		if c.Rooted() && f.Root == IsRoot {
			blocks = f.Remote
		} else if c.Rooted() && f.Root != Bystander {
			blocks = f.Size
		}
		f.Bytes *= blocks
		if c.Scatters() {
			f.SrcBytes = f.Bytes
		}
	}
}

func shortVector(f *Facts) bool {
	return f.Bytes < threshold.LongVector || f.Size == 2 && f.Bytes < threshold.LongPair
}
func longParts(f *Facts) bool {
	return f.Size > 2 && f.Bytes >= threshold.LongWhole && f.Bytes/f.Size >= threshold.LongPart
}
func shortChain(f *Facts) bool  { return f.Bytes/f.Size < threshold.LongLink }
func shortBlocks(f *Facts) bool { return f.Size > 3 && f.Bytes/f.Size < threshold.ShortBlock }
func shortTotal(f *Facts) bool  { return f.Bytes < threshold.ShortInterRoot }
func spansNodes(f *Facts) bool  { return len(f.Nodes.Leaders) > 1 }

// ringPays holds sooner between nodes, where TCP fills a link best with one steady flow.
func ringPays(f *Facts) bool {
	return longParts(f) && (f.Size != floorPow2(f.Size) || spansNodes(f) && f.Bytes/f.Size >= threshold.SteadyPart)
}

func fillsPipeline(f *Facts) bool { return f.Size > 2 && f.Bytes/f.Size >= threshold.FilledPipeline }
func sharedNodes(f *Facts) bool   { return f.SharedNodes }

// longHalves reports whether a Sum of halves is too long to send as float32.
func longHalves(f *Facts) bool {
	return f.Wide && f.Bytes >= threshold.LongVector && f.Bytes/len(f.Nodes.Leaders) >= threshold.LongPart
}

func sharedOrHalves(f *Facts) bool { return sharedNodes(f) || longHalves(f) }
func sharedAndLong(f *Facts) bool  { return sharedNodes(f) && longBlocks(f) }
func longBlocks(f *Facts) bool {
	return f.Bytes >= threshold.LongVector && f.Bytes/f.Size >= threshold.LongPart
}
func never(*Facts) bool { return false }

// betweenNodes returns the parameters of a node-aware algorithm.
func betweenNodes(c call.Collective, f *Facts) (_ Method, rails int) {
	nodes := len(f.Nodes.Leaders)
	long := f.Bytes >= threshold.LongVector
	rails = max(1, min(f.Nodes.Most, f.Bytes/threshold.LeastRail))
	partRails := min(rails, f.Bytes/nodes/threshold.LongPart) // the most rails that keep each round's messages long
	switch {
	case c == call.Barrier:
		return Tree, 1
	case c == call.Allgather && !longBlocks(f) && (f.Nodes.Consecutive || f.Bytes <= threshold.Temporary):
		return Halving, 1
	case c.Gathers():
		return Ring, 1
	case c == call.ReduceScatter:
		if longBlocks(f) && f.Commutative && !f.Wide {
			return Ring, 1
		}
		longAndWide := f.Wide && f.Bytes >= f.LongReduceScatter
		outgrowsTemporary := f.Bytes/rails*f.Nodes.railsEach(rails) > threshold.Temporary
		if longBlocks(f) || longAndWide || outgrowsTemporary {
			return Direct, 1
		}
		return Halving, rails
	case longHalves(f):
		return Direct, partRails
	case c == call.Bcast:
		rails = 1
	}
	ringBeatsHalving := f.Commutative && f.Bytes/nodes >= threshold.SteadyPart
	halvingSuits := nodes == floorPow2(nodes) && !ringBeatsHalving
	switch {
	case c.Rooted() && long && f.Bytes/nodes >= threshold.FilledPipeline:
		return Pipeline, rails
	case !long || nodes <= 2:
		return Tree, rails
	case c.Rooted() || halvingSuits || partRails < rails:
		return Halving, rails
	case f.Commutative:
		return Ring, partRails
	}
	return Direct, partRails
}

// NodeAware names the algorithms that work in phases, within and between nodes.
const NodeAware = "node_aware"

const intra, inter = false, true

// table lists every algorithm. Auto takes the first whose conditions and "when" hold.
var table = []Algorithm{
	{call.Barrier, intra, NodeAware, barrierNodeAware, 0, sharedNodes},
	{call.Barrier, intra, "dissemination", barrierDissemination, 0, nil},
	{call.Barrier, inter, NodeAware, byNode(interReduceExchangeBcast), 0, sharedNodes},
	{call.Barrier, inter, "reduce_exchange_bcast", interReduceExchangeBcast, 0, nil},

	{call.Allreduce, intra, NodeAware, allreduceNodeAware, regrouping | orderedNodes, sharedOrHalves},
	{call.Allreduce, intra, "hierarchical", allreduceHierarchical, regrouping | orderedNodes, never},
	{call.Allreduce, intra, "recursive_doubling", allreduceRecursiveDoubling, regrouping, shortVector},
	{call.Allreduce, intra, "ring", allreduceRing, regrouping | commutativeOp, ringPays},
	{call.Allreduce, intra, "reduce_scatter_allgather", allreduceReduceScatterAllgather, regrouping, nil},
	{call.Allreduce, intra, "chain", allreduceChain, 0, nil},
	{call.Allreduce, inter, NodeAware, byNode(interReduceExchangeBcast), regrouping | orderedNodes, sharedNodes},
	{call.Allreduce, inter, "reduce_exchange_bcast", interReduceExchangeBcast, 0, nil},

	{call.Reduce, intra, NodeAware, reduceNodeAware, regrouping | orderedNodes, func(f *Facts) bool { return sharedOrHalves(f) || spansNodes(f) && fillsPipeline(f) }},
	{call.Reduce, intra, "binomial", reduceBinomial, regrouping, func(f *Facts) bool { return shortVector(f) || f.Size < 4 }},
	{call.Reduce, intra, "reduce_scatter_gather", reduceReduceScatterGather, regrouping, nil},
	{call.Reduce, intra, "chain", reduceChain, 0, nil},
	{call.Reduce, inter, NodeAware, byNode(interLocalReduceRemoteSend), regrouping | orderedNodes, sharedNodes},
	{call.Reduce, inter, "local_reduce_remote_send", interLocalReduceRemoteSend, 0, nil},

	{call.ReduceScatter, intra, NodeAware, reduceScatterNodeAware, regrouping | orderedNodes, sharedNodes},
	{call.ReduceScatter, intra, "recursive_halving", reduceScatterRecursiveHalving, regrouping | commutativeOp, func(f *Facts) bool { return f.Bytes < f.LongReduceScatter }},
	{call.ReduceScatter, intra, "pairwise", reduceScatterPairwise, regrouping | commutativeOp, nil},
	{call.ReduceScatter, intra, "noncommutative", reduceScatterNoncommutative, regrouping | powerOfTwo | equalCounts, nil},
	{call.ReduceScatter, intra, "recursive_doubling", reduceScatterRecursiveDoubling, regrouping, nil},
	{call.ReduceScatter, intra, "chain", reduceScatterChain, 0, nil},
	{call.ReduceScatter, inter, NodeAware, byNode(interRemoteReduceLocalScatter), regrouping | orderedNodes, sharedNodes},
	{call.ReduceScatter, inter, "remote_reduce_local_scatter", interRemoteReduceLocalScatter, 0, nil},

	{call.Scan, intra, "recursive_doubling", scanRecursiveDoubling, regrouping, shortChain},
	{call.Scan, intra, "chain", scanChain, 0, nil},
	{call.Exscan, intra, "recursive_doubling", exscanRecursiveDoubling, regrouping, shortChain},
	{call.Exscan, intra, "chain", exscanChain, 0, nil},

	{call.Bcast, intra, NodeAware, bcastNodeAware, 0, sharedNodes},
	{call.Bcast, intra, "pipeline", bcastPipeline, 0, fillsPipeline},
	{call.Bcast, intra, "scatter_allgather", bcastScatterAllgather, 0, longParts},
	{call.Bcast, intra, "binomial", bcastBinomial, 0, nil},
	{call.Bcast, inter, NodeAware, byNode(interRemoteSendLocalBcast), 0, sharedNodes},
	{call.Bcast, inter, "remote_send_local_bcast", interRemoteSendLocalBcast, 0, nil},

	{call.Scatter, intra, "binomial", scatterBinomial, 0, shortBlocks},
	{call.Scatter, intra, "linear", scatterLinear, 0, nil},
	{call.Scatter, inter, "remote_send_local_scatter", interRemoteSendLocalScatter, 0, shortTotal},
	{call.Scatter, inter, "linear", scatterLinear, 0, nil},
	{call.Scatterv, intra, "linear", scatterLinear, 0, nil},
	{call.Scatterv, inter, "linear", scatterLinear, 0, nil},

	{call.Gather, intra, "binomial", gatherBinomial, 0, shortBlocks},
	{call.Gather, intra, "linear", gatherLinear, 0, nil},
	{call.Gather, inter, "local_gather_remote_send", interLocalGatherRemoteSend, 0, shortTotal},
	{call.Gather, inter, "linear", gatherLinear, 0, nil},
	{call.Gatherv, intra, "linear", gatherLinear, 0, nil},
	{call.Gatherv, inter, "linear", gatherLinear, 0, nil},

	{call.Allgather, intra, NodeAware, allgatherNodeAware, 0, sharedNodes},
	{call.Allgather, intra, "ring", allgatherRing, 0, longParts},
	{call.Allgather, intra, "bruck", allgatherBruck, 0, nil},
	{call.Allgather, inter, "pairwise_exchange", interAllgather, 0, nil},
	{call.Allgatherv, intra, NodeAware, allgatherNodeAware, 0, sharedAndLong},
	{call.Allgatherv, intra, "ring", allgatherRing, 0, longParts},
	{call.Allgatherv, intra, "bruck", allgatherBruck, 0, nil},
	{call.Allgatherv, inter, "pairwise_exchange", interAllgather, 0, nil},

	{call.Alltoall, intra, "bruck", alltoallBruck, 0, shortBlocks},
	{call.Alltoall, intra, "pairwise", alltoallPairwise, 0, nil},
	{call.Alltoall, inter, "pairwise_exchange", interAlltoall, 0, nil},
	{call.Alltoallv, intra, "pairwise", alltoallPairwise, 0, nil},
	{call.Alltoallv, inter, "pairwise_exchange", interAlltoall, 0, nil},
}

// Algorithms yields the table's rows for a collective.
func Algorithms(c call.Collective, inter bool) iter.Seq[*Algorithm] {
	return func(yield func(*Algorithm) bool) {
		for i := range table {
			if a := &table[i]; a.Collective == c && a.Inter == inter && !yield(a) {
				return
			}
		}
	}
}

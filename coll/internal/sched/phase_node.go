package sched

import (
	"slices"

	"github.com/allfold/allfold/coll/internal/call"
)

// The phases within a node go through shared memory if it is Shared, and else as messages.

// toAll is the root of a gathering phase whose result goes to every rank.
const toAll = -1

func (b *Builder) onNode(p Phase) {
	b.reserve(p.Into)
	b.reserve(p.Parts...)
	b.Steps = append(b.Steps, Step{Kind: OnNode, Peer: int32(len(b.Phases))})
	b.Phases = append(b.Phases, p)
}

// only returns the parts of a phase in which one local rank has all.
func (b *Builder) only(local int, s Span) []Span {
	parts := make([]Span, b.node().size)
	parts[local] = s
	return parts
}

// soleOwner returns the local rank that has the only part with any blocks, or -1.
func soleOwner(parts []Span) int {
	hasBlocks := func(s Span) bool { return s.Count > 0 }
	local := slices.IndexFunc(parts, hasBlocks)
	if slices.ContainsFunc(parts[local+1:], hasBlocks) {
		return -1
	}
	return local
}

// nodeReduce reduces parts[i] of Src over the node to local rank i, which stores it in into's Area and Slot.
// It returns where this rank's result is. last says that messages follow, rather than another such phase.
func (b *Builder) nodeReduce(parts []Span, into Span, last bool) Span {
	node := b.node()
	into = into.sub(int(parts[node.me].First), parts[node.me].end()).alone()
	divisor := b.nodeDivisor()
	switch owner := soleOwner(parts); {
	case node.size == 1 && divisor == 0:
		return parts[0]
	case node.size > 1 && b.Shared:
		b.onNode(Phase{Collective: call.ReduceScatterv, Parts: parts, Into: into, Divisor: divisor, Yields: last})
	case owner >= 0 && int(parts[owner].Count) <= b.Held && b.Precision != Accumulating:
		b.embed(reduceBinomial, embedding{group: node, root: owner, src: parts[owner], dst: into, onNode: true})
	default:
		for at := 0; slices.ContainsFunc(parts, func(s Span) bool { return int(s.Count) > at }); at += b.Held {
			piece := func(s Span) Span { return s.sub(min(int(s.First)+at, s.end()), min(int(s.First)+at+b.Held, s.end())) }
			b.reduceDirect(node, func(local int) Span { return piece(parts[local]) }, piece(into), NodeA, divisor)
		}
	}
	return into
}

// nodeGather copies parts[i] from local rank i to root, which is a local rank or toAll.
func (b *Builder) nodeGather(parts []Span, root int, yields bool) {
	node := b.node()
	switch owner := soleOwner(parts); {
	case node.size == 1 || owner >= 0 && owner == root:
	case b.Shared && root == toAll:
		b.onNode(Phase{Collective: call.Allgatherv, Parts: parts, Yields: yields})
	case b.Shared:
		b.onNode(Phase{Collective: call.Gatherv, Parts: parts, Root: root, Yields: yields})
	case owner >= 0 && root == toAll:
		b.embed(bcastBinomial, embedding{group: node, root: owner, src: parts[owner], dst: parts[owner]})
	default:
		for distance := 1; distance < node.size; distance++ {
			from := mod(node.me-distance, node.size)
			if root == toAll || root == node.me {
				b.recv(node.peer(from), parts[from])
			}
			if to := mod(node.me+distance, node.size); root == toAll || root == to {
				b.send(node.peer(to), parts[node.me])
			}
		}
		b.wait()
	}
}

// byNode gives an intercommunicator's algorithm node-aware phases within each group.
func byNode(build func(*Builder)) func(*Builder) {
	return func(b *Builder) {
		b.byNode = true
		build(b)
	}
}

// reduceByNode reduces a group's Src to its rank 0, and returns the area in which rank 0 has the result.
func (b *Builder) reduceByNode() Area {
	b.Held = b.Blocks
	held := b.nodeReduce(b.only(0, b.whole(Src)), Span{Area: Partial}, true)
	if b.node().me == 0 {
		b.embed(reduceBinomial, embedding{group: b.leaders(), src: held, dst: b.whole(Partial)})
	}
	return Partial
}

// bcastByNode spreads rank 0's Dst over its group.
func (b *Builder) bcastByNode() {
	if b.node().me == 0 {
		b.bcastTree(b.leaders(), 0, Dst)
	}
	b.nodeGather(b.only(0, b.whole(Dst)), toAll, len(b.Phases) == 0)
}

package sched

// Nodes says which ranks of a group share a machine.
type Nodes struct {
	Ranks       [][]int // by node, ascending
	Leaders     []int   // the first of each, ascending
	Of, Local   []int   // by rank: its node, and its place there
	Least, Most int     // ranks on a node
	Consecutive bool    // each node's ranks follow one another
}

// NewNodes groups the ranks that have the same label.
func NewNodes(labels []int) *Nodes {
	n := &Nodes{Of: make([]int, len(labels)), Local: make([]int, len(labels)), Least: len(labels), Consecutive: true}
	index := map[int]int{} // of each label's node
	var sizes []int
	for rank, label := range labels {
		node, known := index[label]
		if !known {
			node = len(sizes)
			index[label] = node
			sizes = append(sizes, 0)
			n.Leaders = append(n.Leaders, rank)
		}
		n.Of[rank], n.Local[rank] = node, sizes[node]
		sizes[node]++
		n.Consecutive = n.Consecutive && node == len(sizes)-1
	}
	all := n.Local // backs n.Ranks; on one node, Local already lists the ranks
	if len(sizes) > 1 {
		all = make([]int, len(labels))
	}
	for _, size := range sizes {
		n.Ranks = append(n.Ranks, all[:size:size])
		all = all[size:]
		n.Least, n.Most = min(n.Least, size), max(n.Most, size)
	}
	for rank, node := range n.Of {
		n.Ranks[node][n.Local[rank]] = rank
	}
	return n
}

// railsEach returns the most rails that one rank has.
func (n *Nodes) railsEach(rails int) int { return (rails + n.Least - 1) / n.Least }

// node returns the ranks of this one's node.
func (b *Builder) node() group {
	ranks := b.Nodes.Ranks[b.Nodes.Of[b.Rank]]
	return group{size: len(ranks), me: b.Nodes.Local[b.Rank], ranks: ranks}
}

// leaders returns the first rank of each node. Only such a rank may take part.
func (b *Builder) leaders() group {
	return group{size: len(b.Nodes.Leaders), me: b.Nodes.Of[b.Rank], ranks: b.Nodes.Leaders}
}

// nodeAt returns the ranks of the node at a distance round the ring of nodes.
func (b *Builder) nodeAt(distance int) []int {
	return b.Nodes.Ranks[mod(b.Nodes.Of[b.Rank]+distance, len(b.Nodes.Ranks))]
}

// handler returns which of a node's ranks handles the block of any node's local rank i. They take turns.
func handler(ranks []int, i int) int { return ranks[i%len(ranks)] }

// turns returns the local ranks, of the node with these ranks, whose blocks this one handles.
func (b *Builder) turns(ranks []int) (locals []int) {
	node := b.node()
	for i := node.me; i < len(ranks); i += node.size {
		locals = append(locals, i)
	}
	return locals
}

// blocksOf gives each local rank the block of one of some ranks, as far as they go.
func (b *Builder) blocksOf(ranks []int, a Area) []Span {
	parts := make([]Span, b.node().size)
	for local, rank := range ranks[:min(len(ranks), len(parts))] {
		parts[local] = block(a, rank)
	}
	return parts
}

// owner returns the local rank that has a rail on a node. A rank's rails are adjacent, and the root has the first.
func (b *Builder) owner(node, rail int) int {
	size := len(b.Nodes.Ranks[node])
	local := cut(size, rail, b.Rails)
	if node == b.Nodes.Of[b.Root] {
		local += b.Nodes.Local[b.Root]
	}
	return local % size
}

// rail returns the rank that has a rail on each node.
func (b *Builder) rail(rail int) group {
	g := group{size: len(b.Nodes.Ranks), me: b.Nodes.Of[b.Rank]}
	for node, ranks := range b.Nodes.Ranks {
		g.ranks = append(g.ranks, ranks[b.owner(node, rail)])
	}
	return g
}

// railBlocks returns the blocks of a rail, in the memory of s.
func (b *Builder) railBlocks(s Span, rail int) Span {
	return s.sub(cut(b.Blocks, rail, b.Rails), cut(b.Blocks, rail+1, b.Rails))
}

// shares returns, by local rank, the blocks of an area that lie on its rails, and which rails are this rank's.
func (b *Builder) shares(a Area) (parts []Span, mine []int) {
	node := b.node()
	parts = make([]Span, node.size)
	for rail := range b.Rails {
		local := b.owner(b.Nodes.Of[b.Rank], rail)
		s := b.railBlocks(b.whole(a), rail)
		if parts[local].Count > 0 {
			s = s.sub(int(parts[local].First), s.end())
		}
		parts[local] = s
		if local == node.me {
			mine = append(mine, rail)
		}
	}
	return parts, mine
}

// cut returns where part i of n things starts.
func cut(n, i, parts int) int { return int(int64(n) * int64(i) / int64(parts)) }

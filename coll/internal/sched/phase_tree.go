package sched

// A tree is one member's place in a binomial tree. The subtrees are aligned
// ranges of members, each led by the root if it is there and else by its first.
// So for any root a subtree's blocks are adjacent, and a reduction keeps rank order.
type tree struct {
	edges    [32]edge // to the children, smallest subtree first
	children int
	parent   edge // first and end are this member's own subtree
	isRoot   bool
}

// An edge leads to a peer. The subtree below it is members [first, end).
type edge struct{ peer, first, end int }

func (e edge) blocks(a Area) Span { return blocks(a, e.first, e.end) }

func binomialTree(g group, root int) (t tree) {
	leader := func(first, end int) int {
		if first <= root && root < end {
			return root
		}
		return first
	}
	for width := 1; width < g.size; width *= 2 {
		first := g.me &^ (width - 1)
		end := min(first+width, g.size)
		otherFirst := first ^ width
		otherEnd := min(otherFirst+width, g.size)
		if otherFirst >= g.size {
			continue
		}
		if above := leader(min(first, otherFirst), max(end, otherEnd)); above != g.me {
			t.parent = edge{g.peer(above), first, end}
			return t
		}
		t.edges[t.children] = edge{g.peer(leader(otherFirst, otherEnd)), otherFirst, otherEnd}
		t.children++
	}
	t.isRoot = true
	return t
}

// bcastTree spreads the root's area to every other member's Dst.
func (b *Builder) bcastTree(g group, root int, held Area) {
	t := binomialTree(g, root)
	if !t.isRoot {
		held = Dst
		b.recvWait(t.parent.peer, b.whole(Dst))
	}
	for i := t.children - 1; i >= 0; i-- {
		b.send(t.edges[i].peer, b.whole(held))
	}
	b.wait()
}

// reduceTree reduces Src towards the root, working in an area. It returns where the root has the result.
func (b *Builder) reduceTree(g group, root int, into Area) Area {
	t := binomialTree(g, root)
	held := Src
	for _, child := range t.edges[:t.children] {
		b.recvWait(child.peer, b.whole(TempB))
		b.merge(b.whole(into), b.whole(held), b.whole(TempB), child.first < g.me)
		held = into
	}
	if !t.isRoot {
		b.sendWait(t.parent.peer, b.whole(held))
	}
	return held
}

// scatterTree gives each member its block of the root's area held, passing subtrees through via. It returns where that block is.
func (b *Builder) scatterTree(g group, root int, held, via Area) Span {
	t := binomialTree(g, root)
	base := 0
	if !t.isRoot {
		held, base = via, g.me
		b.recvWait(t.parent.peer, t.parent.blocks(held).from(base))
	}
	for i := t.children - 1; i >= 0; i-- {
		b.send(t.edges[i].peer, t.edges[i].blocks(held).from(base))
	}
	b.wait()
	return block(held, g.me).from(base)
}

// gatherTree collects every member's Src in the root's area.
func (b *Builder) gatherTree(g group, root int, into Area) {
	t := binomialTree(g, root)
	base := 0
	if !t.isRoot {
		if t.children == 0 {
			b.sendWait(t.parent.peer, block(Src, 0))
			return
		}
		into, base = TempA, g.me
	}
	for _, child := range t.edges[:t.children] {
		b.recv(child.peer, child.blocks(into).from(base))
	}
	b.copy(block(into, g.me).from(base), block(Src, 0))
	b.wait()
	if !t.isRoot {
		b.sendWait(t.parent.peer, t.parent.blocks(into).from(base))
	}
}

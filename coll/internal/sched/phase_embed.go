package sched

// An embedding runs a flat algorithm as one phase of another, on some of its ranks and blocks.
type embedding struct {
	group
	root     int  // a member
	src, dst Span // the same blocks of two areas, or of one
	// start returns where a block of the flat algorithm starts. If it is nil, they share the blocks evenly.
	start func(block int) int
	// onNode keeps the flat algorithm's temporaries apart from those of the phases around it.
	onNode bool
}

func (b *Builder) embed(build func(*Builder), e embedding) {
	flat := Builder{Schedule: Schedule{Blocks: 1}}
	flat.Params = Params{Rank: e.me, Size: e.size, Root: e.root, InPlace: e.src == e.dst, Commutative: b.Commutative, Precision: b.Precision}
	build(&flat)
	if e.start == nil {
		e.start = func(block int) int { return int(e.src.First) + cut(int(e.src.Count), block, flat.Blocks) }
	}
	for _, s := range flat.Steps {
		s.Dst, s.Left, s.Right = e.place(s.Dst), e.place(s.Left), e.place(s.Right)
		switch s.Kind {
		case Wait:
			b.wait()
		case Copy:
			b.copy(s.Dst, s.Left)
		case Send, Recv:
			s.Peer = int32(e.peer(int(s.Peer)))
			fallthrough
		default:
			b.add(s)
		}
	}
	b.wait()
}

func (e *embedding) place(s Span) Span {
	in := s.from(e.start(int(s.Base)))
	switch {
	case s.Count == 0:
		return Span{}
	case s.Area == Src:
		in = e.src
	case s.Area == Dst:
		in = e.dst
	case e.onNode:
		in.Area += NodeA - TempA
	}
	return in.sub(e.start(int(s.First)), e.start(s.end()))
}

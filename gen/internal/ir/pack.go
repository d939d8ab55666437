package ir

import "slices"

// lane returns the width of op's widest field or value.
func (op Op) lane() (size int) {
	for _, n := range op.Nodes() {
		if n.Type.Kind != Mask {
			size = max(size, n.Type.Size)
		}
	}
	return size
}

// dense reports whether e's fields have one width, and fill it.
func (e Element) dense() bool {
	return e.Size() == len(e.Fields)*e.Lane && !slices.ContainsFunc(e.Fields, func(f Field) bool { return f.Type.Size != e.Lane })
}

// Uniform reports whether op's fields fill their element, and no value is wider than any of them.
func (op Op) Uniform() bool { return op.In.dense() && op.lane() == op.In.Lane }

// Pack rewrites an op on records as one on the words that they consist of, for vector code alone.
//
// Every value lies in the low bytes of a lane as wide as the widest, and every mask fills its lane.
// Shifts take fields out of words and put them back, and padding becomes zeros. If the record's size
// allows only words narrower than a lane, a lane holds a word of several elements, and the arithmetic
// is repeated for each.
func Pack(op Op) Op {
	lane, size := Type{Uint, op.lane()}, op.In.Size()
	word := Type{Uint, min(lane.Size, size&-size)}
	words := Element{GoType: op.In.GoType, Lane: word.Size, Fields: slices.Repeat([]Field{{Type: word}}, size/word.Size)}
	p := packer{lane: lane, word: word, fields: op.In.Fields}
	results := make([]*Node, len(words.Fields))
	for p.part = range lane.Size / word.Size {
		p.done = map[*Node]*Node{}
		for _, n := range op.Nodes() {
			p.done[n] = p.rewrite(n)
		}
		for i, f := range p.fields {
			w, x := f.Offset/word.Size, p.insert(f, p.done[op.Results[i]])
			if results[w] != nil {
				x = p.Binary(Or, results[w], x)
			}
			results[w] = x
		}
	}
	for w := range results {
		if results[w] == nil {
			results[w] = p.Const(word, 0)
		}
	}
	return Op{Name: op.Name, In: words, Out: words, Results: results, Commutative: op.Commutative}
}

type packer struct {
	Builder
	lane, word Type
	fields     []Field

	part int // which of a lane's words
	done map[*Node]*Node
}

// as reads x's lanes as another type.
func (p *packer) as(x *Node, t Type) *Node {
	for x.Code == Bitcast && x.Type != t {
		x = x.Args[0]
	}
	if x.Type == t {
		return x
	}
	return p.Reinterpret(x, t)
}

// place returns how many bits of a lane are below a field.
func (p *packer) place(f Field) uint64 {
	return uint64(8 * (p.part*p.word.Size + f.Offset%p.word.Size))
}

func (p *packer) atTop(f Field) bool { return int(p.place(f))+f.Type.Bits() == p.lane.Bits() }

func (p *packer) extract(side Code, f Field) *Node {
	input := Node{Code: side, Type: f.Type, Imm: uint64(f.Offset / p.word.Size)}
	if f.Type.Size == p.lane.Size {
		return p.intern(input)
	}
	input.Type = p.lane
	x := p.Shift(ShiftRight, p.intern(input), p.place(f))
	if f.Type.Kind == Float && !p.atTop(f) { // a neighbour may look like a subnormal, which is slow
		x = p.WithConst(And, x, f.Type.Ones())
	}
	return p.as(x, f.Type)
}

func (p *packer) insert(f Field, x *Node) *Node {
	if f.Type.Size == p.lane.Size {
		return x
	}
	if x = p.as(x, p.lane); !p.atTop(f) {
		x = p.WithConst(And, x, f.Type.Ones())
	}
	return p.Shift(ShiftLeft, x, p.place(f))
}

// raise moves an integer to the top of a wider one, which keeps its order.
func (p *packer) raise(x *Node, size int) *Node {
	wide := Type{x.Type.Kind, size}
	count := uint64(wide.Bits() - x.Type.Bits())
	if x.Code == Const {
		return p.Const(wide, x.Imm<<count)
	}
	return p.Shift(ShiftLeft, p.as(x, wide), count)
}

func (p *packer) rewrite(n *Node) *Node {
	packed, mask := *n, p.lane.As(Mask)
	for i, arg := range n.Operands() {
		packed.Args[i] = p.done[arg]
	}
	x, y := packed.Args[0], packed.Args[1]
	switch n.Code {
	case Left, Right:
		return p.extract(n.Code, p.fields[n.Imm])
	case Spread:
		return x
	case Equal, Less, LessOrEqual:
		if x.Type.Kind == Float {
			return p.spread(p.intern(packed), mask)
		}
		return p.Compare(n.Code, p.raise(x, p.lane.Size), p.raise(y, p.lane.Size))
	case Convert:
		if x.Type.Kind != Float && n.Type.Kind != Float {
			return p.resize(x, n.Type)
		}
	}
	if n.Type.Kind == Mask {
		if packed.Type = mask; packed.Imm != 0 {
			packed.Imm = mask.Ones()
		}
	}
	return p.intern(packed)
}

// resize converts between integers.
func (p *packer) resize(x *Node, to Type) *Node {
	switch from := x.Type; {
	case from.Size >= to.Size:
		return p.as(x, to)
	case from.Kind == Uint:
		return p.WithConst(And, p.as(x, to), from.Ones())
	default:
		return p.as(p.Shift(ShiftRight, p.raise(x, to.Size), uint64(to.Bits()-from.Bits())), to)
	}
}

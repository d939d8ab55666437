package ir

var (
	uint16Type, uint32Type   = Type{Uint, 2}, Type{Uint, 4}
	int32Type, int64Type     = Type{Int, 4}, Type{Int, 8}
	float32Type, float64Type = Type{Float, 4}, Type{Float, 8}
)

// Convert is Go's conversion between any two number types. It leaves to a back end only those:
//
//   - between integers, and between floats;
//   - between int32 and float32, and between a 64-bit integer and float64;
//   - from float64 to int32.
//
// A float becomes another integer by the route that Go's compiler takes, so one that is out of range gives what it does there.
func (b *Builder) Convert(x *Node, to Type) *Node {
	switch from := x.Type; {
	case from == to:
		return x
	case from.Kind == Float && to.Kind == Float:
	case from.Kind == Float:
		return b.truncate(x, to)
	case to.Kind == Float:
		return b.toFloat(x, to)
	case x.Code == Const && from.Kind == Int:
		return b.Const(to, uint64(from.Signed(x.Imm)))
	case x.Code == Const:
		return b.Const(to, x.Imm)
	case from.Size == to.Size:
		return b.Bitcast(x, to.Kind)
	}
	return b.convert(x, to)
}

func (b *Builder) convert(x *Node, to Type) *Node {
	return b.intern(Node{Code: Convert, Type: to, Args: [3]*Node{x}})
}

func (b *Builder) truncate(x *Node, to Type) *Node {
	switch {
	case to.Size < 4 || to == int32Type:
		return b.Convert(b.convert(x, int32Type), to)
	case to == uint32Type:
		return b.Convert(b.truncate(x, int64Type), to)
	}
	return b.convert(b.Convert(x, float64Type), to)
}

func (b *Builder) toFloat(x *Node, to Type) *Node {
	switch from := x.Type; {
	case from.Size < to.Size:
		return b.convert(b.Convert(x, to.As(Int)), to)
	case from.Size > to.Size:
		return b.convert(b.convert(b.RoundToOdd(x), float64Type), to)
	case from == uint32Type: // both halves convert exactly, so only their sum rounds
		half := func(v *Node) *Node { return b.convert(b.Bitcast(v, Int), to) }
		upper := b.Binary(Mul, half(b.Shift(ShiftRight, x, 16)), b.Float(to, 1<<16))
		return b.Binary(Add, upper, half(b.WithConst(And, x, 1<<16-1)))
	}
	return b.convert(x, to)
}

// RoundToOdd makes a 64-bit integer exact as a float64, without changing the float32 that it rounds to.
func (b *Builder) RoundToOdd(x *Node) *Node {
	const exact, excess = 1 << 53, 1<<11 - 1
	sticky := b.WithConst(Add, b.WithConst(And, x, excess), excess)
	odd := b.WithConst(And, b.Binary(Or, x, sticky), ^uint64(excess))
	fits := b.Compare(Less, x, b.Const(x.Type, exact))
	if x.Type.Kind == Int {
		fits = b.Binary(And, fits, b.Compare(Less, b.Const(x.Type, 1<<64-exact), x))
	}
	return b.Select(fits, x, odd)
}

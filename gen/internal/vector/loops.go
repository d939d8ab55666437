package vector

import (
	"fmt"

	"github.com/allfold/allfold/gen/internal/ir"
)

// A Function is one that has been written.
type Function struct {
	Role   string // such as "Strided"
	Name   string
	Params []Scalar
	Step   int // if not 0, the function takes only multiples of so many elements
}

// function writes one, with the constants of a typical step in registers.
func (k *kernel) function(role string, params []Scalar, scratchBytes int, typical *Program, body func()) Function {
	f := Function{Role: role, Name: k.op.Name + role + k.Name(), Params: params}
	k.Begin(f.Name, params, scratchBytes)
	k.pinned = pinConstants(k.Target, typical, k.held)
	body()
	k.Return()
	k.End()
	return f
}

const (
	shortStep         = 16 // steps of at most this many instructions are unrolled
	unrollFactor      = 4
	longestFixedBlock = 4 // blocks up to this length get a loop of their own
	spacedBytes       = 16
	pairedBytes       = 252 << 10 // just under a chunk of package kernels, and out of step with the pages
	widestPaired      = 32        // bytes of a vector. Pairs gain with AVX2 on Zen 3, and lose up to a fifth with AVX-512 on Zen 5
)

// A kernel writes the loops of one function.
type kernel struct {
	Target
	op     ir.Op
	lanes  int // elements in a full step
	unroll int
	pinned map[Constant]Reg
	held   int // registers, from 0 on, that keep values from step to step

	scale   int  // elements of op in one of the caller's
	records bool // the elements are those of a Record of several words
	compact bool // see CompileCompact
}

func newKernel(t Target, op ir.Op) *kernel {
	return &kernel{Target: t, op: op, lanes: t.VectorBytes() / op.In.Lane, unroll: 1, scale: 1}
}

// Compile writes the kernels of op, which package kernels/asm describes. Its elements have at most four words.
func Compile(t Target, op ir.Op) []Function {
	k, op := newElementwise(t, op)
	return append([]Function{k.compileContiguous(), k.compileStrided()}, compileTotals(t, op, false)...)
}

// newElementwise also returns op in the form that its totals start from.
func newElementwise(t Target, op ir.Op) (*kernel, ir.Op) {
	isRecord := op.In.IsRecord()
	if isRecord && op.Uniform() { // its words are its fields, which may yet be permuted
		op = ir.Pack(op)
	}
	flat, scale := onWords(op)
	if len(op.In.Fields) == 2 && flat.In.Lane == t.VectorBytes() { // permuting one element at a time costs more than taking two apart
		flat, scale = op, 1
	}
	k := newKernel(t, flat)
	k.scale, k.records = scale, isRecord && len(flat.In.Fields) > 1
	if len(k.fullStep().insts) <= shortStep && len(flat.In.Fields) <= mostInterleaved {
		k.unroll = unrollFactor
	}
	return k, op
}

func (k *kernel) fullStep() *Program { return lower(k.Target, k.op, Access{Count: k.lanes}) }

var contiguousParams = []Scalar{Dst, Left, Right, N}

func (k *kernel) compileContiguous() Function {
	return k.function("Contiguous", contiguousParams, 0, k.fullStep(), func() {
		k.scaleLength(N)
		k.contiguous()
	})
}

func (k *kernel) compileStrided() Function {
	return k.function("Strided", []Scalar{Dst, Left, Right, Count, Block, DstStride, LeftStride, RightStride}, 0, k.fullStep(), func() {
		k.scaleLength(Block)
		k.strided()
	})
}

func (k *kernel) scaleLength(length Scalar) {
	if k.scale > 1 {
		k.Scale(length, length, k.scale)
	}
}

func (k *kernel) emit(p *Program) { emit(k.Target, p, k.pinned, k.held) }
func (k *kernel) step(at Access)  { k.emit(lower(k.Target, k.op, at)) }

// loop writes: for counter >= n { body; counter -= n }.
func (k *kernel) loop(name string, counter Scalar, n int, body func()) {
	k.JumpIf(counter, Below, n, name+"_done")
	k.repeat(name, counter, n, body)
}

// repeat is loop, with the first turn certain.
func (k *kernel) repeat(name string, counter Scalar, n int, body func()) {
	k.Label(name)
	body()
	k.AddConst(counter, -n)
	k.JumpIf(counter, AtLeast, n, name)
	k.Label(name + "_done")
}

// contiguous is adjacent, laid out so that a short input takes few branches, and with more loops for a long one.
func (k *kernel) contiguous() {
	if k.unroll == 1 {
		k.adjacent()
		return
	}
	unrolled := k.unroll * k.lanes
	k.JumpIf(N, AtLeast, unrolled, "long")
	k.Label("short")
	k.steps("vector", k.lanes)
	k.JumpIf(N, AtLeast, 1, "rest")
	k.Return()
	k.Label("rest")
	k.tail()
	k.Return()

	k.Label("long")
	if m, ok := k.Target.(Masker); ok && len(k.op.Out.Fields) == 1 {
		k.alignDst(m, 4*unrolled)
	}
	if k.ReachesFar() && k.VectorBytes() <= widestPaired {
		k.pairs()
	}
	switch {
	case !k.ReachesFar():
		k.steps("unrolled", unrolled)
	case k.compact && k.VectorBytes() <= widestPaired: // the pairs have taken the room of a second loop
		k.wide(unrolled)
	default:
		k.wide(2 * unrolled)
		k.steps("unrolled", unrolled)
	}
	k.JumpIf(N, AtLeast, 1, "short")
}

// wide is steps with an aligned loop.
func (k *kernel) wide(n int) {
	k.JumpIf(N, Below, n, "wide_done")
	k.AlignLoop()
	k.repeat("wide", N, n, func() {
		if t, ok := k.Target.(NaNTester); ok && isFloatMax(k.op) {
			k.emit(k.maxThenNaNs(t, n/k.lanes))
		} else {
			k.cover(0, n)
		}
		k.skip(n)
	})
}

// steps takes n elements off N for as long as it has so many.
func (k *kernel) steps(name string, n int) { k.loop(name, N, n, func() { k.consume(n) }) }

// pairs works at two places of an input that is too long for the caches of a core.
// One prefetcher then runs while the other starts again on a new page.
func (k *kernel) pairs() {
	width := 2 * k.lanes
	half := pairedBytes / 2 / max(k.op.In.Size(), k.op.Out.Size()) / width * width
	k.loop("halves", N, 2*half, func() {
		k.Scale(Count, N, 0)
		k.AddConst(Count, half)
		k.repeat("pair", Count, width, func() {
			k.cover(half, width)
			k.consume(width)
		})
		k.skip(half)
	})
}

// adjacent handles N adjacent elements and leaves the pointers behind them.
func (k *kernel) adjacent() {
	if k.unroll > 1 && !k.compact {
		k.steps("unrolled", k.unroll*k.lanes)
	}
	k.steps("vector", k.lanes)
	k.tail()
}

// tail shrinks its steps: one overlapping the last would count twice in place.
func (k *kernel) tail() {
	if m, ok := k.Target.(Masker); ok {
		k.maskedTail(m)
		return
	}
	if len(k.op.In.Fields) > 1 {
		k.steps("tail", 1)
		return
	}
	k.shrinkingSteps(k.lanes / 2)
}

func (k *kernel) shrinkingSteps(longest int) {
	for n := longest; n > 0; n /= 2 {
		skip := fmt.Sprintf("tail%d_done", n)
		k.JumpIf(N, LacksBit, n, skip)
		k.consume(n)
		k.Label(skip)
	}
}

// cover writes the fewest steps that handle n adjacent elements, from an offset on.
func (k *kernel) cover(offset, n int) {
	for done, width := 0, k.lanes; done < n; done += width {
		for width > n-done {
			width /= 2
		}
		k.step(Access{Offset: offset + done, Count: width})
	}
}

func (k *kernel) consume(n int) {
	k.cover(0, n)
	k.skip(n)
}

func (k *kernel) skip(n int) {
	for p := Dst; p <= Right; p++ {
		k.AddConst(p, n*k.elementSize(p))
	}
}

func (k *kernel) elementSize(pointer Scalar) int {
	if pointer == Dst {
		return k.op.Out.Size()
	}
	return k.op.In.Size()
}

// strided handles Count blocks of Block elements.
func (k *kernel) strided() {
	if k.records {
		k.columnwise()
		k.anyBlocks()
		return
	}
	fixed := 1
	if len(k.op.In.Fields) == 1 {
		fixed = longestFixedBlock
		if k.compact {
			fixed /= 2
		}
		if m, ok := k.Target.(Masker); ok && k.op.In.Size() == k.op.Out.Size() {
			m.ShortStrides(k.op.In.Size(), k.lanes, k.window)
		}
	}
	for n := 1; n <= fixed; n++ {
		k.JumpIf(Block, Is, n, fmt.Sprint("block", n))
	}
	k.anyBlocks()
	for n := 1; n <= fixed; n++ {
		k.Return()
		k.Label(fmt.Sprint("block", n))
		if n == 1 {
			k.spacedElements()
		}
		k.fixedBlocks(n)
	}
}

func (k *kernel) anyBlocks() {
	for p := Dst; p <= Right; p++ { // adjacent moves over the block, so only the gap remains
		k.Scale(N, Block, -k.elementSize(p))
		k.Add(p.Stride(), N, 1)
	}
	k.loop("blocks", Count, 1, func() {
		k.Scale(N, Block, 1)
		k.adjacent()
		k.nextBlocks(1)
	})
}

func (k *kernel) fixedBlocks(n int) {
	k.loop(fmt.Sprint("each", n), Count, 1, func() {
		k.cover(0, n)
		k.nextBlocks(1)
	})
}

// spacedElements loads single elements lane by lane, which beats a gather.
func (k *kernel) spacedElements() {
	width := min(SpacedGroup, spacedBytes/k.op.In.Lane)
	if width == 1 {
		return
	}
	// Joining two lanes costs more than a second instruction of the op, where each has an address of its own.
	if isOneInstruction := len(k.op.Nodes()) == 3; width == 2 && isOneInstruction && k.ReachesFar() && !k.compact {
		width = 1
	}
	k.PrepareStrides()
	k.loop("spaced", Count, SpacedGroup, func() {
		for done := 0; done < SpacedGroup; done += width {
			k.step(Access{Offset: done, Count: width, Spaced: true})
		}
		k.nextBlocks(SpacedGroup)
	})
}

func (k *kernel) nextBlocks(n int) {
	for p := Dst; p <= Right; p++ {
		k.Add(p, p.Stride(), n)
	}
}

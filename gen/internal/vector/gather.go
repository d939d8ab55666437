package vector

import "github.com/allfold/allfold/gen/internal/ir"

// gatherAhead is how many elements early they are prefetched.
const gatherAhead = 256

// CompileGather writes the kernel that packs elements of a size, at the stride in bytes that Right points to.
func CompileGather(t Target, name string, size int) Function {
	const ahead, prefetchStride = Right, RightStride
	element := ir.Scalar(ir.Type{Kind: ir.Uint, Size: size})
	k := newKernel(t, ir.Op{Name: name, In: element, Out: element})
	move := func(offset, count int) *Program {
		p := newProgram(t, count*size)
		x := load(p, Access{Pointer: Left, Element: element, Offset: offset, Count: count, Spaced: count > 1})
		t.Store(p, Access{Pointer: Dst, Element: element, Offset: offset, Count: count}, []Value{x})
		return p
	}
	width := min(SpacedGroup, spacedBytes/size)
	prefetcher, prefetches := t.(Prefetcher)
	return k.function("", mapParams, 0, move(0, width), func() {
		k.LoadWord(LeftStride, Right)
		k.PrepareStrides()
		if prefetches {
			k.Scale(prefetchStride, LeftStride, 2)
			k.Scale(ahead, LeftStride, gatherAhead)
			k.Add(ahead, Left, 1)
		}
		k.loop("group", N, SpacedGroup, func() {
			for done := 0; done < SpacedGroup; done += width {
				k.emit(move(done, width))
			}
			for done := 0; prefetches && done < SpacedGroup; done += 2 {
				prefetcher.Prefetch(ahead, 0)
				k.Add(ahead, prefetchStride, 1)
			}
			k.Add(Left, LeftStride, SpacedGroup)
			k.AddConst(Dst, SpacedGroup*size)
		})
		k.loop("single", N, 1, func() {
			k.emit(move(0, 1))
			k.Add(Left, LeftStride, 1)
			k.AddConst(Dst, size)
		})
	})
}

package kernels

import (
	"slices"

	"golang.org/x/exp/constraints"

	"github.com/allfold/allfold/kernels/asm"
)

// ArgMax returns the element that [Max] would keep, and its index: a NaN wins, -0 is less
// than +0, and a tie goes to the first. An empty x is an error.
func ArgMax[T Real](x []T) (Loc[T], error) { return locate(x, Max[T]()) }

// ArgMin is [ArgMax] for [Min].
func ArgMin[T Real](x []T) (Loc[T], error) { return locate(x, Min[T]()) }

// A search cuts its input into up to mostGroups, of a multiple of groupUnit elements.
const mostGroups, groupUnit = 64, asm.WidestRow

// locate totals groups of x, and goes on in the first that has the winner. That costs
// little more than one Total, where carrying indices along would double the work.
func locate[T Real](x []T, op Op[T]) (Loc[T], error) {
	k := op.untyped()
	switch {
	case k.err != nil:
		return Loc[T]{}, k.err
	case len(x) == 0:
		return Loc[T]{}, badArgument("x is empty; want at least one element")
	}
	var winner T
	var room [mostGroups]T
	for first, rest := 0, x; ; {
		group, candidates := ((len(rest)-1)/(mostGroups*groupUnit)+1)*groupUnit, rest
		if len(rest) > group {
			candidates = totalGroups(&room, rest, group, op)
		}
		if len(rest) == len(x) {
			winner, _ = Total(forBuiltin(candidates), op) // it has been checked, as in totalGroups
		}
		i := indexOf(candidates, winner, &encodings[k.kind])
		if len(rest) <= group {
			return Loc[T]{x[first+i], first + i}, nil
		}
		first, rest = first+i*group, rest[i*group:][:min(group, len(rest)-i*group)]
	}
}

// totalGroups returns the totals of x in groups, of which the last may be shorter.
func totalGroups[T Real](dst *[mostGroups]T, x []T, group int, op Op[T]) []T {
	k, done := op.untyped(), 0
	if k.totals != nil && group <= asm.LongestBlock {
		done = len(x) / group
		k.totalBlocks(nil, forAssembly(dst), base(x), base(x), done, group, group*k.size)
	}
	for ; done*group < len(x); done++ {
		dst[done], _ = Total(x[done*group:min(len(x), (done+1)*group)], op)
	}
	return dst[:done]
}

// indexOf returns the first place of winner's bits, or of any NaN if it is one.
func indexOf[T Real](x []T, winner T, e *encoding) int {
	switch sizeOf[T]() {
	case 1:
		return indexOfBits(reinterpret[uint8](x), as[uint8](winner), e)
	case 2:
		return indexOfBits(reinterpret[uint16](x), as[uint16](winner), e)
	case 4:
		return indexOfBits(reinterpret[uint32](x), as[uint32](winner), e)
	}
	return indexOfBits(reinterpret[uint64](x), as[uint64](winner), e)
}

func indexOfBits[U constraints.Unsigned](x []U, winner U, e *encoding) int {
	if isNaN := func(bits U) bool { return bits<<1 > U(e.greatest)<<1 }; e.isFloat && isNaN(winner) {
		return slices.IndexFunc(x, isNaN)
	}
	return slices.Index(x, winner)
}

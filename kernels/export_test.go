package kernels

import (
	"testing"

	"github.com/allfold/allfold/kernels/asm"
)

const RaceEnabled = raceEnabled

var ChooseISA = chooseISA

// EachISA runs test with the portable kernels, and again with assembly if this machine has some.
func EachISA(t *testing.T, test func(*testing.T)) {
	families := map[*family]*asm.Table{
		&sums: &asm.Sum, &products: &asm.Prod, &maxima: &asm.Max, &minima: &asm.Min,
		&ands: &asm.And, &ors: &asm.Or, &xors: &asm.Xor, &maxLocs: &asm.MaxLoc, &minLocs: &asm.MinLoc,
	}
	use := func(name string) {
		isa = name
		for f, table := range families {
			*f = newFamily(f[0].name, table)
		}
	}
	defer use(isa)
	use(generic)
	t.Run(isa, test)
	if use(bestISA()); isa != generic {
		t.Run(isa, test)
	}
}

package kernels

import "testing"

const RaceEnabled = raceEnabled

var ChooseISA = chooseISA

// EachISA runs test under the chosen instruction set, and each that ranks below it.
func EachISA(t *testing.T, test func(*testing.T)) {
	use := func(ranked []string) {
		usable = ranked
		installBuiltins()
	}
	all := usable
	defer use(all)
	for i := range all {
		use(all[i:])
		t.Run(ISA(), test)
	}
}

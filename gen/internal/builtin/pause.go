package main

import (
	"errors"

	"github.com/allfold/allfold/gen/internal/emit"
)

// addPause adds the hint that a CPU is in a spin loop.
func addPause(pkg *emit.Package) error {
	function := func(instruction string) string {
		return "#include \"textflag.h\"\n\n// func Pause()\nTEXT ·Pause(SB), NOSPLIT, $0-0\n\t" + instruction + "\n\tRET\n"
	}
	pkg.AddAssemblyText("pause_amd64.s", function("PAUSE"))
	pkg.AddAssemblyText("pause_arm64.s", function("ISB $15")) // YIELD takes no time on a core with one thread

	const comment = "// Pause delays a spin loop by some tens of cycles, which the core's other thread may use.\n"
	const twin = `//
//go:noinline
func Pause() {
	for range 32 {
	}
}
`
	return errors.Join(
		pkg.AddGo("pause_asm.go", "(amd64 || arm64) && !purego", nil, comment+"func Pause()\n"),
		pkg.AddGo("pause_noasm.go", "!(amd64 || arm64) || purego", nil, comment+twin),
	)
}

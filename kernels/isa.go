package kernels

import (
	"os"
	"runtime"
	"strings"

	"github.com/klauspost/cpuid/v2"

	"github.com/allfold/allfold/kernels/asm"
)

const generic = "generic"

var isa, errISA = chooseISA(os.Getenv("ALLFOLD_ISA"), bestISA())

// ISA returns the instruction set that the kernels use: "avx2", "neon" or "generic".
func ISA() string { return isa }

func bestISA() string {
	switch {
	case asm.Sum[asm.Float64].Vector == nil:
		return generic
	case runtime.GOARCH == "arm64":
		return "neon"
	case cpuid.CPU.Supports(cpuid.AVX, cpuid.AVX2, cpuid.F16C):
		return "avx2"
	}
	return generic
}

func chooseISA(setting, best string) (string, error) {
	switch strings.ToLower(strings.TrimSpace(setting)) {
	case "", "auto", best:
		return best, nil
	case generic:
		return generic, nil
	}
	return generic, badArgument("ALLFOLD_ISA is %q; want auto or generic (auto means %s here)", setting, best)
}

// accelerate replaces k's portable loop with assembly, if there is some and it may run.
func (k *kernel) accelerate(contiguous asm.Contiguous, strided asm.Strided) {
	if k.err == nil {
		k.err = errISA
	}
	if isa != generic && contiguous != nil {
		k.contiguous, k.strided, k.assembly = contiguous, strided, true
	}
}

package kernels

import (
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/klauspost/cpuid/v2"

	"github.com/allfold/allfold/kernels/asm"
)

const generic = "generic"

// targets ranks the instruction sets, best first. Each needs the features of those after it on its architecture too.
var targets = []struct {
	name, architecture string
	features           []cpuid.FeatureID
}{
	{"avx512", "amd64", []cpuid.FeatureID{cpuid.AVX512F, cpuid.AVX512VL, cpuid.AVX512DQ, cpuid.AVX512BW, cpuid.BMI2}},
	{"avx2", "amd64", []cpuid.FeatureID{cpuid.AVX, cpuid.AVX2, cpuid.F16C}},
	{"neon", "arm64", nil},
}

// usable is the instruction sets that may run, best first. The last is generic.
var usable, errISA = chooseISA(os.Getenv("ALLFOLD_ISA"), supportedISAs())

// ISA returns the instruction set that the kernels use: "avx512", "avx2", "neon" or "generic".
func ISA() string { return usable[0] }

func supportedISAs() []string {
	supported := []string{generic}
	for _, t := range slices.Backward(targets) {
		if t.architecture != runtime.GOARCH {
			continue
		}
		if asm.Sum[asm.Float64].Assembly == nil || !cpuid.CPU.Supports(t.features...) {
			break
		}
		supported = slices.Insert(supported, 0, t.name)
	}
	return supported
}

func chooseISA(setting string, supported []string) ([]string, error) {
	name := strings.ToLower(strings.TrimSpace(setting))
	if name == "" || name == "auto" {
		return supported, nil
	}
	if i := slices.Index(supported, name); i >= 0 {
		return supported[i:], nil
	}
	return []string{generic}, badArgument("ALLFOLD_ISA is %q; want auto or one that runs here: %s", setting, strings.Join(supported, ", "))
}

// accelerate replaces k's portable loop with the best of some assembly that may run.
func (k *kernel) accelerate(all []asm.Assembly) {
	if k.err == nil {
		k.err = errISA
	}
	for _, isa := range usable {
		if i := slices.IndexFunc(all, func(a asm.Assembly) bool { return a.ISA == isa }); i >= 0 && k.err == nil {
			k.contiguous, k.strided, k.assembly = all[i].Contiguous, all[i].Strided, true
			if all[i].Scan != nil {
				k.scan = mapping{all[i].Scan, true}
			}
			if k.order == Commutative {
				k.totals = all[i].Totals
			}
			return
		}
	}
}

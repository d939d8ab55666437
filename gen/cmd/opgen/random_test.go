package main

import (
	"encoding/binary"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/allfold/allfold/gen/internal/asmcheck"
	"github.com/allfold/allfold/kernels"
)

var seed = flag.Uint64("seed", 1, "for the random functions")

// The random package's own test. It holds each op to the interpreter's answers, as bytes.
const randomTest = `package p

import (
	"encoding/binary"
	"fmt"
	"testing"

	"github.com/allfold/allfold/kernels"
)

func interpreted[T any](t *testing.T, op kernels.Op[T], data string) {
	all := make([]T, len(data)/binary.Size(new(T)))
	binary.Decode([]byte(data), binary.LittleEndian, all)
	n := len(all) / 3
	got := make([]T, n)
	if err := kernels.Reduce(got, all[:n], all[n:2*n], op); err != nil || fmt.Sprint(got) != fmt.Sprint(all[2*n:]) {
		t.Errorf("%s on %s: %v\n got %v\nwant %v", op.Name(), kernels.ISA(), err, got, all[2*n:])
	}
}

func TestInterpreted(t *testing.T) {
`

type randomPackage struct {
	rng          *rand.Rand
	source, test strings.Builder
}

// addFunctions adds ops on 1 to 4 fields of T. The last has more live values than there are registers.
func addFunctions[T number](p *randomPackage, special func(*grammar[T], term[T, T], term[T, T]) term[T, T]) {
	for fields := 1; fields <= 4; fields++ {
		g := &grammar[T]{Rand: p.rng, fields: fields, special: special}
		for i := range 2 * fields {
			g.variables = append(g.variables, fmt.Sprintf("%c[%d]", "lr"[i/fields], i%fields))
		}
		locals, statements, text := 2, 3, ""
		if fields == 4 {
			locals, statements = 30, 14
		}
		var initial []term[T, T]
		for i := range locals {
			initial = append(initial, g.expression(1))
			g.variables = append(g.variables, fmt.Sprint("x", i))
			text += fmt.Sprintf("x%d := %s\n_ = x%[1]d\n", i, initial[i].text)
		}
		body := g.block(statements, 2, true)
		name := fmt.Sprintf("%Tx%d", T(0), fields)
		text = fmt.Sprintf("\n//allfold:op Op%[1]s noncommutative\nfunc f%[1]s(l, r element) element {\n%s%s}\n", name, text, body.text)
		p.source.WriteString(strings.NewReplacer("element", fmt.Sprintf("[%d]%T", fields, T(0)), "lane", fmt.Sprintf("%T", T(0))).Replace(text))

		var left, right, want []T
		for range 101 {
			var v []T
			for range 2 * fields {
				v = append(v, randomInput[T](p.rng))
			}
			left, right = append(left, v[:fields]...), append(right, v[fields:]...)
			for _, x := range initial {
				v = append(v, x.eval(v))
			}
			want = append(want, body.eval(v)...)
		}
		data, _ := binary.Append(nil, binary.LittleEndian, slices.Concat(left, right, want))
		fmt.Fprintf(&p.test, "interpreted(t, Op%s(), %q)\n", name, data)
	}
}

func randomInput[T number](rng *rand.Rand) T {
	switch isFloat := T(1)/2 != 0; {
	case rng.IntN(2) == 0:
		return T(rng.IntN(5)) - 2
	case !isFloat:
		return T(rng.Uint64())
	case rng.IntN(10) == 0:
		return T([]float64{math.NaN(), math.Inf(-1), math.Copysign(0, -1)}[rng.IntN(3)])
	}
	return T(rng.NormFloat64())
}

func TestRandomFunctions(t *testing.T) {
	p := &randomPackage{rng: rand.New(rand.NewPCG(*seed, 0))}
	addFunctions(p, integerOperation[int8])
	addFunctions(p, integerOperation[int16])
	addFunctions(p, integerOperation[int32])
	addFunctions(p, integerOperation[int64])
	addFunctions(p, integerOperation[uint8])
	addFunctions(p, integerOperation[uint16])
	addFunctions(p, integerOperation[uint32])
	addFunctions(p, integerOperation[uint64])
	addFunctions(p, floatOperation[float32])
	addFunctions(p, floatOperation[float64])

	dir := newPackage(t)
	files := mustGenerate(t, dir, "package p\n\nimport \"math\"\n\nvar _ = math.Abs\n"+p.source.String()+uniformOps)
	write(t, dir, "interpreted_test.go", randomTest+p.test.String()+"}\n")
	asmcheck.Dir(t, dir)
	for _, arch := range []string{"avx512_amd64", "avx2_amd64", "neon_arm64"} {
		if !slices.ContainsFunc([]string{"int8", "uint64", "float32", "float64"}, func(lane string) bool {
			return strings.Contains(files["op"+lane+"x4_opgen_"+arch+".s"], "SP)")
		}) {
			t.Errorf("nothing ran out of registers on %s", arch)
		}
	}
	mustPass(t, dir, "test -vet=asmdecl", "ALLFOLD_ISA=generic test -vet=off -run Interpreted")
	if runtime.GOARCH == "arm64" {
		return
	}
	if kernels.ISA() == "avx512" {
		mustPass(t, dir, "ALLFOLD_ISA=avx2 test -vet=off")
	}
	if _, err := exec.LookPath("qemu-aarch64"); err != nil && os.Getenv("CI") == "" {
		t.Skip("NEON needs qemu-aarch64")
	}
	mustPass(t, dir, "GOARCH=arm64 test -vet=asmdecl -exec qemu-aarch64")
}

// uniformOps have one formula for all fields, which random functions never do.
const uniformOps = `
//allfold:op MatrixOp noncommutative
func matrix(l, r [4]float32) [4]float32 {
	return [4]float32{l[0]*r[0] + l[1]*r[2], l[0]*r[1] + l[1]*r[3], l[2]*r[0] + l[3]*r[2], l[2]*r[1] + l[3]*r[3]}
}

//allfold:op CrossOp noncommutative
func cross(l, r [2]int8) [2]int8 { return [2]int8{1: max(l[0], r[1]>>1), 0: max(l[1], r[0]>>1)} }

//allfold:op PairOp commutative
func pair(l, r [2]float32) [2]float32 { return [2]float32{l[0] + r[0], l[1] + r[1]} }

//allfold:op SaturatingOp commutative
func saturating(l, r uint8) uint8 {
	if l+r < l {
		return 255
	}
	return l + r
}

//allfold:op TripleOp commutative
func triple(l, r [3]uint16) [3]uint16 { return [3]uint16{l[0] + r[0], l[1] + r[1], l[2] + r[2]} }
`

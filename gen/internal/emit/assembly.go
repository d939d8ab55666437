package emit

import (
	"errors"
	"fmt"
	"strings"

	"github.com/allfold/allfold/gen/internal/ir"
	"github.com/allfold/allfold/gen/internal/neon"
	"github.com/allfold/allfold/gen/internal/vector"
	"github.com/allfold/allfold/gen/internal/x86"
)

// The build constraints under which a package has its assembly, and has not.
const (
	WithAssembly    = "(amd64 || arm64) && !purego"
	WithoutAssembly = "!(amd64 || arm64) || purego"
)

var architectures = []struct {
	name    string
	targets []func() vector.Target
}{
	{"amd64", []func() vector.Target{x86.NewAVX512, x86.NewAVX2}},
	{"arm64", []func() vector.Target{neon.New}},
}

// An Architecture is the targets of one GOARCH, while they are being written.
type Architecture struct {
	targets []vector.Target
	pointer string
	stubs   strings.Builder
}

// AddAssembly adds a file of assembly for each target, and a Go file for each architecture. compile
// writes the functions, and returns the Go that refers to them. Their pointers are of the given type.
func (p *Package) AddAssembly(stem, pointer string, imports map[string]string, compile func(*Architecture) string) (failures error) {
	for _, arch := range architectures {
		a := &Architecture{pointer: pointer}
		for _, open := range arch.targets {
			a.targets = append(a.targets, open())
		}
		code := compile(a)
		failures = errors.Join(failures, p.AddGo(stem+"_"+arch.name+".go", "!purego", imports, code+"\n"+a.stubs.String()))
		for _, t := range a.targets {
			text, err := t.Text()
			p.AddAssemblyText(stem+"_"+isa(t)+"_"+arch.name+".s", text)
			failures = errors.Join(failures, err)
		}
	}
	return failures
}

// AddAssemblyText adds one file of assembly.
func (p *Package) AddAssemblyText(file, text string) { p.Files[file] = []byte(p.top("!purego") + text) }

func isa(t vector.Target) string { return strings.ToLower(t.Name()) }

// Op writes op's kernels, with any further ones, and returns the elements of a slice of kernels.Assembly.
func (a *Architecture) Op(op ir.Op, further ...func(vector.Target, ir.Op) vector.Function) string {
	var w strings.Builder
	for _, t := range a.targets {
		fmt.Fprintf(&w, "{ISA: %q", isa(t))
		functions := vector.Compile(t, op)
		for _, compile := range further {
			functions = append(functions, compile(t, op))
		}
		for _, f := range functions {
			fmt.Fprintf(&w, ", %s: %s", f.Role, a.declare(f))
		}
		w.WriteString("},\n")
	}
	return w.String()
}

// Kernel writes one function, and returns the elements of a map from ISA to it.
func (a *Architecture) Kernel(compile func(vector.Target) vector.Function) string {
	var w strings.Builder
	for _, t := range a.targets {
		fmt.Fprintf(&w, "%q: %s,\n", isa(t), a.declare(compile(t)))
	}
	return w.String()
}

func (a *Architecture) declare(f vector.Function) (name string) {
	var pointers, integers []string
	for _, p := range f.Params {
		if p.IsPointer() {
			pointers = append(pointers, p.String())
		} else {
			integers = append(integers, p.String())
		}
	}
	fmt.Fprintf(&a.stubs, "//go:noescape\nfunc %s(%s %s, %s int)\n\n", f.Name, strings.Join(pointers, ", "), a.pointer, strings.Join(integers, ", "))
	return f.Name
}

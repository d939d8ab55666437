package main

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// newPackage makes a package inside this module, so that it finds the library.
func newPackage(t *testing.T) string {
	if err := os.MkdirAll("testdata", 0o777); err != nil {
		t.Fatal(err)
	}
	dir, err := os.MkdirTemp("testdata", "scratch")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

func write(t *testing.T, dir, name, text string) {
	if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

func contents(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	paths, _ := filepath.Glob(filepath.Join(dir, "*"))
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files[filepath.Base(path)] = string(text)
	}
	return files
}

// goCommand runs go in dir. Words that come first and hold "=" are variables.
func goCommand(dir, line string) (string, error) {
	words := strings.Fields(line)
	first := slices.IndexFunc(words, func(w string) bool { return !strings.Contains(w, "=") })
	cmd := exec.Command("go", words[first:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), words[:first]...)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func mustPass(t *testing.T, dir string, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if out, err := goCommand(dir, line); err != nil {
			t.Fatalf("%s: %v\n%s", line, err, out)
		}
	}
}

func mustGenerate(t *testing.T, dir, source string) map[string]string {
	t.Helper()
	write(t, dir, "ops.go", source)
	if err := generate(dir); err != nil {
		t.Fatal(err)
	}
	return contents(t, dir)
}

func TestRegenerating(t *testing.T) {
	const source = `package p

var early = AddOp() // used before it exists, and before any init function

type pair struct{ a, b int }

// allfold:op  AddOp  Commutative
func add(l, r pair) pair { return pair{b: l.b + r.b, a: l.a + r.a} }
`
	dir := newPackage(t)
	first := mustGenerate(t, dir, source+"\n//allfold:op SubOp commutative\nfunc sub(l, r float64) float64 { return l - r }\n")
	if out, err := goCommand(dir, "test"); err == nil || !strings.Contains(out, "SubOp is marked commutative") {
		t.Errorf("a false claim gave %v:\n%s", err, out)
	}
	edited := mustGenerate(t, dir, strings.NewReplacer("pair", "couple", "l.a + r.a", "l.a * r.a").Replace(source))
	if len(first) != 19 || len(edited) != 10 {
		t.Errorf("files before and after removing an op: %v, %v", slices.Sorted(maps.Keys(first)), slices.Sorted(maps.Keys(edited)))
	}
	if again := mustGenerate(t, dir, edited["ops.go"]); !maps.Equal(again, edited) {
		t.Error("a second run wrote something else")
	}
	mustPass(t, dir, "test", "vet", "GOARCH=386 vet", "GOOS=windows GOARCH=amd64 build")

	write(t, dir, "ops.go", strings.Replace(edited["ops.go"], "l.a * r.a", "l.a | r.a", 1))
	if out, err := goCommand(dir, "test"); err == nil {
		t.Errorf("output that is out of date passed:\n%s", out)
	}
}

func TestUpgradingFromTheFirstFormat(t *testing.T) {
	dir := newPackage(t)
	for name, text := range contents(t, "../../internal/fixture/v1") {
		write(t, dir, name, text)
	}
	write(t, dir, "a.go", "package v1\n\n//go:generate go run ../..\n")
	mustPass(t, dir, "generate", "vet")
	if !strings.Contains(contents(t, dir)["hullop_opgen_amd64.go"], "avx512") {
		t.Error("the ops were not generated again")
	}
}

func TestRejections(t *testing.T) {
	op := func(signature, body string) string {
		return "//allfold:op Op commutative\nfunc f" + signature + " {\n" + body + "\n}"
	}
	ints := func(body string) string { return op("(l, r int32) int32", body) }
	dir := newPackage(t)
	for source, want := range map[string]string{
		ints("for range 2 { l += r }; return l"):                          "4:1: a for loop",
		ints("switch { default: return l }"):                              "4:1: a switch",
		ints("return l << r"):                                             "4:13: the shift count r",
		ints("return l % r"):                                              "4:8: integer division by r",
		ints("return f(r, l)"):                                            "4:8: the call of f",
		ints("return int32(int64(l) * 2)"):                                "4:14: a value of type int64",
		ints("return int32(float32(l))"):                                  "4:14: the conversion from int32 to float32",
		ints("return l + g") + "\nvar g int32":                            "4:12: the package-level name g",
		ints("g = l; return l") + "\nvar g int32":                         "4:1: the package-level variable g",
		ints("p := &l; return *p"):                                        "4:6: the expression &l",
		ints("return l") + "\nvar Op int":                                 "2:1: the name Op is taken",
		op("(l, r [2]int8) [2]int8", "l[r[0]] = 1; return l"):             "4:3: the index r[0]",
		op("(l, r [5]int8) [5]int8", "return l"):                          "3:13: the element type [5]int8",
		op("(l, r m) m", "return l") + "\ntype m struct{a int8; b uint8}": "3:13: the element type m",
		op("(l int8, r uint8) int8", "return l"):                          "3:6: the signature",
		"//allfold:op Op\nfunc f() {}":                                    "2:1: the directive",
		"//allfold:op Op commutative\nvar f int":                          "2:1: the directive must stand",
		"import \"C\"\n" + ints("return l"):                               "2:8: cgo",
	} {
		write(t, dir, "ops.go", "package p\n"+source+"\n")
		err := generate(dir)
		if pattern := "(?s)ops.go:" + regexp.QuoteMeta(want) + ".*kernels.NewOp"; err == nil || !regexp.MustCompile(pattern).MatchString(err.Error()) {
			t.Errorf("%s\ngot %v\nwant %s", source, err, want)
		}
		if files := contents(t, dir); len(files) != 1 {
			t.Fatalf("%s\nwrote %d files", source, len(files)-1)
		}
	}
}

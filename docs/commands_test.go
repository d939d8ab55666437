package docs_test

import (
	"net"
	"regexp"
	"strings"
	"testing"
)

// commands are the blocks for a shell, in an order in which each has what it needs.
var commands = []struct {
	reference string
	program   string // under testdata, whose module it runs in; or else it runs in the clone
	then      string // more commands
	want      string // a regular expression for the output
}{
	{"README.md make test", "", "", `verified\n(.|\n)*go test`},
	{"README.md go get", "readme", "", `(\[4 6\]\n){4}$`},
	{"README.md go mod edit", "readme", "go run .", `(\[4 6\]\n){4}$`},
	{"running.md go install", "program", "", `(sum 6 on 4 ranks\n){4}$`},
	{"launcher.md ARG...", "program", "", `^(sum 6 on 4 ranks\n){4}$`},
	{"launcher.md -nnodes", "program", "wait $!", `^(sum 120 on 16 ranks\n){16}$`},
	{"launcher.md training -kill", "program", "", `restart 1 of 1\n64 weights after 150 steps on 4 ranks: verified`},
	{"launcher.md cg.json", "program", "", `315 iterations, \|x\|² = 0x1.221126cd590bdp\+11.*verified\n.*wrote cg.json`},
	{"opgen.md go get", "ops", "go get . && go test .", `ok\s+example.com/ops`},
	{"performance.md make bench", "", "", `cmd/compare`},
	{"performance.md ./collbench", "", "rm collbench", `pairwise`},
}

func TestCommands(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles the library and its tools as a new machine would")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	listener.Close()
	env := publish(t)
	places := map[string]place{"": {clone, env[len(env)-2:]}}
	for _, program := range []string{"readme", "program", "ops"} {
		places[program] = newModule(t, program, env...)
	}
	places[""].run(t, "go install ./coll/examples/cg ./coll/examples/training")
	places["program"].run(t, "go get "+library+"/coll && echo secret >token")
	local := strings.NewReplacer(
		"/path/to/allfold", clone, "~/.job-token", "token", "host0:7000", listener.Addr().String(), "# on host0", "&",
		"make ", "make -n ", // this test is one of make's, and the benchmarks take many minutes
	)
	for _, c := range commands {
		b := find(t, c.reference)
		script := b.text
		if b.language == "console" {
			script = regexp.MustCompile(`^\$ (.*\n)`).FindStringSubmatch(script)[1]
		}
		if out := places[c.program].run(t, local.Replace(script)+c.then); !regexp.MustCompile(c.want).MatchString(out) {
			t.Errorf("%s printed\n%s\nwant %s", script, out, c.want)
		}
	}
}

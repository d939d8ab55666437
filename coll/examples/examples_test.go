package examples

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestExamplesVerifyThemselves(t *testing.T) {
	dir := t.TempDir()
	if out, err := exec.Command("go", "build", "-o", dir, "./...", "../cmd/allfoldrun").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, launcher := range [][]string{nil, {filepath.Join(dir, "allfoldrun"), "-keep-going", "-n", "4"}} {
		if out := verifies(t, append(launcher, filepath.Join(dir, "training"), "-kill", "0")...); !strings.Contains(out, "on 3 ranks") {
			t.Errorf("training did not shrink:\n%s", out)
		}
	}
	for _, victim := range []string{"0", "2"} {
		out := verifies(t, filepath.Join(dir, "allfoldrun"), "-max-restarts", "1", "-n", "4", filepath.Join(dir, "training"), "-kill", victim)
		if !strings.Contains(out, "on 4 ranks") || strings.Count(out, "restart 1 of 1") != 1 {
			t.Errorf("training did not replace rank %s alone:\n%s", victim, out)
		}
	}
	results := map[string]bool{}
	for _, ranks := range []string{"1", "3", "8"} {
		_, result, _ := strings.Cut(verifies(t, filepath.Join(dir, "cg"), "-n", ranks), " "+ranks+" ranks: ")
		results[result] = true
	}
	if len(results) != 1 || results[""] {
		t.Errorf("cg depends on the number of ranks: %v", results)
	}
	for _, launcher := range []string{"", filepath.Join(dir, "allfoldrun") + " -n 3", "mpiexec.hydra -launcher fork -iface lo -n 3"} {
		words := strings.Fields(launcher)
		if _, err := exec.LookPath("mpiexec.hydra"); err != nil && strings.HasPrefix(launcher, "mpiexec") && os.Getenv("CI") == "" {
			t.Skip("mpiexec.hydra is not installed")
		}
		for _, name := range []string{"ep", "cg", "training", "coupled", "stats", "table", "heat", "wordcount"} {
			verifies(t, append(words, filepath.Join(dir, name), "-n", "3")...)
		}
	}
}

func verifies(t *testing.T, command ...string) string {
	out, err := exec.Command(command[0], command[1:]...).CombinedOutput()
	if err != nil || strings.Count(string(out), ": verified") != 1 {
		t.Errorf("%v: %v\n%s", command, err, out)
	}
	return string(out)
}

package examples

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestExamplesVerifyThemselves(t *testing.T) {
	dir := t.TempDir()
	if out, err := exec.Command("go", "build", "-o", dir, "./...").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, name := range []string{"ep", "cg", "training", "coupled", "stats"} {
		out, err := exec.Command(filepath.Join(dir, name), "-n", "3").CombinedOutput()
		if err != nil || strings.Count(string(out), ": verified") != 1 {
			t.Errorf("%s: %v\n%s", name, err, out)
		}
	}
}

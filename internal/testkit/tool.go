package testkit

import (
	"os"
	"os/exec"
	"testing"
)

// Tool finds the first of some programs. Without one the test is skipped, except in CI.
func Tool(t *testing.T, names ...string) string {
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("CI") != "" {
		t.Fatalf("%s is not installed", names[0])
	}
	t.Skipf("%s is not installed", names[0])
	return ""
}

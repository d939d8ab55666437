package suite

import (
	"os"
	"testing"
)

func TestMain(m *testing.M) {
	if name := os.Getenv("TEST_PROGRAM"); name != "" {
		forcePaths()
		os.Exit(runProgram(name))
	}
	os.Exit(m.Run())
}

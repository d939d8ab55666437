package suite

import (
	"flag"
	"fmt"
	"os"
	"runtime"
	"testing"
)

func TestMain(m *testing.M) {
	if name := os.Getenv("TEST_PROGRAM"); name != "" {
		forcePaths()
		os.Exit(runProgram(name))
	}
	// The parallel tests mostly sit out timeouts, so more of them fit than there are CPUs.
	flag.Set("test.parallel", fmt.Sprint(max(4, runtime.GOMAXPROCS(0))))
	os.Exit(m.Run())
}

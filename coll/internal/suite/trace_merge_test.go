//go:build linux

package suite

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/internal/testkit"
)

func init() {
	programs["tight loop"] = joined(func(ctx context.Context, c *coll.Comm) (err error) {
		for i := 0; i < 5000 && err == nil; i++ {
			if i == 300 {
				rankSignals().raise("written")
			}
			err = coll.Barrier(ctx, c)
		}
		return err
	})
}

// A kill can end a write at any page boundary. Beside a real one, this tries each byte of a file's start.
func TestDocumentedMergeOfKilledRanksTraces(t *testing.T) {
	t.Parallel()
	testkit.Tool(t, "jq")
	manual, err := os.ReadFile("../../../docs/observing.md")
	if err != nil {
		t.Fatal(err)
	}
	work, s := t.TempDir(), signals(t.TempDir())
	dir := filepath.Join(work, "DIR")
	rank := newJob(t, "tight loop", 1, "ALLFOLD_TRACE="+dir, "TEST_READY="+string(s)).start(0)
	if err := s.await("written"); err != nil {
		t.Error(err)
	}
	time.Sleep(time.Millisecond)
	rank.Process.Kill()
	rank.Wait()
	files, _ := filepath.Glob(filepath.Join(dir, "*.json"))
	if len(files) != 1 {
		t.Fatalf("the rank has left %v\n%s", files, &rank.output)
	}
	text, _ := os.ReadFile(files[0])
	calls := func(text []byte) int { return len(regexp.MustCompile(`"ph":"X".*}}`).FindAll(text, -1)) }
	want := calls(text)
	if want < 256 {
		t.Fatalf("the file has %d of 300 calls or more", want)
	}
	for n := range 400 {
		want += calls(text[:n])
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint("cut-", n, ".json")), text[:n], 0o600); err != nil {
			t.Fatal(err)
		}
	}

	merge := exec.Command("sh", "-c", string(regexp.MustCompile(`jq .*DIR/\*\.json`).Find(manual)))
	var complaints bytes.Buffer
	merge.Dir, merge.Stderr = work, &complaints
	merged, err := merge.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s", merge, err, &complaints)
	}
	var events []traced
	if err := json.Unmarshal(merged, &events); err != nil {
		t.Fatal(err)
	}
	got := 0
	for _, e := range events {
		if e.Ph == "X" {
			got++
		}
	}
	if got != want {
		t.Errorf("the merged trace has %d calls, want %d", got, want)
	}
}

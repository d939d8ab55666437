//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestMergeTraces(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"0.json": `[
{"ph":"M","name":"process_name","pid":0,"args":{"name":"rank 0"}},
{"ph":"X","name":"Barrier","pid":0,"ts":1,"dur":2,"args":{"waited":1,"for":1}},
{"ph":"X","name":"Bcast","pid":0,"ts":5,"dur":1000,"args":{"waited":0,"label":"a,\"b\n"}}
]
`,
		"1.json": "[\n" + strings.Repeat("x", 2*maxEvent) + `
{"ph":"X","name":"Bcast","pid":1,"ts":1,"dur":3001,"args":{"waited":2500,"for":0}},
{"ph":"X","name":"Bcast","pid":1,"ts":9,"dur":7,"args":{"wai`,
		"2.json": "",
		"other":  `{"ph":"X","name":"Other"}`,
	} {
		if err := os.WriteFile(dir+"/"+name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var merged, table bytes.Buffer
	s, err := mergeTraces(&merged, dir)
	if err != nil {
		t.Fatal(err)
	}
	var events []event
	if err := json.Unmarshal(merged.Bytes(), &events); err != nil || len(events) != 4 {
		t.Errorf("got %d events and %v, want 4:\n%s", len(events), err, &merged)
	}
	const want = `allfoldrun: wrote FILE; times are summed over this host's ranks
call     calls  time  mean  longest  waiting
Bcast    2      4ms   2ms   3ms      2.5ms
Barrier  1      2µs   2µs   2µs      1µs

waited for  calls  time   mean   longest
rank 0      1      2.5ms  2.5ms  2.5ms
rank 1      1      1µs    1µs    1µs
`
	s.print(&table, "FILE")
	if table.String() != want {
		t.Errorf("got\n%swant\n%s", &table, want)
	}
}

func TestTraceOfInterruptedJob(t *testing.T) {
	t.Parallel()
	cmd, out := background(t, `TMPDIR=$PWD exec allfoldrun -n 2 -trace out.json sh -c 'rank; echo ready $ALLFOLD_RANK; exec sleep 100'`)
	out.expect("ready 0", "ready 1")
	cmd.Process.Signal(syscall.SIGTERM)
	out.expect("Allreduce  2 ")
	cmd.Wait()
	var events []struct {
		Name string
		Pid  int
	}
	text, _ := os.ReadFile(cmd.Dir + "/out.json")
	ranks, err := map[int]bool{}, json.Unmarshal(text, &events)
	for _, e := range events {
		ranks[e.Pid] = ranks[e.Pid] || e.Name == "Allreduce"
	}
	if err != nil || !ranks[0] || !ranks[1] {
		t.Errorf("want an Allreduce of each rank; got %v:\n%s", err, text)
	}
	if left, _ := os.ReadDir(cmd.Dir); len(left) != 1 || cmd.ProcessState.ExitCode() != 143 {
		t.Errorf("got %v and the files %v, want exit status 143 and only the trace", cmd.ProcessState, left)
	}
}

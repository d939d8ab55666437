//go:build linux

package main

import (
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"
)

func TestLabel(t *testing.T) {
	check(t, []scenario{
		{"pieces", `allfoldrun -n 2 -label sh -c 'printf a; sleep 0.1; printf "b\n\nlast"'`, 0, "[0] \n[0] ab\n[0] last\n[1] \n[1] ab\n[1] last\n", ""},
		{"errors", `allfoldrun -n 1 -label sh -c 'echo oops >&2'`, 0, "", "[0] oops\n"},
		{"long lines in one pipe", `allfoldrun -n 2 -label sh -c 'f() { yes $(printf %9000s | tr " " $ALLFOLD_RANK) | head -200; }; f >&2 & f; wait' 2>&1 | tr -s 01 | sort | uniq -c | tr -d " "`, 0, "400[0]0\n400[1]1\n", ""},
		{"closed pipe", `{ allfoldrun -n 1 -label yes; echo $? >status; } | head -1; cat status`, 0, "141\n[0] y\n", ""},
		{"full disk", `allfoldrun -n 1 -label echo lost >/dev/full`, 1, "", "no space left"},
		{"slow reader", `allfoldrun -n 1 -label seq 20000 | { sleep 1; tail -1; }`, 0, "[0] 20000\n", ""},
		{"daemon", `mkfifo up down; allfoldrun -n 1 -label sh -c 'setsid sh -c ": >up; cat down" & cat up; printf done'; : >down`, 0, "[0] done\n", ""},
	}...)
}

// lengths records how long each write is.
type lengths []int

func (l *lengths) Write(p []byte) (int, error) {
	*l = append(*l, len(p))
	return len(p), nil
}

func TestEndlessLine(t *testing.T) {
	for text, want := range map[string]lengths{
		strings.Repeat("x", maxLine) + "\n": {maxLine + 2},
		strings.Repeat("x", 2*maxLine+3):    {maxLine + 2, maxLine + 2, 5},
	} {
		var got lengths
		copyLines(&got, iotest.HalfReader(strings.NewReader(text)), ">")
		if !slices.Equal(got, want) {
			t.Errorf("%d bytes were written as %v, want %v", len(text), got, want)
		}
	}
}

// A slow reader of the launcher's output leaves the ranks' last lines in their pipes beyond the deadline.
func TestPipeIsReadAfterItsDeadline(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	defer w.Close()
	w.WriteString("last")
	r.SetReadDeadline(time.Now().Add(-time.Second))
	if got, err := io.ReadAll(&pipeReader{pipe: r}); string(got) != "last" || err != nil {
		t.Errorf("got %q and %v, want last", got, err)
	}
}

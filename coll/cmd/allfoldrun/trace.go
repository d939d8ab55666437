package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// maxEvent bounds a line of a rank's file. A longer one is skipped.
const maxEvent = 1 << 20

// A trace is the directory in which the ranks record their calls, and the file that these are merged into.
type trace struct {
	dir  string
	file *os.File
}

// newTrace creates the file at once, so that a bad name does not cost a whole run.
func newTrace(name string) (*trace, error) {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
	if err != nil {
		return nil, fmt.Errorf("-trace is %q: %w", name, err)
	}
	dir, err := os.MkdirTemp("", "allfold-trace-")
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("-trace needs a temporary directory: %w", err)
	}
	return &trace{dir, file}, nil
}

func (t *trace) variable() string { return "ALLFOLD_TRACE=" + t.dir }

// finish merges the ranks' files and prints their summary. If it fails, it leaves the files.
func (t *trace) finish(report io.Writer) error {
	s, err := mergeTraces(t.file, t.dir)
	if err := errors.Join(err, t.file.Close()); err != nil {
		return fmt.Errorf("-trace is %q: %w; the ranks' files are in %s", t.file.Name(), err, t.dir)
	}
	s.print(report, t.file.Name())
	return os.RemoveAll(t.dir)
}

// An event is what the summary needs of one in the Trace Event format. Times are in microseconds.
type event struct {
	Phase    string  `json:"ph"`
	Name     string  `json:"name"`
	Duration float64 `json:"dur"`
	Args     struct {
		Waited float64 `json:"waited"`
		For    *int    `json:"for"`
	} `json:"args"`
}

// mergeTraces writes the events of all files in dir as one JSON array. Viewers sort them by time.
func mergeTraces(dst io.Writer, dir string) (*summary, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	s := newSummary()
	out := bufio.NewWriter(dst)
	separator := "\n"
	out.WriteString("[")
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		err = errors.Join(err, readEvents(filepath.Join(dir, entry.Name()), func(text []byte, e event) {
			out.WriteString(separator)
			out.Write(text)
			separator = ",\n"
			s.add(e)
		}))
	}
	out.WriteString("\n]\n")
	return s, errors.Join(err, out.Flush())
}

// readEvents visits each line that is a whole event. That leaves out the brackets, and a killed rank's torn line.
func readEvents(name string, visit func(text []byte, e event)) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewReaderSize(file, maxEvent)
	for {
		line, err := lines.ReadSlice('\n')
		var e event
		if text := bytes.Trim(line, ", \t\r\n\x00"); json.Unmarshal(text, &e) == nil && e.Phase != "" {
			visit(text, e)
		}
		if err == io.EOF {
			return nil
		} else if err != nil && err != bufio.ErrBufferFull {
			return err
		}
	}
}

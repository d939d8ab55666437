package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/allfold/allfold/bench/internal/conda"
)

// libraries is a running peer/arrays.py. It sleeps between requests.
type libraries struct {
	cmd      *exec.Cmd
	requests io.WriteCloser
	answers  *json.Decoder
}

// startLibraries installs the libraries if the cache lacks them.
func startLibraries() (*libraries, error) {
	root, err := conda.Root()
	if err != nil {
		return nil, err
	}
	prefix := filepath.Join(root, "arrays")
	python := filepath.Join(prefix, "bin", "python")
	if _, err := os.Stat(python); err != nil {
		if err := conda.Install(prefix, "python=3.12", "numpy", "pyarrow", "pytorch-cpu"); err != nil {
			return nil, err
		}
	}
	cmd := exec.Command(python, filepath.Join("peer", "arrays.py"))
	cmd.Stderr = os.Stderr
	requests, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	answers, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &libraries{cmd, requests, json.NewDecoder(answers)}, cmd.Start()
}

func (l *libraries) time(c benchCase) (t times, err error) {
	if _, err := fmt.Fprintln(l.requests, c.n, batches, batchTime.Nanoseconds(), c.name); err != nil {
		return nil, fmt.Errorf("asking arrays.py: %w", err)
	}
	if err := l.answers.Decode(&t); err != nil {
		return nil, fmt.Errorf("reading from arrays.py: %w", err)
	}
	return t, nil
}

func (l *libraries) stop() {
	l.requests.Close()
	l.cmd.Wait()
}

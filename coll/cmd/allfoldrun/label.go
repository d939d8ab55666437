package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

const (
	maxLine     = 1 << 20 // a longer line is written as several
	maxPipeSize = 1 << 20 // the most that an unprivileged process can make a pipe hold
	// linger is how long the output of processes that have left their rank's group is awaited after the job.
	linger = 200 * time.Millisecond
)

// A labeler copies the ranks' output in whole lines, each prefixed by its rank.
type labeler struct {
	stdout, stderr *output
	copies         sync.WaitGroup
	over           chan struct{}
}

// An output serialises writes, since a pipe keeps only short ones whole. It remembers the first error.
type output struct {
	mu   *sync.Mutex
	file io.Writer
	err  error
}

func (o *output) Write(p []byte) (n int, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.err == nil {
		n, o.err = o.file.Write(p)
	}
	return n, o.err
}

func newLabeler() *labeler {
	l := &labeler{stdout: &output{mu: new(sync.Mutex), file: os.Stdout}, stderr: &output{mu: new(sync.Mutex), file: os.Stderr}, over: make(chan struct{})}
	out, _ := os.Stdout.Stat()
	if other, _ := os.Stderr.Stat(); os.SameFile(out, other) {
		l.stderr.mu = l.stdout.mu
	}
	log.SetOutput(l.stderr)
	return l
}

// attach gives a command pipes for its output. Call release once it has started, or failed to.
func (l *labeler) attach(rank int, cmd *exec.Cmd) (release func(), err error) {
	stdout, outErr := l.pipe(rank, l.stdout)
	stderr, errErr := l.pipe(rank, l.stderr)
	cmd.Stdout, cmd.Stderr = stdout, stderr
	return func() {
		stdout.Close()
		stderr.Close()
	}, errors.Join(outErr, errErr)
}

func (l *labeler) pipe(rank int, dst io.Writer) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	copied := make(chan struct{})
	l.copies.Go(func() {
		defer close(copied)
		defer r.Close() // if dst has failed, the rank's next write fails too
		copyLines(dst, &pipeReader{pipe: r}, fmt.Sprintf("[%d] ", rank))
	})
	go func() {
		select {
		case <-copied:
		case <-l.over:
			r.SetReadDeadline(time.Now().Add(linger))
		}
	}()
	return w, nil
}

// A pipeReader ends at its pipe's deadline, after whatever is in the pipe by then.
type pipeReader struct {
	pipe *os.File
	rest io.Reader
}

func (r *pipeReader) Read(p []byte) (int, error) {
	if r.rest == nil {
		n, err := r.pipe.Read(p)
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
		rest := make([]byte, maxPipeSize)
		r.rest = bytes.NewReader(rest[:readNow(r.pipe, rest)])
	}
	return r.rest.Read(p)
}

// finish waits until the ranks' output is written, or a signal asks the launcher to end.
func (l *labeler) finish(signals <-chan os.Signal) error {
	close(l.over)
	done := make(chan struct{})
	go func() {
		l.copies.Wait()
		close(done)
	}()
	var giveUp <-chan time.Time
	for {
		select {
		case s := <-signals:
			if asksToEnd(s) && giveUp == nil {
				giveUp = time.After(time.Second)
			}
		case <-giveUp:
			log.SetOutput(io.Discard) // it may be the output that is stuck
			return errors.New("interrupted while writing the ranks' output")
		case <-done:
			if err := l.stdout.err; !errors.Is(err, syscall.EPIPE) {
				return err
			}
			return nil
		}
	}
}

// copyLines writes only whole lines, until either side ends.
func copyLines(dst io.Writer, src io.Reader, label string) {
	lines := bufio.NewScanner(src)
	lines.Buffer(nil, maxLine+1)
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		n := bytes.LastIndexByte(data, '\n') + 1
		if n == 0 && (atEOF || len(data) > maxLine) {
			n = min(len(data), maxLine)
		}
		if n == 0 {
			return 0, nil, nil
		}
		return n, data[:n], nil
	})
	var labelled []byte
	for lines.Scan() {
		labelled = labelled[:0]
		for line := range bytes.Lines(lines.Bytes()) {
			labelled = append(append(labelled, label...), line...)
		}
		if labelled[len(labelled)-1] != '\n' {
			labelled = append(labelled, '\n')
		}
		if _, err := dst.Write(labelled); err != nil {
			return
		}
	}
}

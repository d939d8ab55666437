// Package trace writes calls in the Trace Event JSON format, with one event on each line.
// A rank is a process there, and its calls that overlap go on threads of their own.
package trace

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/allfold/allfold/coll/internal/progress"
)

const (
	// A track is written out once it has flushBytes, and flushTime after its first unwritten event.
	flushBytes, flushTime = 64 << 10, 200 * time.Millisecond
	// It is also written every flushEvents. Ranks that make the same calls then write together, and do not wait for each other's turn.
	flushEvents = 256
	// A call takes the first of the searchedThreads that is free. Further threads are reused in turn, which needs no search.
	searchedThreads = 64
	// maxQuoted bounds the labels whose JSON is kept, and maxErrorBytes the text of an error.
	maxQuoted, maxErrorBytes = 256, 1024

	ending = "\n]\n"
)

// A File is the trace of one process's ranks. It is a whole JSON array after each write.
// A kill can cut a write short, so readers go by lines, and skip one that is not whole.
type File struct {
	mu   sync.Mutex
	file *os.File
	end  int64 // where the ending starts
	err  error
}

// Create makes a new file in dir, and dir too. The file's name starts with prefix.
func Create(dir, prefix string) (*File, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(dir, prefix+"-*.json")
	if err != nil {
		return nil, err
	}
	return &File{file: file}, nil
}

// write takes events that each start with a comma. It writes nothing after an error.
func (f *File) write(events []byte) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.end == 0 {
		events[0] = '['
	}
	if f.err == nil {
		_, f.err = f.file.WriteAt(append(events, ending...), f.end)
		f.end += int64(len(events))
	}
}

// Close comes after all tracks are closed. It returns the first error of any write.
func (f *File) Close() error { return cmp.Or(f.err, f.file.Close()) }

// A Track is one rank's calls.
type Track struct {
	file *File
	rank int

	mu      sync.Mutex
	origin  time.Time // on this rank's clock, when the trace's is at 0
	pending []byte
	events  uint
	timer   *time.Timer
	ends    []time.Duration // of the last call on each of the searchedThreads
	further []lastCall      // on each other thread, the earliest first
	quoted  map[string][]byte
	closed  bool
}

// Origin returns the time from which a job that starts now counts. It is the same for a restarted one, within a day.
func Origin(now time.Time) time.Time { return now.Add(-now.Sub(now.Truncate(24 * time.Hour))) }

// Track adds a rank. origin has a reading of the monotonic clock.
func (f *File) Track(rank int, origin time.Time) *Track {
	t := &Track{file: f, rank: rank, origin: origin, quoted: map[string][]byte{}}
	f.write(fmt.Appendf(nil, ",\n"+`{"ph":"M","name":"process_name","pid":%d,"args":{"name":"rank %[1]d"}}`, rank))
	return t
}

// Add records a call. Calls come in the order in which they end.
func (t *Track) Add(r *progress.Record) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return
	}
	if t.timer == nil {
		t.timer = time.AfterFunc(flushTime, t.Flush)
	}
	start := r.Start.Sub(t.origin)
	end := start + r.Duration
	thread := t.place(start, end)
	b := append(t.pending, ",\n"+`{"ph":"X"`...)
	b = t.appendText(b, `,"name":`, r.Call)
	b = appendInt(b, `,"pid":`, t.rank)
	b = appendInt(b, `,"tid":`, thread)
	b = appendMicros(b, `,"ts":`, start)
	b = appendMicros(b, `,"dur":`, end-start)
	b = appendInt(b, `,"args":{"bytes":`, r.Bytes)
	b = appendMicros(b, `,"waited":`, r.Waited)
	if r.Awaited >= 0 {
		b = appendInt(b, `,"for":`, r.Awaited)
	}
	b = t.appendText(b, `,"algorithm":`, r.Algorithm)
	b = t.appendText(b, `,"label":`, r.Label)
	if r.Err != nil {
		b = t.appendText(b, `,"error":`, fmt.Sprintf("%.*s", maxErrorBytes, r.Err))
	}
	t.pending = append(b, "}}"...)
	t.events++
	if t.events%flushEvents == 0 || len(t.pending) >= flushBytes {
		t.flush()
	}
}

type lastCall struct {
	thread int
	end    time.Duration
}

// place returns a thread that is free for a call. A viewer drops calls that overlap on one.
func (t *Track) place(start, end time.Duration) (thread int) {
	for thread, busyUntil := range t.ends {
		if busyUntil <= start {
			t.ends[thread] = end
			return thread
		}
	}
	thread = len(t.ends) + len(t.further)
	if thread < searchedThreads {
		t.ends = append(t.ends, end)
		return thread
	}
	if len(t.further) > 0 && t.further[0].end <= start {
		thread = t.further[0].thread
		t.further = t.further[1:]
	}
	t.further = append(t.further, lastCall{thread, end})
	return thread
}

func (t *Track) appendText(b []byte, key, text string) []byte {
	if text == "" {
		return b
	}
	quoted := t.quoted[text]
	if quoted == nil {
		if len(t.quoted) == maxQuoted {
			clear(t.quoted)
		}
		quoted, _ = json.Marshal(text) // a string always encodes
		t.quoted[text] = quoted
	}
	return append(append(b, key...), quoted...)
}

func appendInt(b []byte, key string, n int) []byte {
	return strconv.AppendInt(append(b, key...), int64(n), 10)
}

func appendMicros(b []byte, key string, d time.Duration) []byte {
	ns := max(0, int64(d))
	return append(strconv.AppendInt(append(b, key...), ns/1000, 10), '.', byte('0'+ns/100%10), byte('0'+ns/10%10), byte('0'+ns%10))
}

func (t *Track) flush() {
	if len(t.pending) > 0 {
		t.file.write(t.pending)
		t.pending = t.pending[:0]
	}
}

// Flush writes out what has been added.
func (t *Track) Flush() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.flush()
	if t.timer != nil {
		t.timer.Stop()
		t.timer = nil
	}
}

// Close flushes t, which ignores later calls.
func (t *Track) Close() {
	t.mu.Lock()
	t.closed = true
	t.mu.Unlock()
	t.Flush()
}

package boot

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// An Attendance is a directory through which a launcher sees which of its ranks have called Join.
// Each rank appends a byte to its own file on the way in, and another on the way out.
// It also shows which ranks the others have gone on without.
// Unlike a descriptor, a path survives any script that starts the rank.
type Attendance string

const entered, returned = '(', ')'

// NewAttendance makes the directory for the job whose ALLFOLD_ADDR is address. The launcher removes it with Close.
func NewAttendance(address string) (Attendance, error) {
	dir, err := os.MkdirTemp("", "allfold-")
	if err != nil {
		return "", err
	}
	a := Attendance(dir)
	if err := os.WriteFile(a.addressFile(), []byte(strings.TrimSpace(address)), 0o600); err != nil {
		return "", errors.Join(err, a.Close())
	}
	return a, nil
}

// belongsTo is false for a job that a rank has started, and that has only inherited the variable.
func (a Attendance) belongsTo(address string) bool {
	if a == "" {
		return false
	}
	theirs, err := os.ReadFile(a.addressFile())
	return err == nil && string(theirs) == address
}

// Variable returns the entry for the ranks' environment.
func (a Attendance) Variable() string { return "ALLFOLD_ATTENDANCE=" + string(a) }

// Of returns how often a rank has called Join, and whether it has yet to return from that.
// A program of a release without Attendance seems never to call it.
func (a Attendance) Of(rank int) (calls int, waiting bool) {
	marks, _ := os.ReadFile(a.file(rank))
	return bytes.Count(marks, []byte{entered}), bytes.HasSuffix(marks, []byte{entered})
}

// LeaveOut records that some ranks go on without one, until that one's next Join. Like mark, it ignores errors.
func (a Attendance) LeaveOut(rank int) {
	if a != "" {
		os.WriteFile(a.leftOutFile(rank), nil, 0o600)
	}
}

// LeftOut reports whether LeaveOut holds for a rank.
func (a Attendance) LeftOut(rank int) bool {
	if a == "" {
		return false
	}
	_, err := os.Stat(a.leftOutFile(rank))
	return err == nil
}

// Close removes the directory.
func (a Attendance) Close() error { return os.RemoveAll(string(a)) }

func (a Attendance) addressFile() string  { return filepath.Join(string(a), "address") }
func (a Attendance) file(rank int) string { return filepath.Join(string(a), strconv.Itoa(rank)) }

func (a Attendance) leftOutFile(rank int) string { return a.file(rank) + "-left-out" }

// mark ignores errors: a job can run without its launcher's view of it.
func (a Attendance) mark(rank int, event byte) {
	if a == "" {
		return
	}
	if event == returned {
		os.Remove(a.leftOutFile(rank))
	}
	if file, err := os.OpenFile(a.file(rank), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
		file.Write([]byte{event})
		file.Close()
	}
}

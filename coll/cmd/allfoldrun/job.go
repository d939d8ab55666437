package main

import (
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/allfold/allfold/coll/internal/boot"
)

const (
	grace              = 3 * time.Second // for the other ranks to end after one has failed
	attendanceInterval = 50 * time.Millisecond
)

// A job starts this host's ranks, and decides what follows when one exits.
type job struct {
	*options
	ranks      *supervisor
	environ    []string
	attendance boot.Attendance // may be empty
	labels     *labeler        // nil without -label
	cpus       [][]int         // by local rank; nil without -bind

	running  map[int]int // by world rank: how often it has been restarted
	absent   *absence    // of the ranks that are gone for good, the one that has called Join least often
	deadline <-chan time.Time
	requests int  // signals that have asked the job to end
	ending   bool // no rank will be started any more

	failures  []failure // in order
	succeeded bool      // some rank has exited with status 0
}

// A failure is a reason for the job to end with a status other than 0.
type failure struct {
	rank, status int
	killed       bool
}

// An exit is the end of a rank's process.
type exit struct {
	rank   int
	status syscall.WaitStatus
}

func (e exit) String() string {
	if e.status.Signaled() {
		return fmt.Sprintf("rank %d: signal: %v", e.rank, e.status.Signal())
	}
	return fmt.Sprintf("rank %d: exit status %d", e.rank, e.status.ExitStatus())
}

type absence struct {
	exit
	joins int
	named bool
}

// run returns the exit status once no rank is left.
func (j *job) run() int {
	j.running = map[int]int{}
	for i := 0; i < j.localRanks && !j.ending; i++ {
		if !j.start(j.firstRank()+i, 0) {
			j.kill()
		}
	}
	for len(j.running) > 0 {
		var poll <-chan time.Time
		if j.absent != nil && !j.absent.named && !j.ending {
			poll = time.After(attendanceInterval)
		}
		select {
		case s := <-j.ranks.signals:
			j.forward(s)
		case <-j.ranks.changed:
			for len(j.ranks.signals) > 0 { // first, since they may be why a rank has ended
				j.forward(<-j.ranks.signals)
			}
			for _, e := range j.ranks.reap() {
				j.exited(e)
			}
		case <-poll:
			j.checkAttendance()
		case <-j.deadline:
			j.kill()
		}
	}
	return j.status()
}

// status is that of the first failure, other than a killed rank that the rest have gone on without.
func (j *job) status() int {
	for _, f := range j.failures {
		survived := f.killed && j.keepGoing && j.succeeded && j.attendance.LeftOut(f.rank)
		if !survived {
			return f.status
		}
	}
	return 0
}

// start reports whether the rank runs. If not, the job has failed.
func (j *job) start(rank, restarts int) bool {
	cmd := exec.Command(j.command[0], j.command[1:]...)
	cmd.Env = append(slices.Clip(j.environ), fmt.Sprint("ALLFOLD_RANK=", rank), fmt.Sprint("ALLFOLD_RESTART_COUNT=", restarts))
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if rank == 0 {
		cmd.Stdin = os.Stdin
	}
	var err error
	if j.labels != nil {
		var release func()
		release, err = j.labels.attach(rank, cmd)
		defer release()
	}
	if err == nil {
		err = j.startBound(rank, cmd)
	}
	if err != nil {
		log.Printf("rank %d: %v", rank, err)
		status := statusNotFound
		if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOEXEC) {
			status = statusNotExecutable
		}
		j.failures = append(j.failures, failure{rank: rank, status: status})
		return false
	}
	j.running[rank] = restarts
	return true
}

func (j *job) startBound(rank int, cmd *exec.Cmd) error {
	if j.cpus == nil {
		return j.ranks.start(rank, cmd)
	}
	return startOn(j.cpus[rank-j.firstRank()], func() error { return j.ranks.start(rank, cmd) })
}

func asksToEnd(s os.Signal) bool {
	return s == syscall.SIGINT || s == syscall.SIGTERM || s == syscall.SIGQUIT
}

// interrupted reports whether the ranks have been asked to end. They may take their time, to write a checkpoint.
func (j *job) interrupted() bool { return slices.ContainsFunc(j.ranks.forwarded, asksToEnd) }

func (j *job) forward(s os.Signal) {
	j.ranks.forward(s)
	if !asksToEnd(s) {
		return
	}
	j.requests++
	if j.requests > 1 && len(j.failures) > 0 {
		j.endSoon()
	}
}

func (j *job) endSoon() {
	if !j.ending {
		j.ending = true
		j.deadline = time.After(grace)
	}
}

func (j *job) kill() {
	j.ending = true
	j.ranks.kill()
}

func (j *job) exited(e exit) {
	restarts := j.running[e.rank]
	delete(j.running, e.rank)
	signaled := e.status.Signaled()
	if !signaled && e.status.ExitStatus() == 0 {
		j.succeeded = true
		j.noteAbsence(e)
		return
	}
	// Whoever has sent the signal or closed the pipe wants no report of it, and no restart.
	intended := signaled && (e.status.Signal() == syscall.SIGPIPE || slices.Contains(j.ranks.forwarded, os.Signal(e.status.Signal())))
	switch {
	case intended:
	case restarts < j.maxRestarts && !j.ending && !j.interrupted():
		log.Printf("%v; restart %d of %d", e, restarts+1, j.maxRestarts)
		if j.start(e.rank, restarts+1) {
			return
		}
	default:
		log.Print(e)
	}
	status := e.status.ExitStatus()
	if signaled {
		status = statusSignal + int(e.status.Signal())
	}
	j.failures = append(j.failures, failure{rank: e.rank, status: status, killed: signaled})
	j.noteAbsence(e)
	if !j.keepGoing && !j.interrupted() {
		j.endSoon()
	}
}

func (j *job) noteAbsence(e exit) {
	if j.attendance == "" {
		return
	}
	if joins, _ := j.attendance.Of(e.rank); j.absent == nil || joins < j.absent.joins {
		j.absent = &absence{exit: e, joins: joins}
	}
}

// checkAttendance looks for a rank that waits in a Join which the absent rank has never called.
// A rank's count runs on over its restarts, and so keeps step with the survivors'.
func (j *job) checkAttendance() {
	for rank := range j.running {
		if joins, waiting := j.attendance.Of(rank); waiting && joins > j.absent.joins {
			log.Printf("%v, without calling the Join in which rank %d waits for it", j.absent.exit, rank)
			j.absent.named = true
			if !j.keepGoing {
				j.failures = append(j.failures, failure{rank: j.absent.rank, status: statusFailure})
				j.endSoon()
			}
			return
		}
	}
}

// Command allfoldrun runs a program as several ranks on this machine.
//
// Usage:
//
//	allfoldrun [-n RANKS] [-keep-going] PROGRAM [ARG...]
//
// The ranks share its output, and rank 0 gets its input. It passes on signals,
// and exits with the status of the first rank that fails, or 128 plus the signal
// that killed it. The others then have three seconds to end by themselves.
//
// With -keep-going the others go on, and a rank that a signal killed does not
// count as a failure if some rank succeeds.
package main

import (
	"cmp"
	"crypto/rand"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"
)

const (
	grace     = 3 * time.Second
	mostRanks = 4096
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("allfoldrun: ")
	n := flag.Int("n", runtime.NumCPU(), "number of ranks")
	keepGoing := flag.Bool("keep-going", false, "let the other ranks go on when one fails")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: allfoldrun [-n RANKS] [-keep-going] PROGRAM [ARG...]")
		flag.PrintDefaults()
	}
	switch flag.Parse(); {
	case flag.NArg() == 0:
		flag.Usage()
		os.Exit(2)
	case *n < 1 || *n > mostRanks:
		log.Printf("-n is %d; want 1 to %d", *n, mostRanks)
		os.Exit(2)
	}
	runtime.LockOSThread() // the ranks die with the thread that started them
	j := &job{running: map[int]*os.Process{}, ended: make(chan ending, *n), signals: make(chan os.Signal, 4)}
	signal.Notify(j.signals, passedOn...)
	if err := j.start(*n, flag.Args()); err != nil {
		log.Print(err)
		j.signal(os.Kill)
		j.wait(false)
		os.Exit(127)
	}
	os.Exit(j.wait(*keepGoing))
}

type job struct {
	running map[int]*os.Process // by rank
	ended   chan ending
	signals chan os.Signal
}

type ending struct {
	rank  int
	state *os.ProcessState
}

func (j *job) start(n int, command []string) error {
	probe, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	probe.Close()
	shared := []string{fmt.Sprint("ALLFOLD_SIZE=", n), "ALLFOLD_ADDR=" + probe.Addr().String(), "ALLFOLD_TOKEN=" + rand.Text()}
	for rank := range n {
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Env = append(append(os.Environ(), shared...), fmt.Sprint("ALLFOLD_RANK=", rank))
		cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = os.Stdout, os.Stderr, ownGroup()
		if rank == 0 { // through a pipe, since a process in a group of its own may not read the terminal
			input, err := cmd.StdinPipe()
			if err != nil {
				return err
			}
			go func() {
				io.Copy(input, os.Stdin)
				input.Close()
			}()
		}
		if err := cmd.Start(); err != nil {
			return err
		}
		j.running[rank] = cmd.Process
		go func() {
			cmd.Wait()
			signalGroup(cmd.Process, os.Kill) // whatever it has left behind
			j.ended <- ending{rank, cmd.ProcessState}
		}()
	}
	return nil
}

func (j *job) signal(s os.Signal) {
	for _, process := range j.running {
		signalGroup(process, s)
	}
}

// wait returns the exit status once no rank is left.
func (j *job) wait(keepGoing bool) int {
	var deadline <-chan time.Time
	failure, killed, succeeded := 0, 0, false
	for len(j.running) > 0 {
		select {
		case s := <-j.signals:
			j.signal(s)
		case <-deadline:
			j.signal(os.Kill)
		case e := <-j.ended:
			if delete(j.running, e.rank); e.state.Success() {
				succeeded = true
				continue
			}
			log.Printf("rank %d: %v", e.rank, e.state)
			if status := e.state.Sys().(syscall.WaitStatus); !status.Signaled() {
				failure = cmp.Or(failure, status.ExitStatus())
			} else if killed = cmp.Or(killed, 128+int(status.Signal())); !keepGoing {
				failure = cmp.Or(failure, killed)
			}
			if !keepGoing && deadline == nil {
				deadline = time.After(grace)
			}
		}
	}
	if succeeded {
		return failure
	}
	return cmp.Or(failure, killed)
}

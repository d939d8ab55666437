package main

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// startGroup starts a process group that the kernel kills when the launcher dies, or calls release.
//
// Pdeathsig covers only the group's leader, which may be a script. For the rest the launcher holds both
// ends of a pipe, each set to send the group SIGKILL in place of SIGIO: closing either wakes the other.
func startGroup(cmd *exec.Cmd) (release func(), err error) {
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
		return nil, os.NewSyscallError("pipe", err)
	}
	release = func() {
		unix.Close(ends[0])
		unix.Close(ends[1])
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		release()
		return nil, err
	}
	for _, fd := range ends {
		// A sandbox that refuses these leaves Pdeathsig, which is no reason not to run.
		unix.FcntlInt(uintptr(fd), unix.F_SETOWN, -cmd.Process.Pid)
		unix.FcntlInt(uintptr(fd), unix.F_SETSIG, int(unix.SIGKILL))
		unix.FcntlInt(uintptr(fd), unix.F_SETFL, unix.O_ASYNC)
	}
	return release, nil
}

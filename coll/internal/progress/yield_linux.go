package progress

import "golang.org/x/sys/unix"

// yieldCPU goes to the kernel: runtime.Gosched would wake an idle thread, which takes a core from another rank.
func yieldCPU() { unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0) }

// threadSwitches returns how often this thread has left its CPU to another without sleeping, or 0 if the kernel does not say.
func threadSwitches() int64 {
	var usage unix.Rusage
	unix.Getrusage(unix.RUSAGE_THREAD, &usage)
	return int64(usage.Nivcsw)
}

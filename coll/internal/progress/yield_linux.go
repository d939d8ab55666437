package progress

import "golang.org/x/sys/unix"

// yieldCPU goes to the kernel: runtime.Gosched would wake an idle thread, which takes a core from another rank.
func yieldCPU() { unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0) }

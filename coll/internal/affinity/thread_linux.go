package affinity

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// currentCPU returns -1 if the kernel does not say.
func currentCPU() int {
	cpu := int32(-1)
	unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&cpu)), 0, 0)
	return int(cpu)
}

// moveOff has the kernel migrate this thread, by forbidding it some CPUs for a moment. If that leaves none, it stays.
func moveOff(cpus []int) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var allowed unix.CPUSet
	if unix.SchedGetaffinity(0, &allowed) != nil {
		return
	}
	free := allowed
	for _, cpu := range cpus {
		if cpu >= 0 {
			free.Clear(cpu)
		}
	}
	if unix.SchedSetaffinity(0, &free) == nil {
		unix.SchedSetaffinity(0, &allowed)
	}
}

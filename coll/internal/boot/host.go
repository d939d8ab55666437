package boot

import (
	"crypto/sha256"
	"fmt"
	"os"
	"regexp"
	"runtime"
)

// hostID is equal for processes that share a kernel, a name and a loopback interface.
func hostID() string {
	name, _ := os.Hostname()
	kernel, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	network, _ := os.Readlink("/proc/thread-self/ns/net")
	return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Append(nil, name, kernel, network)))
}

// affinity returns the CPUs that a launcher has bound this process to, where Linux says.
func affinity() string {
	status, _ := os.ReadFile("/proc/self/status")
	return string(regexp.MustCompile(`Cpus_allowed_list:.*`).Find(status))
}

// cgroup is equal for the processes of a host that share a CPU quota.
func cgroup() string {
	groups, _ := os.ReadFile("/proc/self/cgroup")
	return fmt.Sprintf("%.8x", sha256.Sum256(groups))
}

// quota is how many CPUs the process's cgroup allows it, or 0 if that is not fewer than it has. The runtime's
// default for GOMAXPROCS says so, which is read before main can change it. The variable hides that default.
var quota = func() int {
	threads := runtime.GOMAXPROCS(0)
	if os.Getenv("GOMAXPROCS") != "" || threads >= runtime.NumCPU() {
		return 0
	}
	return threads
}()

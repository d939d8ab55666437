package boot

import (
	"crypto/sha256"
	"fmt"
	"os"
	"regexp"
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

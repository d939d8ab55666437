package boot

import (
	"crypto/sha256"
	"fmt"
	"net"
	"os"
	"regexp"
	"slices"
	"strings"
)

var loopback = net.IPv4(127, 0, 0, 1)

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

// usableIPs returns the addresses of an interface, IPv4 first.
func usableIPs(i net.Interface) (ips []net.IP) {
	addresses, _ := i.Addrs()
	for _, a := range addresses {
		if network, ok := a.(*net.IPNet); ok && i.Flags&net.FlagUp != 0 && !network.IP.IsLinkLocalUnicast() {
			ips = append(ips, network.IP)
		}
	}
	slices.SortStableFunc(ips, func(a, b net.IP) int { return len(b.To4()) - len(a.To4()) })
	return ips
}

func addressOf(interfaceName string) net.IP {
	interfaces, _ := net.Interfaces()
	for _, i := range interfaces {
		if ips := usableIPs(i); strings.EqualFold(i.Name, interfaceName) && len(ips) > 0 {
			return ips[0]
		}
	}
	return nil
}

// candidates returns an address for each interface that might lead to other hosts.
func candidates() (ips []net.IP) {
	interfaces, _ := net.Interfaces()
	for _, i := range interfaces {
		if own := usableIPs(i); i.Flags&net.FlagLoopback == 0 && len(own) > 0 {
			ips = append(ips, own[0])
		}
	}
	return ips
}

// listenAddress says where rank 0 listens when it is given as host:port. A name may
// resolve differently here, or not yet, so for one it listens on every interface.
func listenAddress(address string) string {
	host, port, _ := net.SplitHostPort(address)
	if net.ParseIP(host) != nil || strings.EqualFold(host, "localhost") {
		return address
	}
	return ":" + port
}

func ipOf(a net.Addr) net.IP { return a.(*net.TCPAddr).IP }

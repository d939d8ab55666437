package suite

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/allfold/allfold/internal/testkit"
)

// A cluster is hosts made of network namespaces. Their switch has one of its own, so nothing can leave.
type cluster struct {
	*testing.T
	ip, prefix string
}

func (c cluster) run(format string, args ...any) {
	c.Helper()
	line := strings.ReplaceAll(fmt.Sprintf(format, args...), "@", c.prefix)
	if out, err := exec.Command(c.ip, strings.Fields(line)...).CombinedOutput(); err != nil {
		c.Fatalf("ip %s: %v\n%s", line, err, out)
	}
}

var clusters atomic.Int32

func newCluster(t *testing.T, hosts int) cluster {
	c := cluster{t, testkit.Tool(t, "ip"), fmt.Sprint("allfold", os.Getpid(), "-", clusters.Add(1), "-")}
	if exec.Command(c.ip, "netns", "add", c.prefix+"switch").Run() != nil {
		if os.Getenv("CI") != "" {
			t.Fatal("cannot make a network namespace")
		}
		t.Skip("network namespaces need root")
	}
	t.Cleanup(func() { c.run("netns delete @switch") })
	c.run("-n @switch link add bridge0 up type bridge")
	for host := range hosts {
		c.run("netns add @%d", host)
		t.Cleanup(func() { c.run("netns delete @%d", host) })
		// The first interface leads nowhere, and has one address on all hosts.
		c.run("-n @%d link add docker0 up type bridge", host)
		c.run("-n @%d address add 172.17.0.1/16 dev docker0", host)
		c.run("-n @switch link add port%d up master bridge0 type veth peer name eth0 netns @%[1]d", host)
		c.run("-n @%d address add 10.9.0.%d/24 dev eth0", host, host+1)
		c.run("-n @%d link set eth0 up", host)
		c.run("-n @%d link set lo up", host)
	}
	return c
}

func (c cluster) start(program string, ranks, perHost int, env ...string) []*process {
	j := newJob(c, program, ranks, append(env, "ALLFOLD_ADDR=10.9.0.1:7000")...)
	return testkit.Numbered(ranks, func(rank int) *process {
		return j.start(rank, c.on(rank/perHost)...)
	})
}

// on returns the start of a command that runs on a host.
func (c cluster) on(host int) []string {
	return []string{c.ip, "netns", "exec", fmt.Sprint(c.prefix, host)}
}

func TestThreeHosts(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 3)
	succeed(t, c.start("conformance", 6, 2, "TEST_ALGORITHM=node_aware")...)

	// Under PMI nobody says where rank 0 is. Here its one useful address comes after many others.
	c.run("-n @0 address flush dev eth0")
	for i := range 14 {
		c.run("-n @0 link add bridge%d up type bridge", i)
		c.run("-n @0 address add 172.18.%d.1/24 dev bridge%[1]d", i)
	}
	c.run("-n @switch link add late up master bridge0 type veth peer name eth1 netns @0")
	c.run("-n @0 address add 192.168.7.1/24 dev eth1")
	c.run("-n @0 address add 10.9.0.1/24 dev eth1")
	c.run("-n @0 link set eth1 up")
	c.run("-n @0 link set eth0 down")
	c.run("-n @1 neighbour flush all")
	c.run("-n @2 neighbour flush all")
	script := fmt.Sprintf(`exec %s netns exec %s$((PMI_RANK / 2)) "$0"`, c.ip, c.prefix)
	cmd := exec.Command(testkit.Tool(t, "mpiexec.hydra"), "-launcher", "fork", "-iface", "lo", "-n", "6", "sh", "-c", script, os.Args[0])
	cmd.Env = append(os.Environ(), "TEST_PROGRAM=barrier")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

//go:build linux

package suite

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/allfold/allfold/internal/testkit"
)

func init() { programs["forwarder"] = forward }

// forward passes connections from the first address in TEST_ROUTE on to the second, until it is killed.
func forward(context.Context) error {
	from, to, _ := strings.Cut(os.Getenv("TEST_ROUTE"), " ")
	listener, err := net.Listen("tcp", from)
	for err == nil {
		var near net.Conn
		near, err = listener.Accept()
		if err != nil {
			break
		}
		go func() {
			defer near.Close()
			if far, err := net.Dial("tcp", to); err == nil {
				go func() { io.Copy(far, near); far.Close() }()
				io.Copy(near, far)
			}
		}()
	}
	return err
}

func TestRankZeroBehindAForwarder(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 3)
	forwarder := launch(t, "forwarder", []string{"TEST_ROUTE=:7000 10.9.0.1:7000"}, append(c.on(2), os.Args[0])...)
	defer forwarder.Wait()
	defer forwarder.Process.Kill()
	j := newJob(t, "count", 3, "TEST_SIZE=3", "ALLFOLD_ADDR=10.9.0.3:7000", "ALLFOLD_JOIN_TIMEOUT=20s", "TEST_TLS=a")
	succeed(t, j.start(2, c.on(1)...), j.start(1, c.on(0)...), j.start(0, c.on(0)...))

	tunnel := j.with("ALLFOLD_ADDR=127.0.0.1:7000")
	succeed(t, tunnel.start(2, c.on(2)...), j.start(1, c.on(1)...), j.start(0, c.on(0)...))
	failWith(t, "set ALLFOLD_INTERFACE", tunnel.start(2, c.on(2)...), tunnel.start(1, c.on(2)...), j.start(0, c.on(0)...))
	tunnel = tunnel.with("ALLFOLD_INTERFACE=eth0")
	succeed(t, tunnel.start(2, c.on(2)...), tunnel.start(1, c.on(2)...), j.start(0, c.on(0)...))
}

func TestKindsOfAddress(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 2)
	c.run("-n @1 link set eth0 down")
	c.run("-n @1 link set eth0 name net1 up")
	links := []string{"eth0", "net1"}
	for host, link := range links {
		c.run("-n @%d address add fd00::%d/64 dev %s nodad", host, host+1, link)
		c.run("-n @%d address add fe80::%d/64 dev %s nodad", host, host+1, link)
	}
	j := newJob(t, "count", 2, "TEST_SIZE=2", "ALLFOLD_JOIN_TIMEOUT=20s", "ALLFOLD_ADDR=[fd00::1]:7000")
	succeed(t, j.start(0, c.on(0)...), j.start(1, c.on(1)...))
	succeed(t, testkit.Numbered(2, func(rank int) *process {
		return j.with(fmt.Sprintf("ALLFOLD_ADDR=[fe80::1%%%s]:7000", links[rank])).start(rank, c.on(rank)...)
	})...)
	failWith(t, "set ALLFOLD_INTERFACE", j.start(0, c.on(0)...), j.with("ALLFOLD_INTERFACE=docker0").start(1, c.on(1)...))
}

// Hosts of a routed fabric have their address on lo, perhaps beside one that leads nowhere.
func TestRoutedAddressOnLoopbackInterface(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 2)
	for host := range 2 {
		c.run("-n @%d address add 10.8.0.%d/32 dev lo", host, host+1)
		c.run("-n @%d route add 10.8.0.%d via 10.9.0.%[2]d", host, 2-host)
	}
	j := newJob(t, "count", 2, "TEST_SIZE=2", "ALLFOLD_JOIN_TIMEOUT=20s", "ALLFOLD_ADDR=10.8.0.1:7000", "ALLFOLD_INTERFACE=lo")
	succeed(t, j.start(0, c.on(0)...), j.start(1, c.on(1)...))

	for host := range 2 {
		c.run("-n @%d address delete 10.8.0.%d/32 dev lo", host, host+1)
		c.run("-n @%d address add 10.7.0.1/32 dev lo", host)
		c.run("-n @%d address add 10.8.0.%d/32 dev lo", host, host+1)
		c.run("-n @%d route replace 10.8.0.%d via 10.9.0.%[2]d src 10.8.0.%d", host, 2-host, host+1)
	}
	succeed(t, j.start(0, c.on(0)...), j.start(1, c.on(1)...))
}

func TestShortTokenOnlyOnLoopback(t *testing.T) {
	t.Parallel()
	const advice = "openssl rand -hex 32"
	c := newCluster(t, 2)
	j := newJob(t, "count", 2, "TEST_SIZE=2", "ALLFOLD_JOIN_TIMEOUT=10s", "ALLFOLD_TOKEN=fifteen-letters")
	for _, address := range []string{"10.9.0.1:7000", ":7000", "0.0.0.0:7000"} {
		j := j.with("ALLFOLD_ADDR=" + address)
		failWith(t, advice, j.start(0, c.on(0)...), j.start(1, c.on(0)...))
	}
	for _, address := range []string{"127.0.0.1:7000", "LocalHost:7000", "[::1]:7000"} {
		j := j.with("ALLFOLD_ADDR=" + address)
		succeed(t, j.start(0, c.on(0)...), j.start(1, c.on(0)...))
	}
	long := j.with("ALLFOLD_ADDR=10.9.0.1:7000", "ALLFOLD_TOKEN=sixteen--letters")
	succeed(t, long.start(0, c.on(0)...), long.start(1, c.on(1)...))

	// Ranks that meet through a tunnel give loopback addresses, but then listen on others.
	for host, route := range []string{"10.9.0.1:7000 127.0.0.1:7000", "127.0.0.1:7000 10.9.0.1:7000"} {
		forwarder := launch(t, "forwarder", []string{"TEST_ROUTE=" + route}, append(c.on(host), os.Args[0])...)
		defer forwarder.Wait()
		defer forwarder.Process.Kill()
	}
	tunnel := j.with("ALLFOLD_ADDR=127.0.0.1:7000", "ALLFOLD_INTERFACE=eth0")
	failWith(t, advice, tunnel.start(0, c.on(0)...), tunnel.start(1, c.on(1)...))
}

//go:build linux

package fuzz

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"testing"
)

func init() { roles["forwarder"] = forward }

// forward passes connections to port 7000 on to the first host of a cluster, until it is killed.
func forward(context.Context) error {
	listener, err := net.Listen("tcp", ":7000")
	for err == nil {
		var near net.Conn
		if near, err = listener.Accept(); err != nil {
			break
		}
		go func() {
			defer near.Close()
			if far, err := net.Dial("tcp", "10.9.0.1:7000"); err == nil {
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
	forwarder := launch(t, "forwarder", nil, append(c.on(2), os.Args[0])...)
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
	succeed(t, numbered(2, func(rank int) *process {
		return j.with(fmt.Sprintf("ALLFOLD_ADDR=[fe80::1%%%s]:7000", links[rank])).start(rank, c.on(rank)...)
	})...)
	failWith(t, "set ALLFOLD_INTERFACE", j.start(0, c.on(0)...), j.with("ALLFOLD_INTERFACE=docker0").start(1, c.on(1)...))
}

//go:build !linux

package tcp

import (
	"net"
	"time"
)

// limitUnacknowledged leaves that to the system's own limit on retransmission.
func limitUnacknowledged(*net.TCPConn, time.Duration) {}

type silence struct{ expired bool }

func (*silence) check(int, *Security) {}

type retryExtender struct{}

func (*retryExtender) start(int, time.Duration) {}
func (*retryExtender) stop()                    {}

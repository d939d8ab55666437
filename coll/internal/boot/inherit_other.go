//go:build !unix

package boot

import "net"

func inheritSocket(int) (net.Conn, error) { return nil, errNotInherited }

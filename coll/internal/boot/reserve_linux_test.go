package boot

import (
	"errors"
	"net"
	"syscall"
	"testing"
)

func TestReservedPortIsHeld(t *testing.T) {
	address, release, err := ReservePort()
	if err != nil {
		t.Fatal(err)
	}
	defer release()
	reserved, _ := net.ResolveTCPAddr("tcp", address)
	if _, err := (&net.Dialer{LocalAddr: reserved}).Dial("tcp", address); !errors.Is(err, syscall.EADDRINUSE) {
		t.Errorf("another socket's bind: got %v, want EADDRINUSE", err)
	}
}

//go:build !linux

package boot

import "net"

// ReservePort picks a loopback address for rank 0. Only Linux lets a launcher hold it meanwhile.
func ReservePort() (address string, release func(), err error) {
	probe, err := net.ListenTCP("tcp", &net.TCPAddr{IP: loopback.AsSlice()})
	if err != nil {
		return "", nil, err
	}
	return probe.Addr().String(), func() {}, probe.Close()
}

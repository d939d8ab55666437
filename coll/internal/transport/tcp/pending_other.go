//go:build !linux

package tcp

// hasPending cannot tell, so a shortage is never reported on mere suspicion.
func (*Listener) hasPending() bool { return false }

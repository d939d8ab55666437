package boot

import (
	"net"
	"net/netip"
	"strings"

	"github.com/allfold/allfold/coll/internal/fault"
)

// minTokenBytes applies wherever other hosts can connect, since whoever sees one handshake can try guesses offline.
const minTokenBytes = 16

// checkToken refuses a short token unless address, a HOST:PORT, is on loopback. name says where the token is from.
func checkToken(name, token, address string) error {
	if len(token) >= minTokenBytes || isLoopback(address) {
		return nil
	}
	return fault.BadArgument("%s has %d bytes, but other hosts may reach %s; want at least %d bytes, as from: openssl rand -hex 32",
		name, len(token), address, minTokenBytes)
}

// isLoopback reports whether a HOST:PORT is on loopback, whatever a resolver says.
func isLoopback(address string) bool {
	host, _, _ := net.SplitHostPort(address)
	ip, _ := netip.ParseAddr(host)
	return ip.Unmap().IsLoopback() || strings.EqualFold(host, "localhost")
}

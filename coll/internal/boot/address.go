package boot

import (
	"fmt"
	"net"
	"net/netip"
	"slices"

	"github.com/allfold/allfold/coll/internal/fault"
)

var loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})

const interfaceHint = "set ALLFOLD_INTERFACE to the interface by which the hosts reach each other"

// localIPs returns the addresses of the interfaces that are up and match. Routed ones come
// first, then those of loopback, then link-local ones, and within each kind IPv4 comes first.
func localIPs(match func(net.Interface) bool) (ips []netip.Addr, err error) {
	interfaces, err := net.Interfaces()
	for _, i := range interfaces {
		if i.Flags&net.FlagUp == 0 || !match(i) {
			continue
		}
		addresses, err := i.Addrs()
		if err != nil {
			return nil, err
		}
		for _, a := range addresses {
			if prefix, err := netip.ParsePrefix(a.String()); err == nil && prefix.Addr().IsLinkLocalUnicast() {
				ips = append(ips, prefix.Addr().WithZone(i.Name))
			} else if err == nil {
				ips = append(ips, prefix.Addr())
			}
		}
	}
	order := func(ip netip.Addr) int {
		switch {
		case ip.IsLinkLocalUnicast():
			return 256 + ip.BitLen()
		case ip.IsLoopback():
			return 128 + ip.BitLen()
		}
		return ip.BitLen()
	}
	slices.SortStableFunc(ips, func(a, b netip.Addr) int { return order(a) - order(b) })
	return ips, err
}

func anyInterface(net.Interface) bool { return true }

// candidates returns the addresses that might lead to other hosts. A zone would mean nothing there.
func candidates() ([]netip.Addr, error) {
	ips, err := localIPs(anyInterface)
	return slices.DeleteFunc(ips, func(ip netip.Addr) bool { return ip.IsLoopback() || ip.Zone() != "" }), err
}

// asLocal returns an address with this host's zone for it, if it is one of this host's.
func asLocal(ip netip.Addr) (netip.Addr, bool) {
	ips, _ := localIPs(anyInterface)
	for _, own := range ips {
		if own.WithZone("") == ip.WithZone("") {
			return own, true
		}
	}
	return ip, false
}

// listenAddress says where rank 0 listens when it is given as host:port. A name may resolve differently
// here, or not yet, and another host's address may be a forwarder's. For those it listens on every interface.
func listenAddress(address string) string {
	if isLoopback(address) {
		return address
	}
	host, port, _ := net.SplitHostPort(address)
	if ip, err := netip.ParseAddr(host); err == nil {
		if own, local := asLocal(ip.Unmap()); local {
			return net.JoinHostPort(own.String(), port)
		}
	}
	return ":" + port
}

// ownIP returns met, the address by which this rank has reached another, if ALLFOLD_INTERFACE allows it.
// Otherwise it returns that interface's best address. met may be the zero address.
func (l *Launch) ownIP(met netip.Addr) netip.Addr {
	if len(l.interfaceIPs) == 0 || !met.IsLoopback() && slices.Contains(l.interfaceIPs, met) {
		return met
	}
	return l.interfaceIPs[0]
}

// chooseIP returns the address that this rank listens at for the others, given the first round's records.
func (l *Launch) chooseIP(hosts []int, records *table) (netip.Addr, error) {
	direct := func(ip netip.Addr) bool { return ip.IsValid() && !ip.IsLoopback() } // and not through a tunnel
	abroad := slices.IndexFunc(hosts, func(host int) bool { return host != 0 })
	if abroad < 0 {
		return loopback, nil
	}
	met, local := records.of(l.Rank).OwnIP, true
	if hosts[l.Rank] == 0 {
		met, local = asLocal(records.of(abroad).RootIP)
	}
	if len(l.interfaceIPs) > 0 || local && direct(met) {
		return l.ownIP(met), nil
	}
	// A forwarder hides the way to rank 0, so take the route to another host.
	for rank, host := range hosts {
		if theirs := records.of(rank).OwnIP; host != hosts[l.Rank] && direct(theirs) {
			if ip, err := sourceFor(theirs); err == nil {
				return ip, nil
			}
		}
	}
	ips, err := candidates()
	if err != nil {
		return netip.Addr{}, fmt.Errorf("listing the interfaces: %w", err)
	}
	if len(ips) != 1 {
		return netip.Addr{}, fault.BadArgument("the ranks have met through a forwarder, and this host has the addresses %v: %s", ips, interfaceHint)
	}
	return ips[0], nil
}

// sourceFor asks the routing table. Connecting a UDP socket sends nothing.
func sourceFor(destination netip.Addr) (netip.Addr, error) {
	conn, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(netip.AddrPortFrom(destination, 1)))
	if err != nil {
		return netip.Addr{}, err
	}
	defer conn.Close()
	return conn.LocalAddr().(*net.UDPAddr).AddrPort().Addr().Unmap(), nil
}

// inZone gives link-local addresses this host's name for the link, instead of their owner's.
func inZone(addresses []string, zone string) []string {
	for i := 0; i < len(addresses) && zone != ""; i++ {
		if a, err := netip.ParseAddrPort(addresses[i]); err == nil && a.Addr().Zone() != "" {
			addresses[i] = netip.AddrPortFrom(a.Addr().WithZone(zone), a.Port()).String()
		}
	}
	return addresses
}

func ipOf(a net.Addr) netip.Addr { return a.(*net.TCPAddr).AddrPort().Addr().Unmap() }
func portOf(a net.Addr) uint16   { return a.(*net.TCPAddr).AddrPort().Port() }

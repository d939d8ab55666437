package boot

import (
	"net"
	"slices"
	"strconv"
	"strings"
)

// torchPort returns rank 0's port. It is not MASTER_PORT, where torchrun's own store may listen, nor one
// that the kernel may have given to any connection. All hosts must agree, so their own settings do not count.
func torchPort(master int) int {
	const (
		offset         = 1000  // not 1, since jobs that share a host tend to be given adjacent ports
		firstEphemeral = 32768 // on Linux; other systems start higher
		// Few services listen in this range. torchrun's 29400 and 29500, and Kubernetes' node ports, are above it.
		firstSpare, spares = 20000, 9000
	)
	if master+offset < firstEphemeral {
		return master + offset
	}
	return firstSpare + master%spares
}

// underTorch reports whether RANK and WORLD_SIZE count. torchrun is often itself a task of another launcher.
// Others set them too, and batch scripts export them, so without torchrun they yield to a launcher of several ranks.
func (e *environment) underTorch() bool {
	if !e.has("WORLD_SIZE") || !e.has("RANK", "MASTER_ADDR") {
		return false
	}
	several := func(name string) bool { return e.has(name) && e.values[name] != "1" }
	otherLauncher := e.has("PMI_PORT") || slices.ContainsFunc(sizeVariables, several) && e.has(rankVariables...)
	return e.has("TORCHELASTIC_RUN_ID") || !otherLauncher
}

// torchAddress returns rank 0's address, or "" if MASTER_ADDR or MASTER_PORT is not set.
func (e *environment) torchAddress() string {
	const lastPort = 65535
	port, name := e.number(1, lastPort, "MASTER_PORT")
	if name == "" || !e.has("MASTER_ADDR") {
		return ""
	}
	return net.JoinHostPort(strings.Trim(e.values["MASTER_ADDR"], "[]"), strconv.Itoa(torchPort(port)))
}

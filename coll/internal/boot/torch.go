package boot

import (
	"net"
	"slices"
	"strconv"
	"strings"
)

// torchOffset separates rank 0's port from MASTER_PORT, where torchrun's own store may listen.
// It is not 1, since jobs that share a host tend to be given adjacent ports.
const torchOffset = 1000

// underTorch reports whether RANK and WORLD_SIZE count. torchrun is often itself a task of another launcher.
// Others set them too, and batch scripts export them, so without torchrun they yield to a launcher of several ranks.
func (e *environment) underTorch() bool {
	if !e.has("WORLD_SIZE") || !e.has("RANK", "MASTER_ADDR") {
		return false
	}
	several := func(name string) bool { return e.has(name) && e.values[name] != "1" }
	other := e.has("PMI_PORT") || slices.ContainsFunc(sizeVariables, several) && e.has(rankVariables...)
	return e.has("TORCHELASTIC_RUN_ID") || !other
}

// torchAddress returns rank 0's address, or "" if MASTER_ADDR or MASTER_PORT is not set.
func (e *environment) torchAddress() string {
	const lastPort = 65535
	port, name := e.number(1, lastPort, "MASTER_PORT")
	if name == "" || !e.has("MASTER_ADDR") {
		return ""
	}
	if port += torchOffset; port > lastPort {
		port -= 2 * torchOffset
	}
	return net.JoinHostPort(strings.Trim(e.values["MASTER_ADDR"], "[]"), strconv.Itoa(port))
}

package boot

import (
	"slices"
	"strings"

	"github.com/allfold/allfold/coll/internal/call"
)

// knownVariables returns the names, without ALLFOLD_, of all variables that some part of allfold reads.
func knownVariables() []string {
	names := []string{
		"RANK", "SIZE", "ADDR", "TOKEN", "TRANSPORT", "INTERFACE", "JOIN_TIMEOUT", "PEER_TIMEOUT", "ATTENDANCE", "JOINED",
		"QUORUM", "MAX_RESTARTS", "RESTART_COUNT",
		"DEBUG", "STALL", "TRACE", "ISA", "SEGMENT_SIZE", "REDUCE_SCATTER_COMMUTATIVE_LONG_MSG_SIZE", "DEVICE_COLLECTIVES",
	}
	for c := range call.Collectives {
		name := c.Variable()
		names = append(names, name+"_DEVICE_COLLECTIVE", name+"_INTRA_ALGORITHM", name+"_INTER_ALGORITHM")
	}
	return names
}

// UnknownVariables returns the sorted names that start with ALLFOLD_, in any case, and that nothing reads.
func UnknownVariables(environ []string) (unknown []string) {
	const prefix = "ALLFOLD_"
	known := knownVariables()
	for _, entry := range environ {
		name, _, _ := strings.Cut(entry, "=")
		rest, exact := strings.CutPrefix(name, prefix)
		if strings.HasPrefix(strings.ToUpper(name), prefix) && !(exact && slices.Contains(known, rest)) {
			unknown = append(unknown, name)
		}
	}
	slices.Sort(unknown)
	return slices.Compact(unknown)
}

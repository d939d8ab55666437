// Package boot finds the other processes of a job, and the ways to reach them.
//
// The ranks first meet at rank 0, whose address comes from the environment or
// through PMI. There they allgather a record three times: who is on which host; where
// each listens; and who could map its host's shared memory.
package boot

import (
	"cmp"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/allfold/allfold/coll/internal/fault"
)

// MaxRanks bounds a world, so that a wrong count is an error and not a crash.
const MaxRanks = 1 << 20

// A Launch is what the environment says about this process's job.
type Launch struct {
	Rank, Size int

	address, token string
	attendance     Attendance
	pmiFD          int // -1 if none
	tcpOnly        bool
	interfaceIP    net.IP
	peerTimeout    time.Duration
	joinTimeout    time.Duration
}

// The variables of each launcher, the most specific first.
var (
	rankVariables = []string{"ALLFOLD_RANK", "PMI_RANK", "OMPI_COMM_WORLD_RANK", "SLURM_PROCID", "PMIX_RANK", "JOB_COMPLETION_INDEX"}
	sizeVariables = []string{"ALLFOLD_SIZE", "PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS", "SLURM_NTASKS"}
)

// environment reads variables, and keeps the first error.
type environment struct {
	values map[string]string
	err    error
}

func (e *environment) fail(format string, args ...any) {
	if e.err == nil {
		e.err = fault.BadArgument(format, args...)
	}
}

// number returns the first of some variables that is set, and its name.
func (e *environment) number(least, most int, names ...string) (value int, name string) {
	for _, name := range names {
		if text := e.values[name]; text != "" {
			value, err := strconv.Atoi(text)
			if err != nil || value < least || value > most {
				e.fail("%s is %q; want a number from %d to %d", name, text, least, most)
			}
			return value, name
		}
	}
	return least, ""
}

func (e *environment) duration(name string, standard time.Duration) time.Duration {
	if e.values[name] == "" {
		return standard
	}
	d, err := time.ParseDuration(strings.ToLower(e.values[name]))
	if err != nil || d < time.Second || d > 24*time.Hour {
		e.fail("%s is %q; want a duration from 1s to 24h, with its unit", name, e.values[name])
	}
	return d
}

// ReadLaunch parses an environment. Without a launcher it describes a world of one.
func ReadLaunch(environ []string) (*Launch, error) {
	e := environment{values: map[string]string{}}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		e.values[name] = strings.TrimSpace(value)
	}
	l := &Launch{address: e.values["ALLFOLD_ADDR"], token: e.values["ALLFOLD_TOKEN"], pmiFD: -1, attendance: Attendance(e.values["ALLFOLD_ATTENDANCE"])}
	l.peerTimeout, l.joinTimeout = e.duration("ALLFOLD_PEER_TIMEOUT", 30*time.Second), e.duration("ALLFOLD_JOIN_TIMEOUT", 10*time.Minute)
	transport := strings.ToLower(e.values["ALLFOLD_TRANSPORT"])
	if l.tcpOnly = transport == "tcp"; !l.tcpOnly && transport != "auto" && transport != "" {
		e.fail("ALLFOLD_TRANSPORT is %q; want auto or tcp", e.values["ALLFOLD_TRANSPORT"])
	}
	if name := e.values["ALLFOLD_INTERFACE"]; name != "" {
		if l.interfaceIP = addressOf(name); l.interfaceIP == nil {
			e.fail("ALLFOLD_INTERFACE is %q, but no interface of that name has an address", name)
		}
	}
	if fd, name := e.number(0, 1<<30, "PMI_FD"); name != "" && l.address == "" {
		l.pmiFD = fd
	}

	var sizeFrom, rankFrom string
	if l.Size, sizeFrom = e.number(1, MaxRanks, sizeVariables...); sizeFrom == "ALLFOLD_SIZE" && l.Size == 1 {
		l.pmiFD = -1
		e.number(0, 0, "ALLFOLD_RANK")
		return l, e.err
	}
	most := MaxRanks
	if sizeFrom != "" {
		most = l.Size - 1
	}
	l.Rank, rankFrom = e.number(0, most, rankVariables...)
	_, port, badAddress := net.SplitHostPort(l.address)
	number, _ := strconv.ParseUint(port, 10, 16)
	switch {
	case sizeFrom == "" && (rankFrom != "" || l.address != ""):
		e.fail("%s is set, but not the number of ranks: set ALLFOLD_SIZE", cmp.Or(rankFrom, "ALLFOLD_ADDR"))
	case l.Size == 1:
	case rankFrom == "":
		e.fail("%s is %d, but nothing says which rank this is: set ALLFOLD_RANK, or ALLFOLD_SIZE=1 to run alone", sizeFrom, l.Size)
	case l.pmiFD >= 0:
	case l.address == "":
		e.fail("%s is %d, but the ranks have no way to meet: set ALLFOLD_ADDR and ALLFOLD_TOKEN, use a launcher with PMI-1 (MPICH's mpiexec, srun --mpi=pmi2), or set ALLFOLD_SIZE=1 to run alone", sizeFrom, l.Size)
	case badAddress != nil || number == 0:
		e.fail("ALLFOLD_ADDR is %q; want rank 0's HOST:PORT", l.address)
	case l.token == "":
		e.fail("ALLFOLD_TOKEN is not set; want a secret that all ranks share")
	}
	return l, e.err
}

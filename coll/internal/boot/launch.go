// Package boot finds the other processes of a job, and the ways to reach them.
//
// The ranks first meet at rank 0, whose address comes from the environment or
// through PMI. There they allgather a record three times: who is on which host; where
// each listens; and who could map its host's shared memory. Between hosts or with
// TLS, a fourth round follows a trial connection to each rank.
package boot

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"
)

// MaxRanks bounds a world, so that a wrong count is an error and not a crash.
const MaxRanks = 1 << 20

// A Launch is what the environment says about this process's job.
type Launch struct {
	Rank, Size int

	address, token string
	addressFrom    string // for errors
	tokenFrom      string // likewise
	place          string // see claimPlace
	attendance     Attendance

	pmiFD   int    // -1 if none
	pmiPort string // if set, only the launcher knows Rank and Size
	pmiID   int
	hydra   bool // the launcher is MPICH's, and not Intel's fork of it

	tcpOnly      bool
	interfaceIPs []netip.Addr // of ALLFOLD_INTERFACE, the best first
	peerTimeout  time.Duration
	joinTimeout  time.Duration
}

// A Rendezvous is a process's place in a job, as the program gives it.
type Rendezvous struct {
	Rank, Size     int
	Address, Token string
}

// The variables of each launcher, the most specific first.
var (
	rankVariables = []string{"ALLFOLD_RANK", "PMI_RANK", "OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", "SLURM_PROCID", "PMIX_RANK",
		"JOB_COMPLETION_INDEX", "FLUX_TASK_RANK", "PALS_RANKID", "ALPS_APP_PE"}
	sizeVariables = []string{"ALLFOLD_SIZE", "PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS", "SLURM_NTASKS",
		"FLUX_JOB_SIZE"}
)

// ReadLaunch parses an environment. Without a launcher it describes a world of one.
// A Rendezvous, unless it is nil, replaces all that launchers set.
func ReadLaunch(environ []string, given *Rendezvous) (*Launch, error) {
	e := newEnvironment(environ)
	l := &Launch{pmiFD: -1}
	l.readNetwork(e)
	if given != nil {
		l.take(e, given)
	} else {
		l.readPlace(e)
		l.checkPlace(e)
		if a := Attendance(e.values["ALLFOLD_ATTENDANCE"]); l.Size > 1 && a.belongsTo(l.address) {
			l.attendance = a
		}
	}
	return l, e.err
}

func (l *Launch) readNetwork(e *environment) {
	l.peerTimeout = e.peerTimeout()
	l.joinTimeout = e.duration("ALLFOLD_JOIN_TIMEOUT", 10*time.Minute)
	transport := strings.ToLower(e.values["ALLFOLD_TRANSPORT"])
	l.tcpOnly = transport == "tcp"
	if !l.tcpOnly && transport != "auto" && transport != "" {
		e.fail("ALLFOLD_TRANSPORT is %q; want auto or tcp", e.values["ALLFOLD_TRANSPORT"])
	}
	if name := e.values["ALLFOLD_INTERFACE"]; name != "" {
		switch ips, err := localIPs(func(i net.Interface) bool { return strings.EqualFold(i.Name, name) }); {
		case err != nil:
			e.err = cmp.Or(e.err, fmt.Errorf("looking for ALLFOLD_INTERFACE %q: %w", name, err))
		case len(ips) == 0:
			e.fail("ALLFOLD_INTERFACE is %q, but no interface of that name has an address", name)
		default:
			l.interfaceIPs = ips
		}
	}
}

func (l *Launch) take(e *environment, r *Rendezvous) {
	l.Rank, l.Size = r.Rank, r.Size
	l.address, l.token = strings.TrimSpace(r.Address), strings.TrimSpace(r.Token)
	l.addressFrom, l.tokenFrom = "WithRendezvous", "WithRendezvous: token"
	switch {
	case r.Size < 1 || r.Size > MaxRanks:
		e.fail("WithRendezvous: size is %d; want 1 to %d", r.Size, MaxRanks)
	case r.Rank < 0 || r.Rank >= r.Size:
		e.fail("WithRendezvous: rank is %d; want 0 to %d", r.Rank, r.Size-1)
	case r.Size == 1:
	case !IsHostPort(l.address):
		e.fail("WithRendezvous: addr is %q; want rank 0's HOST:PORT", r.Address)
	case l.token == "":
		e.fail("WithRendezvous: token is empty; want a secret that all ranks share")
	default:
		e.err = cmp.Or(e.err, checkToken(l.tokenFrom, l.token, l.address))
	}
}

func (l *Launch) readPlace(e *environment) {
	l.addressFrom, l.tokenFrom = "ALLFOLD_ADDR", "ALLFOLD_TOKEN"
	l.address, l.token = e.values[l.addressFrom], e.values[l.tokenFrom]
	l.hydra = e.has("MPI_LOCALNRANKS") && !e.has("I_MPI_ROOT")
	if size, name := e.number(1, MaxRanks, "ALLFOLD_SIZE"); name != "" && size == 1 {
		l.Size = 1
		e.number(0, 0, "ALLFOLD_RANK")
		return
	}
	ranks, sizes := rankVariables, sizeVariables
	placeIsGiven := l.address != "" && e.has("ALLFOLD_RANK", "PMI_RANK") && e.has("ALLFOLD_SIZE", "PMI_SIZE")
	switch {
	case e.underTorch():
		ranks, sizes = []string{"ALLFOLD_RANK", "RANK"}, []string{"ALLFOLD_SIZE", "WORLD_SIZE"}
		if l.address == "" {
			l.address = e.torchAddress()
		}
	case e.has("PMI_FD"):
		if l.address == "" {
			l.pmiFD, _ = e.number(0, 1<<30, "PMI_FD")
		}
	case e.has("PMI_PORT") && !placeIsGiven:
		l.readPMIPort(e)
		return
	case e.values["SLURM_PROCID"] == "0" && !e.has(sizes...): // a batch script, which is not a task
		ranks = slices.DeleteFunc(slices.Clone(ranks), func(name string) bool { return name == "SLURM_PROCID" })
	}

	var sizeFrom, rankFrom string
	most := MaxRanks
	l.Size, sizeFrom = e.number(1, MaxRanks, sizes...)
	if sizeFrom != "" {
		most = l.Size - 1
	}
	l.Rank, rankFrom = e.number(0, most, ranks...)
	switch {
	case sizeFrom == "" && rankFrom != "":
		e.fail("%s is set, but not the number of ranks: set ALLFOLD_SIZE", rankFrom)
	case sizeFrom == "" && l.address != "":
		e.fail("ALLFOLD_ADDR is set, but not the number of ranks: set ALLFOLD_SIZE")
	case sizeFrom == "" && l.pmiFD >= 0:
		e.fail("PMI_FD is set, but not the number of ranks: set ALLFOLD_SIZE")
	case l.Size == 1:
	case rankFrom == "":
		e.fail("%s is %d, but nothing says which rank this is: set ALLFOLD_RANK, or ALLFOLD_SIZE=1 to run alone", sizeFrom, l.Size)
	case l.pmiFD >= 0:
	case l.address == "":
		e.fail("%s is %d, but the ranks have no way to meet: set ALLFOLD_ADDR and ALLFOLD_TOKEN, use a launcher with PMI-1 (MPICH's mpiexec, srun --mpi=pmi2), or set ALLFOLD_SIZE=1 to run alone", sizeFrom, l.Size)
	default:
		l.checkAddress(e)
	}
}

func (l *Launch) readPMIPort(e *environment) {
	var idFrom string
	l.pmiPort = e.values["PMI_PORT"]
	l.pmiID, idFrom = e.number(0, 1<<30, "PMI_ID", "PMI_RANK")
	if e.has("ALLFOLD_SIZE") {
		l.Size, _ = e.number(1, MaxRanks, "ALLFOLD_SIZE")
	}
	l.Rank = l.pmiID
	switch {
	case !IsHostPort(l.pmiPort):
		e.fail("PMI_PORT is %q; want the launcher's HOST:PORT, or ALLFOLD_SIZE=1 to run alone", l.pmiPort)
	case idFrom == "":
		e.fail("PMI_PORT is set, but not PMI_ID: set ALLFOLD_RANK, ALLFOLD_SIZE, ALLFOLD_ADDR and ALLFOLD_TOKEN, or ALLFOLD_SIZE=1 to run alone")
	case l.address != "":
		l.checkAddress(e)
	}
}

func (l *Launch) checkAddress(e *environment) {
	switch {
	case !IsHostPort(l.address):
		e.fail("ALLFOLD_ADDR is %q; want rank 0's HOST:PORT", l.address)
	case l.token == "":
		e.fail("ALLFOLD_TOKEN is not set; want a secret that all ranks share, as from: openssl rand -hex 32")
	default:
		e.err = cmp.Or(e.err, checkToken(l.tokenFrom, l.token, l.address))
	}
}

// IsHostPort reports whether an address ends in a port that one can dial. Its host may be empty.
func IsHostPort(address string) bool {
	_, port, _ := net.SplitHostPort(address)
	number, err := strconv.ParseUint(port, 10, 16)
	return err == nil && number > 0
}

func (l *Launch) usesPMI() bool { return l.pmiFD >= 0 || l.pmiPort != "" }

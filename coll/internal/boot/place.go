package boot

import (
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
)

// joinedVariable is "PID:PLACE" for a process that has called Join, where PLACE is a hash of what its launcher told it.
// Its children inherit that. A restarted rank comes from the launcher, and does not.
const joinedVariable = "ALLFOLD_JOINED"

// checkPlace fails if the launcher's variables are those of an ancestor that has used them.
func (l *Launch) checkPlace(e *environment) {
	if l.Size == 1 && !l.usesPMI() {
		return
	}
	l.place = fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendln(nil, l.Rank, l.Size, l.address, l.token, l.pmiFD, l.pmiPort)))
	pid, place, _ := strings.Cut(e.values[joinedVariable], ":")
	switch {
	case place != l.place || pid == fmt.Sprint(os.Getpid()):
	case l.Size == 1:
		l.pmiFD = -1
		l.place = ""
	default:
		e.fail("this process has inherited the variables of rank %d, which is process %s: set ALLFOLD_SIZE=1 and ALLFOLD_RANK=0 to run it alone, or unset %s to have it take that rank's place", l.Rank, pid, joinedVariable)
	}
}

// ClaimPlace is for a process that joins through MPI. It returns an error only in the child of a rank.
func ClaimPlace(environ []string) error {
	e := newEnvironment(environ)
	l := &Launch{pmiFD: -1}
	l.readPlace(e)
	e.err = nil // MPI has its own ways to meet
	l.checkPlace(e)
	if e.err == nil {
		l.claimPlace()
	}
	return e.err
}

// claimPlace lets this process's children know that the place is taken.
func (l *Launch) claimPlace() {
	if l.place != "" {
		os.Setenv(joinedVariable, fmt.Sprint(os.Getpid(), ":", l.place))
	}
}

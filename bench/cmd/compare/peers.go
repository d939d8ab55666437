package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A peer is an installed MPI, with peer.c built against it.
type peer struct {
	name    string
	openMPI bool
	mpiexec string
	binary  string
}

// newPeer takes "MPICC,MPIEXEC" and builds into dir.
func newPeer(commands, dir string) (peer, error) {
	mpicc, mpiexec, ok := strings.Cut(commands, ",")
	if !ok {
		return peer{}, fmt.Errorf("-mpi is %q; want MPICC,MPIEXEC", commands)
	}
	mpicc, err := exec.LookPath(mpicc)
	if err != nil {
		return peer{}, err
	}
	banner, err := output(nil, mpiexec, "--version")
	if err != nil {
		return peer{}, err
	}
	p := peer{name: "MPICH", openMPI: !strings.Contains(banner, "HYDRA"), mpiexec: mpiexec}
	if p.openMPI {
		p.name = "Open MPI"
	}
	p.name += " " + regexp.MustCompile(`\d+\.\d+(\.\d+)?`).FindString(banner)
	p.binary = filepath.Join(dir, p.name)
	libraries := "-Wl,-rpath," + filepath.Join(filepath.Dir(mpicc), "..", "lib")
	_, err = output([]string{"MPICH_CC=cc", "OMPI_CC=cc"}, mpicc, "-O3", "-march=native", libraries, "peer/peer.c", "-o", p.binary)
	return p, err
}

// command keeps all traffic on shared memory or loopback.
func (p peer) command(r row) []string {
	var flags string
	switch {
	case p.openMPI && r.medium == processesOverTCP:
		flags = "--allow-run-as-root --oversubscribe --mca pml ob1 --mca btl self,tcp --mca btl_tcp_if_include lo"
	case p.openMPI:
		flags = "--allow-run-as-root --oversubscribe --mca pml ob1 --mca btl self,vader"
	case r.medium == processesOverTCP:
		flags = "-launcher fork -iface lo -genv MPIR_CVAR_NOLOCAL 1 -genv UCX_TLS self,tcp -genv UCX_NET_DEVICES lo"
	default:
		flags = "-launcher fork -iface lo -genv UCX_TLS self,sm"
	}
	return slices.Concat([]string{p.mpiexec}, strings.Fields(flags), []string{"-n", strconv.Itoa(r.ranks), p.binary, r.peerCase}, r.sizeArgs())
}

func output(env []string, command ...string) (string, error) {
	cmd := exec.Command(command[0], command[1:]...)
	var complaints strings.Builder
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), &complaints
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", strings.Join(command, " "), err, &complaints)
	}
	return string(out), nil
}

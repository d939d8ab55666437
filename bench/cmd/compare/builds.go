package main

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const library, firstRelease = "github.com/allfold/allfold", "0ab0f35"

// A build is collbench and solverbench, with one revision of the library.
type build struct {
	name, dir  string
	allfoldrun string // the working tree's, so that all builds are launched alike
	goFlags    []string
	isFirst    bool // it is the first release, which lacks the calls of some rows
}

// newBuild builds the working tree into dir.
func newBuild(dir string) (*build, error) {
	b := &build{name: "allfold", dir: dir, allfoldrun: filepath.Join(dir, "allfoldrun")}
	return b, b.goBuild(nil, "-o", dir, "./cmd/collbench", "./cmd/solverbench", library+"/coll/cmd/allfoldrun")
}

// newBaseline builds into dir with the library at a git revision. collbench is still the working
// tree's, so that both builds do the same work. The generated ops are the revision's own.
func newBaseline(revision, dir, allfoldrun string) (*build, error) {
	commit, err := output(nil, "git", "rev-parse", "--verify", "--end-of-options", revision+"^{commit}")
	if err != nil {
		return nil, err
	}
	source, archive := filepath.Join(dir, "source"), filepath.Join(dir, "source.tar")
	if err := os.MkdirAll(source, 0o777); err != nil {
		return nil, err
	}
	module := filepath.Join(source, "bench")
	for _, command := range [][]string{
		{"git", "-C", "..", "archive", "-o", archive, "--end-of-options", revision},
		{"tar", "-x", "-f", archive, "-C", source, "--exclude", "bench/cmd"},
		{"cp", "-R", "cmd", module},
		{"cp", "-R", "internal/bytesize", "internal/layouts", "internal/start", filepath.Join(module, "internal")},
	} {
		if _, err := output(nil, command...); err != nil {
			return nil, err
		}
	}
	b := &build{name: "allfold " + revision, dir: dir, allfoldrun: allfoldrun, goFlags: []string{"-C", module}}
	if b.isFirst = strings.HasPrefix(commit, firstRelease); b.isFirst {
		return b, b.goBuild(nil, "-tags", "firstrelease", "-o", dir, "./cmd/collbench")
	}
	return b, b.goBuild(nil, "-o", dir, "./cmd/collbench", "./cmd/solverbench")
}

// runs says whether b, which may be nil, takes part in a row.
func (b *build) runs(r row) bool {
	later := []string{solver, "ghosts-first", "ghosts-last", "op-welford", "op-box", "op-matrix3"}
	return b != nil && !(b.isFirst && (r.medium == processesOverMPI || slices.Contains(later, r.peerCase)))
}

func (b *build) goBuild(env []string, args ...string) error {
	_, err := output(env, slices.Concat([]string{"go", "build"}, b.goFlags, args)...)
	return err
}

// collbenchOver returns a collbench that joins through p, and builds it the first time.
func (b *build) collbenchOver(p *peer) (string, error) {
	binary := filepath.Join(b.dir, "collbench-"+filepath.Base(p.binary))
	if _, err := os.Stat(binary); err == nil {
		return binary, nil
	}
	env := slices.Concat(compilerEnv, []string{"CGO_ENABLED=1", "CC=" + p.mpicc, "CGO_LDFLAGS=" + p.rpath()})
	return binary, b.goBuild(env, "-tags", "mpi", "-o", binary, "./cmd/collbench")
}

func (b *build) series(r row, flags []string, bind bool) (_ *series, err error) {
	ranks, collbench := strconv.Itoa(r.ranks), filepath.Join(b.dir, "collbench")
	var launcher []string
	switch allfoldrun := []string{b.allfoldrun, "-n", ranks, "-bind=" + strconv.FormatBool(bind && r.fits())}; r.medium {
	case processes:
		launcher = allfoldrun
	case processesOverTCP:
		launcher = slices.Concat([]string{"env", "ALLFOLD_TRANSPORT=tcp"}, allfoldrun)
	case processesOverMPI:
		launcher = r.beneath.launcher(r)
		collbench, err = b.collbenchOver(r.beneath)
	}
	program := slices.Concat([]string{collbench, "-format", "benchstat"}, flags, strings.Fields(r.flags))
	if r.peerCase == solver {
		program = []string{filepath.Join(b.dir, "solverbench")}
	}
	return newSeries(b.name, func(sizes []string) []string {
		return slices.Concat(launcher, program, []string{"-n", ranks, "-sizes", strings.Join(sizes, ",")})
	}), err
}

package main

import (
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// defaultMPIs returns MPICH, Open MPI and Intel MPI in the form of -mpi, and installs
// any that the cache lacks. Without micromamba it makes do with those that are there,
// or else with the MPI on the PATH.
func defaultMPIs() (mpis []string, err error) {
	cache := os.Getenv("XDG_CACHE_HOME")
	if cache == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return nil, err
		}
		cache = filepath.Join(home, ".cache")
	}
	root := filepath.Join(cache, "mpi-peers")
	_, noMicromamba := exec.LookPath("micromamba")
	for _, lib := range []struct {
		dir, pkg, mpiccDir string
		exists             bool
	}{
		{"mpich", "mpich", "mpich", true},
		{"openmpi", "openmpi", "openmpi", true},
		// impi_rt has no mpicc or headers, but it has MPICH's ABI.
		{"intel", "impi_rt", "mpich", runtime.GOOS == "linux" && runtime.GOARCH == "amd64"},
	} {
		if !lib.exists {
			continue
		}
		prefix := filepath.Join(root, lib.dir)
		mpiexec := filepath.Join(prefix, "bin", "mpiexec")
		if _, err := os.Stat(mpiexec); err != nil {
			if noMicromamba != nil {
				log.Printf("leaving out %s, which needs micromamba to install", lib.pkg)
				continue
			}
			log.Printf("installing %s from conda-forge in %s", lib.pkg, prefix)
			if _, err := output(nil, "micromamba", "create", "-y", "-q", "-p", prefix, "--override-channels", "-c", "conda-forge", lib.pkg); err != nil {
				return nil, err
			}
		}
		mpis = append(mpis, filepath.Join(root, lib.mpiccDir, "bin", "mpicc")+","+mpiexec)
	}
	if mpis == nil {
		mpis = []string{"mpicc,mpiexec"}
	}
	return mpis, nil
}

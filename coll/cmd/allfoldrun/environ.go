package main

import (
	"crypto/rand"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"

	"github.com/allfold/allfold/coll/internal/boot"
)

// outerSizes are the variables in which an outer launcher, one that has started this one, gives its number of tasks.
// SLURM_NTASKS is not one: an sbatch script has it too, and runs once.
var outerSizes = []string{"ALLFOLD_SIZE", "PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS", "WORLD_SIZE"}

// checkEnvironment reports variables that the job would otherwise ignore in silence.
func checkEnvironment(o *options) error {
	for _, name := range boot.UnknownVariables(os.Environ()) {
		log.Printf("%s is set, but allfold has no such variable", name)
	}
	if _, nested := os.LookupEnv("ALLFOLD_ATTENDANCE"); nested {
		return nil // a rank of allfoldrun starts a job of its own
	}
	const remedy = "to make one job of several launchers, pass -nnodes, -node-rank and -addr"
	meansOneJob := o.nodes > 1 || os.Getenv("ALLFOLD_ADDR") != ""
	if size := count("ALLFOLD_SIZE"); meansOneJob && size > 1 && size != o.size() {
		return fmt.Errorf("ALLFOLD_SIZE is %d, but -n %d with -nnodes %d makes %d ranks: %s; for a separate job, unset ALLFOLD_SIZE",
			size, o.localRanks, o.nodes, o.size(), remedy)
	}
	if o.address != "" {
		return nil
	}
	if address := os.Getenv("ALLFOLD_ADDR"); address != "" {
		log.Printf("ALLFOLD_ADDR is %q, but this is a separate job with an address of its own: %s", address, remedy)
		return nil
	}
	for _, name := range outerSizes {
		if size := count(name); size > 1 {
			log.Printf("%s is %d, but this is a separate job of size %d: %s", name, size, o.size(), remedy)
			break
		}
	}
	return nil
}

// count returns the number in a variable, or 0.
func count(name string) int {
	n, _ := strconv.Atoi(strings.TrimSpace(os.Getenv(name)))
	return n
}

// sharedEnvironment returns the variables that are the same for all ranks. Later entries override earlier ones.
func sharedEnvironment(o *options, address string) []string {
	environ := append(os.Environ(), fmt.Sprint("ALLFOLD_SIZE=", o.size()), "ALLFOLD_ADDR="+address, fmt.Sprint("ALLFOLD_MAX_RESTARTS=", o.maxRestarts))
	if o.nodes == 1 {
		environ = append(environ, "ALLFOLD_TOKEN="+rand.Text())
	}
	return environ
}

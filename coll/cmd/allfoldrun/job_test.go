//go:build linux

package main

import (
	"fmt"
	"testing"

	"github.com/allfold/allfold/coll/internal/boot"
)

func TestStatusAndOutput(t *testing.T) {
	check(t, []scenario{
		{"input", `echo hello | allfoldrun -n 3 sh -c 'sleep 100 & read word; echo $ALLFOLD_RANK $word $ALLFOLD_SIZE'`, 0, "0 hello 3\n1 3\n2 3\n", ""},
		{"unread input", `echo kept | { allfoldrun -n 2 true; cat; }`, 0, "kept\n", ""},
		{"inherited descriptor", `allfoldrun -n 1 sh -c 'echo three >&3' 3>&1`, 0, "three\n", ""},
		{"failure", `allfoldrun -n 2 sh -c '[ $ALLFOLD_RANK = 0 ] || exit 7; sleep 100'`, 7, "", "rank 1: exit status 7"},
		{"killed", `allfoldrun -n 1 sh -c 'kill -9 $$'`, 137, "", "rank 0: signal: killed"},
		{"keep going", `allfoldrun -n 2 -keep-going sh -c '[ $ALLFOLD_RANK = 0 ] || kill -9 $$; sleep 4; echo on'`, 137, "on\n", "rank 1"},
		{"missing", `allfoldrun -n 2 ./missing`, 127, "", "./missing"},
		{"not executable", `: >plain; allfoldrun -n 2 ./plain`, 126, "", "./plain"},
		{"closed pipe", `{ allfoldrun -n 2 -max-restarts 1 yes; echo $? >status; } | head -1; cat status`, 0, "141\ny\n", ""},
		{"no temporary directory", `TMPDIR=/missing allfoldrun -n 2 rank`, 0, "sum 1 of 2\n", ""},
		{"no files left", `TMPDIR=$PWD allfoldrun -n 2 rank; ls`, 0, "sum 1 of 2\n", ""},
	}...)
}

func TestBadFlags(t *testing.T) {
	var scenarios []scenario
	for flags, message := range map[string]string{
		"-n 0":                    "-n is 0",
		"-n many":                 `"many" for flag -n`,
		"-nnodes 0":               "-nnodes is 0",
		"-n 4096 -nnodes 257":     "-nnodes is 257; want 1 to 256",
		"-nnodes 2 -node-rank 2":  "-node-rank is 2",
		"-nnodes 2":               "pass -node-rank",
		"-nnodes 2 -node-rank 0":  "pass -addr",
		"-addr localhost":         `-addr is "localhost"`,
		"-addr localhost:0":       `-addr is "localhost:0"`,
		"-max-restarts -1":        "-max-restarts is -1",
		"-trace=":                 `-trace is ""`,
		"-trace missing/out.json": `-trace is "missing/out.json"`,
		"-nnodes 2 -node-rank 0 -addr localhost:1": "ALLFOLD_TOKEN is not set",
	} {
		scenarios = append(scenarios, scenario{flags, "allfoldrun " + flags + " echo ran", 2, "", message})
	}
	check(t, scenarios...)
}

func TestEnvironment(t *testing.T) {
	check(t, []scenario{
		{"misspelt", `ALLFOLD_TRANSPROT=tcp allfoldrun -n 1 true`, 0, "", "ALLFOLD_TRANSPROT is set"},
		{"part of a job", `ALLFOLD_SIZE=4 ALLFOLD_ADDR=localhost:1 ALLFOLD_TOKEN=t allfoldrun -n 2 rank`, 2, "", "ALLFOLD_SIZE is 4, but -n 2"},
		{"unused address", `ALLFOLD_SIZE=2 ALLFOLD_ADDR=localhost:1 allfoldrun -n 2 rank`, 0, "sum 1 of 2\n", "a separate job"},
		{"under mpiexec", `PMI_SIZE=3 PMI_RANK=1 allfoldrun -n 2 rank`, 0, "sum 1 of 2\n", "PMI_SIZE is 3"},
		{"in an sbatch script", `SLURM_NTASKS=3 SLURM_PROCID=0 allfoldrun -n 2 rank`, 0, "sum 1 of 2\n", ""},
		{"nested", `allfoldrun -n 2 allfoldrun -n 3 rank`, 0, "sum 3 of 3\nsum 3 of 3\n", ""},
	}...)
}

func TestAbsentRank(t *testing.T) {
	const absent = `allfoldrun -n 3 sh -c '[ $ALLFOLD_RANK = %d ] || { %s exec rank; }'`
	check(t, []scenario{
		{"rank 0", fmt.Sprintf(absent, 0, ""), 1, "", "rank 0: exit status 0, without calling the Join"},
		{"before the others call Join", fmt.Sprintf(absent, 2, "sleep 0.3;"), 1, "", "rank 2: exit status 0, without calling the Join"},
		{"from the second Join", `allfoldrun -n 2 sh -c 'rank; [ $ALLFOLD_RANK = 1 ] || exec rank'`, 1, "sum 1 of 2\n", "rank 1: exit status 0, without"},
		{"nobody calls Join", `allfoldrun -n 2 sh -c '[ $ALLFOLD_RANK = 0 ] || { sleep 0.3; echo late; }'`, 0, "late\n", ""},
		{"after Join", `allfoldrun -n 2 sh -c 'rank; [ $ALLFOLD_RANK = 0 ] || sleep 0.3'`, 0, "sum 1 of 2\n", ""},
	}...)
}

func TestRestarts(t *testing.T) {
	check(t, []scenario{
		{"used up", `allfoldrun -n 1 -max-restarts 2 sh -c 'echo $ALLFOLD_RESTART_COUNT $ALLFOLD_MAX_RESTARTS; exit 5'`, 5, "0 2\n1 2\n2 2\n", "exit status 5; restart 2 of 2"},
		{"rank 0", `VICTIM=0 DEATHS=2 allfoldrun -n 3 -max-restarts 2 rank`, 0, "sum 3 of 3\n", "rank 0: exit status 9; restart 2 of 2"},
		{"rank 2 over TCP", `ALLFOLD_TRANSPORT=tcp VICTIM=2 DEATHS=2 allfoldrun -n 4 -max-restarts 2 rank`, 0, "sum 6 of 4\n", "rank 2: exit status 9; restart 2 of 2"},
		{"a program without the loop", `NO_LOOP=1 VICTIM=1 DEATHS=1 allfoldrun -n 3 -max-restarts 1 rank`, 0, "sum 3 of 3\n", "rank 0: exit status 1; restart 1 of 1"},
		{"once too often", `VICTIM=1 DEATHS=2 allfoldrun -n 2 -max-restarts 1 rank`, 9, "", "rank 1: exit status 9\n"},
	}...)
}

func TestSeveralLaunchers(t *testing.T) {
	pair := func(first, second string) string {
		address, release, err := boot.ReservePort()
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(release)
		return fmt.Sprintf(`export ALLFOLD_TOKEN=secret; A=%s; %s -nnodes 2 -node-rank 1 rank & %s -nnodes 2 -node-rank 0 rank && wait $!`, address, second, first)
	}
	const flagged, exported = "allfoldrun -n 2 -addr $A", "ALLFOLD_SIZE=4 ALLFOLD_ADDR=$A allfoldrun -n 2"
	const restarting = "VICTIM=0 DEATHS=1 " + flagged + " -max-restarts 1"
	check(t, []scenario{
		{"flags", pair(flagged, flagged), 0, "sum 6 of 4\n", ""},
		{"variables", pair(exported, exported), 0, "sum 6 of 4\n", ""},
		{"restart", pair(restarting, restarting), 0, "sum 6 of 4\n", "restart 1 of 1"},
		{"unequal", pair(flagged, "allfoldrun -n 1 -addr $A"), 1, "", "size is 2"},
	}...)
}

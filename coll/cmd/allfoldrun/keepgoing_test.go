//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"testing"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/kernels"
)

// programs are what a rank runs instead of sumRanks, by $PROGRAM.
var programs = map[string]func(context.Context) error{"shrink": sumAndSave, "rejoin": shrinkAndRejoin}

// dieIf kills this rank if a variable names it.
func dieIf(variable string) {
	if os.Getenv(variable) == os.Getenv("ALLFOLD_RANK") {
		syscall.Kill(os.Getpid(), syscall.SIGKILL)
	}
}

// sumAndSave follows the recipe for shrinking. Rank $EARLY is killed before the sum, and rank $LATE before it can save that.
func sumAndSave(ctx context.Context) error {
	c, err := coll.Join(ctx)
	if err != nil {
		return err
	}
	defer c.Close()
	if count("ALLFOLD_RESTART_COUNT") == 0 {
		dieIf("EARLY")
	}
	sum, err := coll.AllreduceValue(ctx, c, c.WorldRank(), kernels.Sum[int]())
	for errors.Is(err, coll.ErrPeerLost) {
		c, err = c.Shrink(ctx)
		if err != nil {
			return err
		}
		defer c.Close()
		sum, err = coll.AllreduceValue(ctx, c, c.WorldRank(), kernels.Sum[int]())
	}
	if err != nil {
		return err
	}
	c.Close()
	dieIf("LATE")
	if c.Rank() == 0 {
		fmt.Println("saved", sum)
	}
	return nil
}

// shrinkAndRejoin goes on without rank $EARLY, and then takes in its replacement.
func shrinkAndRejoin(ctx context.Context) error {
	if count("ALLFOLD_RESTART_COUNT") == 0 {
		if err := sumAndSave(ctx); err != nil {
			return err
		}
	}
	if err := sumRanks(ctx); err != nil {
		return err
	}
	dieIf("LAST")
	return nil
}

func TestKeepGoing(t *testing.T) {
	const shrink = " PROGRAM=shrink allfoldrun -n 3 -keep-going rank"
	const rejoin = " PROGRAM=rejoin allfoldrun -n 3 -keep-going -max-restarts 1 rank"
	check(t, []scenario{
		{"killed before it saves", "LATE=0" + shrink, 137, "", "rank 0: signal: killed"},
		{"the others go on", "EARLY=0" + shrink, 0, "saved 3\n", "rank 0: signal: killed"},
		{"over TCP", "ALLFOLD_TRANSPORT=tcp EARLY=2" + shrink, 0, "saved 1\n", "rank 2: signal: killed"},
		{"without only one of two", "EARLY=0 LATE=1" + shrink, 137, "", "rank 1: signal: killed"},
		{"replaced", "EARLY=1" + rejoin, 0, "saved 2\nsum 3 of 3\n", "restart 1 of 1"},
		{"replaced, and killed again", "EARLY=1 LAST=1" + rejoin, 137, "saved 2\nsum 3 of 3\n", "rank 1: signal: killed\n"},
	}...)
}

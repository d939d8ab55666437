//go:build firstrelease

package main

import (
	"context"
	"errors"
	"log"

	"github.com/allfold/allfold/coll"
	"github.com/allfold/allfold/dtype"
)

// With this tag collbench builds against the first release, as compare's baseline.

func (t *trial[T]) ghosts(context.Context) (*coll.Plan, error) {
	return nil, errors.New("the first release has no PlanHalo")
}

func tensors[T any](int) (v dtype.View[T]) {
	log.Fatal("the first release has no Concat")
	return v
}

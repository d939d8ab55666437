//go:build !linux

package main

import (
	"errors"

	"github.com/allfold/allfold/coll/internal/topology"
)

var errNoBinding = errors.New("only Linux can bind a process")

func allowedCPUs() ([]topology.CPU, error) { return nil, errNoBinding }
func startOn([]int, func() error) error    { return errNoBinding }

//go:build !linux

package main

import "errors"

var errNoBinding = errors.New("only Linux can bind a process")

func allowedCores() ([][]int, error)    { return nil, errNoBinding }
func startOn([]int, func() error) error { return errNoBinding }

//go:build !unix

package main

import (
	"os"
	"syscall"
)

var passedOn = []os.Signal{os.Interrupt}

func ownGroup() *syscall.SysProcAttr { return nil }

// signalGroup can only kill here.
func signalGroup(process *os.Process, _ os.Signal) { process.Kill() }

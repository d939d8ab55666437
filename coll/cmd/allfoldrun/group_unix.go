//go:build unix

package main

import (
	"os"
	"syscall"
)

var passedOn = []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2}

// ownGroup lets a signal reach a rank's children too.
func ownGroup() *syscall.SysProcAttr { return dieWithParent(&syscall.SysProcAttr{Setpgid: true}) }

func signalGroup(leader *os.Process, s os.Signal) { syscall.Kill(-leader.Pid, s.(syscall.Signal)) }

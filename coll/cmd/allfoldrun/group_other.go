//go:build unix && !linux

package main

import (
	"os/exec"
	"syscall"
)

// startGroup starts a process group. Nothing here ends it if the launcher is killed.
func startGroup(cmd *exec.Cmd) (release func(), err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return func() {}, cmd.Start()
}

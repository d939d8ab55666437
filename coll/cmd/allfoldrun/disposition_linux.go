package main

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// An action has room for the kernel's struct sigaction, whose first word is the handler.
// Package signal cannot tell that SIGTSTP is ignored, nor give it back its default.
type action [8]uintptr

const sigIgn, sigsetBytes = 1, 8

func sigaction(sig syscall.Signal, next, previous *action) {
	unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(sig), uintptr(unsafe.Pointer(next)), uintptr(unsafe.Pointer(previous)), sigsetBytes, 0, 0)
}

func ignored(sig syscall.Signal) bool {
	var current action
	sigaction(sig, nil, &current)
	return current[0] == sigIgn
}

// stopWith sends a stop signal with its default action, so that the shell reports the real cause.
func stopWith(target int, sig syscall.Signal) {
	var standard, previous action
	sigaction(sig, &standard, &previous)
	syscall.Kill(target, sig)
	sigaction(sig, &previous, nil)
}

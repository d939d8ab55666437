//go:build unix && !linux

package main

import "syscall"

// dieWithParent has no counterpart here.
func dieWithParent(attr *syscall.SysProcAttr) *syscall.SysProcAttr { return attr }

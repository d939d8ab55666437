//go:build !unix

package main

import "os"

// readNow is never needed here, where pipes have no deadlines and are read to their end.
func readNow(*os.File, []byte) int { return 0 }

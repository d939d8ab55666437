//go:build !unix

package asm

import "testing"

// guarded has no guard pages here; stray writes still show in the comparison.
func guarded(_ *testing.T, size int) []byte { return make([]byte, size) }

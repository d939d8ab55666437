//go:build !unix

package testkit

import "testing"

// Guarded has no guard pages here; stray writes still show in the comparison.
func Guarded(_ testing.TB, size int) []byte { return make([]byte, size) }

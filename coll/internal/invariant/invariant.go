// Package invariant asserts what the runtime relies on. The checks run only under the build tag
// "invariants", which "make test" sets.
package invariant

// Check panics unless ok. Without the tag it compiles to nothing, but for the calls in its
// arguments: guard a condition that takes time or a lock with Enabled.
func Check(ok bool, what string) {
	if Enabled && !ok {
		panic("allfold: broken invariant: " + what)
	}
}

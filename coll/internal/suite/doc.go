// Package suite tests coll through its public calls, on goroutines, shared memory and TCP:
// conformance with serial loops, messages, failures, launchers, the fault campaign and the soak.
//
// A test on processes starts the test binary once for each rank, and TEST_PROGRAM names
// the entry of programs that the ranks run.
package suite

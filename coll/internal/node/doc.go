// Package node runs collectives through memory that its members share, with no
// messages. MPICH calls these device collectives. The members are all of a
// communicator's or, for the phases of a larger call, those on one node.
//
// Members synchronise only through package meeting. A short call is one meeting, with its data in the cells (short.go). A long one
// is a pipeline of steps with a meeting each (pipeline.go). In a long reduction each
// member folds a share of the vector (shares*.go). Otherwise each fetches the blocks
// that are meant for it (blocks*.go). A goroutine exposes its src where it lies
// (exposure.go), and a process stages it in its [Ring]. The segment holds:
//
//	rings      a process's slots, for each member
//	cells      in which the members meet
//	statuses   for each member: whether it may be touching the others' memory
//	exposures  for each goroutine: where its buffers are
//	claims     for each share, if goroutines outnumber the CPUs
//
// A meeting's number picks its slot. No flag
// says that a slot is free, since the meetings that follow imply it:
//
//	before meeting m      the owner stages its data
//	between m and m+1     the others read it, and put their shares of a result in it
//	between m+1 and m+2   all collect those
//	after m+2             the owner may stage for meeting m+4, while the others come to m+3
//
// Nothing here blocks. An algorithm that has to wait returns a progress.Pause, and
// is called again from the top; its cursor says what it has done already.
package node

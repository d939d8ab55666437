// Package node runs collectives through memory that its members share, with no
// messages. MPICH calls these device collectives. The members are all of a
// communicator's or, for the phases of a larger call, those on one node.
//
// Members synchronise in one way: a meeting ([Sync]). Each posts a cell with the
// call's signature hash, and nobody reads a member's data before all hashes have
// matched. Up to eight members read each other's cells. More form a tree, in which
// the last to arrive in a group combines its cells, and all read one result.
//
//	                     result
//	                       │
//	         ┌─────────────┼─────────────┐
//	level 1  ▢             ▢             ▢      a cell for each group of eight
//	      ▢▢▢▢▢▢▢▢      ▢▢▢▢▢▢▢▢        ▢▢▢▢    a cell for each member
//
// A short call is one meeting, with its data in the cells (short.go). A long one
// is a pipeline of steps with a meeting each (pipeline.go). In a long reduction each
// member folds a share of the vector (shares*.go). Otherwise each fetches the blocks
// that are meant for it (blocks*.go). A goroutine exposes its src where it lies
// (exposure.go), and a process stages it in its [Ring]. The segment holds:
//
//	rings      a process's slots, for each member
//	cells      for each member, each group and the result; a few each, which take turns
//	statuses   for each member: how far it has come
//	queues     the members that are parked on a cell or a share
//	exposures  for each goroutine: where its buffers are
//	claims     for each share, if goroutines outnumber the CPUs
//
// Meetings are numbered, and a meeting's number picks its cell and its slot. No flag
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

// Package coll is MPI's collective communication for Go.
//
// [Run] starts ranks as goroutines, and [Join] makes a process one rank of a job.
// Each gets a [Comm], and all of them make
// the same calls on it in the same order:
//
//	err := coll.Allreduce(ctx, c, dst, src, kernels.Sum[float64]())
//
// Each operation has a short form, which blocks and takes slices, and a long
// one, PlanX, which takes views and returns a [Plan] to run or start any number
// of times. An argument that a rank has no use for may be nil. docs/guide.md
// has a picture of each call, and starts from common jobs.
//
// [Send] and [Recv] move a message between two ranks. [Group] makes one plan of
// several. [PlanHalo], [PlanNeighborAlltoallv] and [AlltoallSparse] are among neighbours only.
//
// The element type must be free of pointers; package object takes other values.
// Ops apply in rank order unless they are commutative, and every rank
// of an Allreduce gets the same bits.
//
// # Failure
//
// A collective that fails on one rank breaks its communicator: the calls that
// wait for that rank, and all later ones, return an [*Error] that names it.
// Ranks whose calls differ get [ErrMismatch]. After an error dst is
// unspecified, but once a call has returned nobody touches its buffers.
package coll

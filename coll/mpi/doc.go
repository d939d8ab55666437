// Package mpi runs allfold over a site's MPI library, and so over its InfiniBand
// or Slingshot. MPI only moves packed bytes: the kernels and schedules are allfold's.
// A communicator within one Linux host runs its collectives in shared memory, as under coll.Join.
//
// It needs cgo and the build tag mpi:
//
//	CC=mpicc go build -tags mpi
//
// Join puts back Go's signal handlers where MPI has replaced them with ones that a
// goroutine cannot run, as MPICH does for SIGUSR1.
//
// MPI's own failure handling takes some guarantees away. When a rank dies the
// launcher usually ends the job, so there is no ErrPeerLost to shrink from;
// partitions are for MPI to notice; Join cannot be cancelled; a send of more
// than 8 KiB, or its cancellation, may wait for a receiver that is stopped; and the
// last Close waits for all ranks, because it finalizes MPI. Mismatches, bad
// arguments and deadlines are reported as on any other transport.
package mpi

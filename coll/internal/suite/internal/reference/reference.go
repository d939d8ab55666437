//go:build mpi

// Package reference runs MPI's own collectives, as an oracle.
package reference

/*
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static MPI_Comm comm;

static void initialize(void) {
	int level;
	MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
}

static void choose(int side_zero) {
	int rank, size;
	MPI_Comm half;
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	comm = MPI_COMM_WORLD;
	if (side_zero == 0) return;
	const int boundary = size - side_zero;
	MPI_Comm_split(MPI_COMM_WORLD, rank < boundary, 0, &half);
	MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, rank < boundary ? boundary : 0, 0, &comm);
}

#define WORD MPI_UINT64_T
#define CASE(which, call) if (strcmp(name, #which) == 0) return call;

// Each list is the lengths of the blocks, then from [64] on their offsets.
static int run(const char *name, void *dst, int *in, void *src, int *out, int *counts, int root) {
	if (root == -3) root = MPI_ROOT;
	else if (root == -2) root = MPI_PROC_NULL;
	const int n = in[0] > out[0] ? in[0] : out[0];
	CASE(Barrier, MPI_Barrier(comm))
	CASE(Allreduce, MPI_Allreduce(src, dst, n, WORD, MPI_SUM, comm))
	CASE(Reduce, MPI_Reduce(src, dst, n, WORD, MPI_SUM, root, comm))
	CASE(ReduceScatter, MPI_Reduce_scatter(src, dst, counts, WORD, MPI_SUM, comm))
	CASE(Scan, MPI_Scan(src, dst, n, WORD, MPI_SUM, comm))
	CASE(Exscan, MPI_Exscan(src, dst, n, WORD, MPI_SUM, comm))
	CASE(Bcast, MPI_Bcast(out[0] > 0 ? src : dst, n, WORD, root, comm))
	CASE(Scatter, MPI_Scatter(src, n, WORD, dst, n, WORD, root, comm))
	CASE(Gather, MPI_Gather(src, n, WORD, dst, n, WORD, root, comm))
	CASE(Allgather, MPI_Allgather(src, out[0], WORD, dst, in[0], WORD, comm))
	CASE(Alltoall, MPI_Alltoall(src, out[0], WORD, dst, in[0], WORD, comm))
	CASE(Scatterv, MPI_Scatterv(src, out, out + 64, WORD, dst, in[0], WORD, root, comm))
	CASE(Gatherv, MPI_Gatherv(src, out[0], WORD, dst, in, in + 64, WORD, root, comm))
	CASE(Allgatherv, MPI_Allgatherv(src, out[0], WORD, dst, in, in + 64, WORD, comm))
	CASE(Alltoallv, MPI_Alltoallv(src, out, out + 64, WORD, dst, in, in + 64, WORD, comm))
	return -1;
}
*/
import "C"

import "unsafe"

// Init starts MPI for several threads.
func Init() { C.initialize() }

// FinalizeAndExit ends the process through C, where MPICH has an exit handler.
func FinalizeAndExit() {
	C.MPI_Finalize()
	C.exit(0)
}

// Choose selects the world, or an intercommunicator whose side 0 is its last ranks.
func Choose(sideZero int) { C.choose(C.int(sideZero)) }

// Run returns the dst of a collective with MPI_SUM, or nil if it failed.
func Run(name string, dstLens []int, src []uint64, srcLens, counts []int, root int) []uint64 {
	list := func(lens []int) (_ *C.int, total int) {
		var both [128]C.int
		for i, n := range lens {
			both[i], both[64+i], total = C.int(n), C.int(total), total+n
		}
		return &both[0], total
	}
	in, n := list(dstLens)
	out, _ := list(srcLens)
	shares, _ := list(counts)
	dst, text := make([]uint64, n+len(src)+1), append([]byte(name), 0)
	src = append(src[:len(src):len(src)], 0)
	if C.run((*C.char)(unsafe.Pointer(&text[0])), unsafe.Pointer(&dst[0]), in, unsafe.Pointer(&src[0]), out, shares, C.int(root)) != 0 {
		return nil
	}
	return dst[:n]
}

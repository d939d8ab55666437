//go:build mpi

// Package native is all the calls into the MPI library. They must not be made concurrently.
package native

/*
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static MPI_Comm ours;

// begin returns whether this call has initialized MPI, or -1 if it cannot be used.
static int begin(int *rank, int *size) {
	int before, over, level;
	MPI_Initialized(&before);
	MPI_Finalized(&over);
	if (over) return -1;
	if (before) MPI_Query_thread(&level);
	else MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level);
	if (level < MPI_THREAD_SERIALIZED) return -1;
	MPI_Comm_dup(MPI_COMM_WORLD, &ours);
	MPI_Comm_rank(ours, rank);
	MPI_Comm_size(ours, size);
	return !before;
}

static void end(int finalize) {
	MPI_Comm_free(&ours);
	if (finalize) MPI_Finalize();
}

static int longest(int n) {
	MPI_Allreduce(MPI_IN_PLACE, &n, 1, MPI_INT, MPI_MAX, ours);
	return n;
}

static void allgather(char *all, char *mine, int n) { MPI_Allgather(mine, n, MPI_BYTE, all, n, MPI_BYTE, ours); }

// A parcel is a request with its bytes, in memory that MPI may keep.
typedef struct { MPI_Request request; char bytes[]; } parcel;

// Sends are synchronous, so a finished one has been received.
static parcel *post(int to, char *head, int head_len, char *body, int body_len) {
	parcel *p = malloc(sizeof *p + head_len + body_len);
	if (p == NULL) return NULL;
	if (head_len > 0) memcpy(p->bytes, head, head_len);
	if (body_len > 0) memcpy(p->bytes + head_len, body, body_len);
	MPI_Issend(p->bytes, head_len + body_len, MPI_BYTE, to, 0, ours, &p->request);
	return p;
}

static parcel *post_barrier(void) {
	parcel *p = malloc(sizeof *p);
	MPI_Ibarrier(ours, &p->request);
	return p;
}

static int finished(parcel *p) {
	int done;
	MPI_Test(&p->request, &done, MPI_STATUS_IGNORE);
	if (done) free(p);
	return done;
}

typedef struct { int from, bytes; } arrival;

static arrival probe(void) {
	arrival a = {-1, 0};
	int found;
	MPI_Status status;
	MPI_Iprobe(MPI_ANY_SOURCE, 0, ours, &found, &status);
	if (found) {
		a.from = status.MPI_SOURCE;
		MPI_Get_count(&status, MPI_BYTE, &a.bytes);
	}
	return a;
}

static void receive(int from, char *into, int n) { MPI_Recv(into, n, MPI_BYTE, from, 0, ours, MPI_STATUS_IGNORE); }
*/
import "C"

import (
	"bytes"
	"errors"
	"slices"
	"unsafe"
)

// pointer is typed, or cgo would search the whole object around the bytes for Go pointers.
func pointer(s []byte) *C.char { return (*C.char)(unsafe.Pointer(unsafe.SliceData(s))) }

// Begin initializes MPI unless the program has. end undoes it.
func Begin() (rank, size int, end func(), err error) {
	var r, n C.int
	initialized := C.begin(&r, &n)
	if initialized < 0 {
		return 0, 0, nil, errors.New("MPI is finalized already, or lacks MPI_THREAD_SERIALIZED")
	}
	return int(r), int(n), func() { C.end(initialized) }, nil
}

// Allgather returns every rank's text, padded with spaces.
func Allgather(text []byte, size int) (all [][]byte) {
	n := int(C.longest(C.int(len(text))))
	text, packed := append(text, bytes.Repeat([]byte(" "), n-len(text))...), make([]byte, n*size)
	C.allgather(pointer(packed), pointer(text), C.int(n))
	return slices.Collect(slices.Chunk(packed, n))
}

// A Request is a send or a barrier in progress.
type Request struct{ parcel *C.parcel }

// Send copies head and body, and begins to send them as one message.
func Send(to int, head, body []byte) (Request, error) {
	r := Request{C.post(C.int(to), pointer(head), C.int(len(head)), pointer(body), C.int(len(body)))}
	if r.parcel == nil {
		return r, errors.New("out of memory")
	}
	return r, nil
}

// Barrier begins a barrier.
func Barrier() Request { return Request{C.post_barrier()} }

// Finished reports whether r is done, after which it must not be used.
func (r Request) Finished() bool { return C.finished(r.parcel) != 0 }

// Probe returns the sender and the length of a message that has arrived, if one has.
func Probe() (from, bytes int, found bool) {
	a := C.probe()
	return int(a.from), int(a.bytes), a.from >= 0
}

// Receive takes the message that Probe found.
func Receive(from int, into []byte) { C.receive(C.int(from), pointer(into), C.int(len(into))) }

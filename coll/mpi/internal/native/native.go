//go:build mpi

// Package native is all the calls into the MPI library. They must not be made concurrently.
package native

/*
#include <mpi.h>
#include <stdlib.h>

enum { PACKET, BULK };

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

typedef struct { int from, bytes; } arrival;

// One persistent receive takes every packet.
static MPI_Request listening;
static int started;

static void listen_at(char *inbox, int n) { MPI_Recv_init(inbox, n, MPI_BYTE, MPI_ANY_SOURCE, PACKET, ours, &listening); }

static arrival poll_packet(int polls) {
	arrival a = {-1, 0};
	int found;
	MPI_Status status;
	if (!started) MPI_Start(&listening);
	do MPI_Test(&listening, &found, &status);
	while (!found && --polls > 0);
	started = !found;
	if (found) {
		a.from = status.MPI_SOURCE;
		MPI_Get_count(&status, MPI_BYTE, &a.bytes);
	}
	return a;
}

static void stop_listening(void) {
	if (started) {
		MPI_Cancel(&listening);
		MPI_Wait(&listening, MPI_STATUS_IGNORE);
	}
	started = 0;
	MPI_Request_free(&listening);
}

// A slot is opaque to cgo, which would otherwise check at each call that it holds no Go pointer.
typedef struct { char bytes[sizeof(MPI_Request)]; } slot;

static int finished(slot *request) {
	int done;
	MPI_Test((MPI_Request *)request, &done, MPI_STATUS_IGNORE);
	return done;
}

static int start_send(slot *request, int to, int tag, char *data, int n) {
	MPI_Isend(data, n, MPI_BYTE, to, tag, ours, (MPI_Request *)request);
	return finished(request);
}

static void receive_bulk(int from, char *into, int n) { MPI_Recv(into, n, MPI_BYTE, from, BULK, ours, MPI_STATUS_IGNORE); }
*/
import "C"

import (
	"bytes"
	"errors"
	"runtime"
	"slices"
	"unsafe"
)

// pointer is typed, or cgo would search the whole object around the bytes for Go pointers.
func pointer(s []byte) *C.char { return (*C.char)(unsafe.Pointer(unsafe.SliceData(s))) }

// Begin initializes MPI unless the program has. end undoes it.
// Both run on a thread of their own, since the thread that initializes MPI must be the one to finalize it.
func Begin() (rank, size int, end func(), err error) {
	var r, n C.int
	begun, ending, ended := make(chan bool), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		initialized := C.begin(&r, &n)
		repairSignals()
		begun <- initialized >= 0
		if initialized >= 0 {
			<-ending
			C.end(initialized)
			if initialized > 0 {
				runExitHandlers()
			}
			repairSignals()
		}
	}()
	if !<-begun {
		return 0, 0, nil, errors.New("MPI is finalized already, or lacks MPI_THREAD_SERIALIZED")
	}
	return int(r), int(n), func() { close(ending); <-ended }, nil
}

// Allgather returns every rank's text, padded with spaces.
func Allgather(text []byte, size int) (all [][]byte) {
	n := int(C.longest(C.int(len(text))))
	text = append(text, bytes.Repeat([]byte(" "), n-len(text))...)
	packed := make([]byte, n*size)
	C.allgather(pointer(packed), pointer(text), C.int(n))
	return slices.Collect(slices.Chunk(packed, n))
}

// PacketBytes is the longest packet. With its own header, Open MPI sends at most 4 KiB through shared memory without a rendezvous.
const PacketBytes = 4<<10 - 128

func allocate(n int) []byte { return unsafe.Slice((*byte)(C.malloc(C.size_t(n))), n) }

// An Inbox receives packets from any rank. There is one at a time.
type Inbox struct{ memory []byte }

// Listen returns the Inbox.
func Listen() *Inbox {
	in := &Inbox{allocate(PacketBytes)}
	C.listen_at(pointer(in.memory), PacketBytes)
	return in
}

// Poll returns a packet, which is valid until the next call, if one arrives within so many polls of MPI.
func (in *Inbox) Poll(polls int) (from int, packet []byte, found bool) {
	a := C.poll_packet(C.int(polls))
	return int(a.from), in.memory[:a.bytes], a.from >= 0
}

// Close stops listening.
func (in *Inbox) Close() {
	C.stop_listening()
	C.free(unsafe.Pointer(&in.memory[0]))
}

// A Sender makes one send at a time.
type Sender struct {
	// Packet is memory that MPI may keep.
	Packet  []byte
	request *C.slot
	pinner  runtime.Pinner
}

// NewSender returns a Sender, which must be freed.
func NewSender() *Sender {
	return &Sender{Packet: allocate(PacketBytes), request: (*C.slot)(C.malloc(C.sizeof_slot))}
}

// SendPacket begins to send the first n bytes of Packet, and reports whether that has finished already.
func (s *Sender) SendPacket(to, n int) (finished bool) {
	return C.start_send(s.request, C.int(to), C.PACKET, pointer(s.Packet), C.int(n)) != 0
}

// SendBulk begins to send data from where it is.
func (s *Sender) SendBulk(to int, data []byte) {
	s.pinner.Pin(&data[0])
	C.start_send(s.request, C.int(to), C.BULK, pointer(data), C.int(len(data)))
}

// Finished reports whether the last send has finished.
func (s *Sender) Finished() bool {
	finished := C.finished(s.request) != 0
	if finished {
		s.pinner.Unpin()
	}
	return finished
}

// Free releases s. Its last send must have finished.
func (s *Sender) Free() {
	C.free(unsafe.Pointer(&s.Packet[0]))
	C.free(unsafe.Pointer(s.request))
}

// ReceiveBulk waits for what a rank has begun to send with SendBulk.
func ReceiveBulk(from int, into []byte) { C.receive_bulk(C.int(from), pointer(into), C.int(len(into))) }

//go:build mpi

package reference

/*
#include <mpi.h>
#include <stddef.h>

static int on_main_thread;

static int note_thread(MPI_Comm comm, int key, void *value, void *state) { return MPI_Is_thread_main(&on_main_thread); }

// MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF.
static void watch_finalize(void) {
	int key;
	MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, note_thread, &key, NULL);
	MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}

static int finalized_on_main_thread(void) { return on_main_thread; }
*/
import "C"

// WatchFinalize returns a function that reports whether MPI has been finalized by the thread that initialized it.
func WatchFinalize() func() bool {
	C.watch_finalize()
	return func() bool { return C.finalized_on_main_thread() != 0 }
}

//go:build mpi

package native

/*
#include <signal.h>
#include <stddef.h>

static struct sigaction original[NSIG];

static void save_handlers(void) {
	for (int s = 1; s < NSIG; s++) sigaction(s, NULL, &original[s]);
}

static int is_caught(const struct sigaction *a) { return a->sa_handler != SIG_DFL && a->sa_handler != SIG_IGN; }

static void repair_handlers(void) {
	for (int s = 1; s < NSIG; s++) {
		struct sigaction now;
		if (sigaction(s, NULL, &now) != 0 || !is_caught(&now)) continue;
		if (is_caught(&original[s])) now = original[s];
		now.sa_flags |= SA_ONSTACK;
		sigaction(s, &now, NULL);
	}
}
*/
import "C"

func init() { C.save_handlers() }

// repairSignals puts back the handlers that Go had, and gives SA_ONSTACK to the others, which are fatal on a
// goroutine's stack without it. MPICH takes SIGUSR1, and calls Go's handler without its last two arguments.
// UCX takes SIGSEGV, SIGBUS and SIGFPE, and ends the process where Go would panic.
func repairSignals() { C.repair_handlers() }

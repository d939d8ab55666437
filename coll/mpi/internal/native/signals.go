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
		if (sigaction(s, NULL, &now) != 0 || !is_caught(&now) || (now.sa_flags & SA_ONSTACK)) continue;
		if (is_caught(&original[s])) now = original[s];
		now.sa_flags |= SA_ONSTACK;
		sigaction(s, &now, NULL);
	}
}
*/
import "C"

func init() { C.save_handlers() }

// repairSignals replaces handlers without SA_ONSTACK, which are fatal on a goroutine's stack. MPICH installs
// one for SIGUSR1. Adding the flag would not do: it calls Go's handler without that one's last two arguments.
func repairSignals() { C.repair_handlers() }

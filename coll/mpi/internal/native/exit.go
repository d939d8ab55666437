//go:build mpi

package native

/*
#cgo linux LDFLAGS: -ldl
#define _GNU_SOURCE
#include <mpi.h>

#if defined(__linux__) && defined(MPICH_VERSION)
#include <dlfcn.h>
#include <link.h>

void __cxa_finalize(void *handle);

static int find_by_name(struct dl_phdr_info *object, size_t size, void *wanted) {
	if (object->dlpi_name != ((struct dl_phdr_info *)wanted)->dlpi_name) return 0;
	*(struct dl_phdr_info *)wanted = *object;
	return 1;
}

// A shared object registers its exit handlers under the address of a hidden word that points to itself.
// Any other such word has no handlers, so all of them are tried.
static void run_exit_handlers(void) {
	Dl_info symbol;
	if (!dladdr(dlsym(RTLD_NEXT, "PMPI_Finalize"), &symbol)) return;
	struct dl_phdr_info library = {.dlpi_name = symbol.dli_fname};
	dl_iterate_phdr(find_by_name, &library);
	for (int i = 0; i < library.dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &library.dlpi_phdr[i];
		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W)) continue;
		ElfW(Addr) start = library.dlpi_addr + segment->p_vaddr, end = start + segment->p_filesz;
		for (void **word = (void **)(start & -sizeof(void *)); word < (void **)end; word++)
			if (*word == word) __cxa_finalize(word);
	}
}
#else
static void run_exit_handlers(void) {}
#endif
*/
import "C"

// runExitHandlers runs the exit handlers of a shared MPICH, and no others. From 4.2 on it signs off with its launcher only
// in such a handler, and Go exits without them. Hydra would take this exit for a failure, and kill the other ranks.
func runExitHandlers() { C.run_exit_handlers() }

/* A qemu-user plugin that counts the cache lines that ranks take from each other.
 * Caches are private and infinite, and nothing is prefetched.
 *
 * It has no state of its own. The program maps the ledger and the watched memory (arena.go), whose
 * addresses come from the compiler's command line. qemu gives a guest of its own kind the host's addresses.
 */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Debian ships no header for the plugin interface. */
int qemu_plugin_version = 1;
enum { NO_REGISTERS = 0, LOADS_AND_STORES = 3 };
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void *callback);
void qemu_plugin_register_vcpu_mem_cb(void *instruction, void *callback, int registers, int accesses, void *data);
size_t qemu_plugin_tb_n_insns(void *block);
void *qemu_plugin_tb_get_insn(void *block, size_t index);
bool qemu_plugin_mem_is_store(uint32_t info);

enum { LINE = 64, RANKS_PER_DOMAIN = 8 };

typedef struct {
    uint64_t running;   /* the rank that makes the accesses */
    uint64_t ranks;
    uint64_t words;     /* in a set of ranks */
    uint64_t crossings; /* transfers between L3 domains */
    uint64_t first_uses; /* of lines that no rank held */
    uint64_t rest[];    /* the transfers of each rank, and then for each line the set of ranks that hold it */
} Ledger;

static void on_access(unsigned vcpu, uint32_t info, uint64_t address, void *data) {
    if (address - WATCHED >= MOST_WATCHED) return;

    Ledger *ledger = (Ledger *)LEDGER;
    uint64_t rank = ledger->running, words = ledger->words;
    uint64_t *holders = ledger->rest + ledger->ranks + (address - WATCHED) / LINE * words;
    uint64_t me = 1ull << rank % 64;
    bool store = qemu_plugin_mem_is_store(info);
    if (!store && holders[rank / 64] & me) return;

    uint64_t domain = ((1ull << RANKS_PER_DOMAIN) - 1) << (rank % 64 - rank % RANKS_PER_DOMAIN);
    bool held = holders[rank / 64] & me;
    uint64_t near = holders[rank / 64] & domain & ~me, far = 0;
    for (uint64_t i = 0; i < words; i++) {
        far |= i == rank / 64 ? holders[i] & ~domain : holders[i];
        if (store) holders[i] = 0;
    }
    holders[rank / 64] |= me;

    /* A load takes the nearest copy, and a store has to reach all of them. */
    ledger->rest[rank] += near || far;
    ledger->crossings += far && (store || !near);
    ledger->first_uses += !held && !near && !far;
}

static void on_translation(uint64_t id, void *block) {
    for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++)
        qemu_plugin_register_vcpu_mem_cb(qemu_plugin_tb_get_insn(block, i), on_access, NO_REGISTERS, LOADS_AND_STORES, NULL);
}

int qemu_plugin_install(uint64_t id, void *info, int argc, char **argv) {
    qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
    return 0;
}

/* Reads layouts over int, in postfix, each ended by "pack". For each it prints the
 * size, the four bounds, and the offsets of the elements in MPI_Pack's order. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define IS(name) (strcmp(word, name) == 0)
enum { UNIT = sizeof(int), MOST = 64 };

static void report(MPI_Datatype type) {
    int size, position = 0;
    MPI_Aint lb, extent, true_lb, true_extent;
    MPI_Type_commit(&type);
    MPI_Type_size(type, &size);
    MPI_Type_get_extent(type, &lb, &extent);
    MPI_Type_get_true_extent(type, &true_lb, &true_extent);
    printf("[%d %ld %ld %ld %ld]", size / UNIT, lb / UNIT, extent / UNIT, true_lb / UNIT, true_extent / UNIT);

    int *data = malloc(true_extent), *packed = malloc(size);
    for (long i = 0; i < true_extent / UNIT; i++) data[i] = true_lb / UNIT + i;
    MPI_Pack((char *)data - true_lb, 1, type, packed, size, &position, MPI_COMM_SELF);
    for (int i = 0; i < size / UNIT; i++) printf(" %d", packed[i]);
    puts("");
    free(data);
    free(packed);
}

int main(void) {
    MPI_Datatype stack[1024], *top = stack - 1;
    char word[16];
    MPI_Init(NULL, NULL);
    while (scanf("%15s", word) == 1) {
        if (IS("e")) { *++top = MPI_INT; continue; }
        if (IS("pack")) { report(*top--); continue; }

        int n, a[MOST];
        MPI_Aint bytes[MOST];
        if (scanf("%d [", &n) != 1) return 1;
        for (int i = 0; i < n; i++) {
            if (scanf("%d]", &a[i]) != 1) return 1;
            bytes[i] = (MPI_Aint)a[i] * UNIT;
        }
        MPI_Datatype made;
        if (IS("contiguous")) MPI_Type_contiguous(a[0], *top, &made);
        if (IS("vector")) MPI_Type_vector(a[0], a[1], a[2], *top, &made);
        if (IS("hvector")) MPI_Type_create_hvector(a[0], a[1], bytes[2], *top, &made);
        if (IS("indexed")) MPI_Type_indexed(n / 2, a, a + n / 2, *top, &made);
        if (IS("hindexed")) MPI_Type_create_hindexed(n / 2, a, bytes + n / 2, *top, &made);
        if (IS("struct")) MPI_Type_create_struct(n / 2, a, bytes + n / 2, top -= n / 2 - 1, &made);
        if (IS("subarray")) MPI_Type_create_subarray(n / 3, a, a + n / 3, a + n / 3 * 2, MPI_ORDER_C, *top, &made);
        if (IS("resized")) MPI_Type_create_resized(*top, bytes[0], bytes[1], &made);
        *top = made;
    }
    return MPI_Finalize();
}

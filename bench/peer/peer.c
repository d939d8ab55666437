/* The MPI side of the comparison: it times a case as collbench does.
 *
 *     mpiexec -n RANKS peer CASE BYTES...
 *
 * prints a line in benchstat's format for each size. BYTES is a rank's float64 input.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BATCHES 9
#define LEAST_BATCH_SECONDS 0.01
#define WORLD MPI_COMM_WORLD

static int rank, size, n, user_count, *shares;
static double *src, *dst;
static MPI_Datatype spaced, layout;
static MPI_Op spaced_sum, user_op;

/* MPI_SUM is not defined on derived types. */
static void add_spaced(void *from, void *to, int *count, MPI_Datatype *unused) {
    const double *restrict x = from;
    double *restrict y = to;
    const long end = 2L * *count;
    for (long i = 0; i < end; i += 2) y[i] += x[i];
}

/* The ops of package ops. MPI's result replaces the right operand. */
typedef struct { double a, b; } affine;
typedef struct { float a, b, c, d; } matrix;

#define USER_OP(name, T, result)                                               \
    static void name(void *from, void *to, int *count, MPI_Datatype *unused) { \
        const T *restrict left = from;                                         \
        T *restrict right = to;                                                \
        for (long i = 0, end = *count; i < end; i++) {                         \
            const T l = left[i], r = right[i];                                 \
            right[i] = result;                                                 \
        }                                                                      \
    }
USER_OP(compose, affine, ((affine){l.a * r.a, l.a * r.b + l.b}))
USER_OP(multiply, matrix, ((matrix){l.a * r.a + l.b * r.c, l.a * r.b + l.b * r.d, l.c * r.a + l.d * r.c, l.c * r.b + l.d * r.d}))
USER_OP(last_nonzero, int, r != 0 ? r : l)

/* Identities keep repeated reductions from overflowing. */
static void prepare_user_op(const char *which) {
    const int is_affine = strcmp(which, "op-affine") == 0, is_matrix = strcmp(which, "op-matrix") == 0;
    MPI_Op_create(is_affine ? compose : is_matrix ? multiply : last_nonzero, 0, &user_op);
    const int element = is_affine || is_matrix ? 16 : 4;
    MPI_Type_contiguous(element, MPI_BYTE, &layout);
    MPI_Type_commit(&layout);
    user_count = n * sizeof(double) / element;
    for (int i = 0; i < user_count; i++) {
        if (is_affine) ((affine *)src)[i] = ((affine *)dst)[i] = (affine){1, 0};
        if (is_matrix) ((matrix *)src)[i] = ((matrix *)dst)[i] = (matrix){1, 0, 0, 1};
    }
}

/* Four layouts for MPI_Pack, of about n elements each. They match package layouts. */
static MPI_Datatype packed_layout(const char *which, long *span) {
    MPI_Datatype type;
    int edge = 1;
    while ((edge + 1) * (edge + 1) <= n) edge++;
    const int sizes[] = {edge + 2, 3, edge + 2}, face[] = {edge, 1, edge}, starts[] = {1, 1, 1};
    if (strcmp(which, "pack-stride2") == 0) MPI_Type_vector(n, 1, 2, MPI_DOUBLE, &type);
    else if (strcmp(which, "pack-field") == 0) MPI_Type_vector(n / 3, 3, 7, MPI_DOUBLE, &type);
    else if (strcmp(which, "pack-column") == 0) MPI_Type_vector(n, 1, 17, MPI_DOUBLE, &type);
    else MPI_Type_create_subarray(3, sizes, face, starts, MPI_ORDER_C, MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
    MPI_Aint lb, extent;
    MPI_Type_get_extent(type, &lb, &extent);
    *span = extent / sizeof(double);
    return type;
}

#define TIME(name, call)                             \
    if (strcmp(which, name) == 0) {                  \
        MPI_Barrier(WORLD);                          \
        const double start = MPI_Wtime();            \
        for (long i = 0; i < calls; i++) call;       \
        seconds = MPI_Wtime() - start;               \
    }

/* batch returns the slowest rank's time for some calls. */
static double batch(const char *which, long calls) {
    const int share = n / size;
    double seconds = -1;
    TIME("local-sum", MPI_Reduce_local(src, dst, n, MPI_DOUBLE, MPI_SUM))
    TIME("local-max", MPI_Reduce_local(src, dst, n, MPI_DOUBLE, MPI_MAX))
    TIME("allreduce", MPI_Allreduce(src, dst, n, MPI_DOUBLE, MPI_SUM, WORLD))
    TIME("allreduce-inplace", MPI_Allreduce(MPI_IN_PLACE, dst, n, MPI_DOUBLE, MPI_SUM, WORLD))
    TIME("allreduce-strided", MPI_Allreduce(src, dst, n, spaced, spaced_sum, WORLD))
    TIME("reducescatter", MPI_Reduce_scatter(src, dst, shares, MPI_DOUBLE, MPI_SUM, WORLD))
    TIME("alltoall", MPI_Alltoall(src, share, MPI_DOUBLE, dst, share, MPI_DOUBLE, WORLD))
    TIME("scatter", MPI_Scatter(src, share, MPI_DOUBLE, dst, share, MPI_DOUBLE, 0, WORLD))
    TIME("bcast", MPI_Bcast(src, n, MPI_DOUBLE, 0, WORLD))
    if (strncmp(which, "op-", 3) == 0) TIME(which, MPI_Reduce_local(src, dst, user_count, layout, user_op))
    int position;
    if (strncmp(which, "pack-", 5) == 0)
        TIME(which, MPI_Pack(src, 1, layout, dst, n * sizeof(double), (position = 0, &position), WORLD))
    if (seconds < 0) {
        fprintf(stderr, "peer: no case is called %s\n", which);
        MPI_Abort(WORLD, 2);
    }
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, WORLD);
    return seconds;
}

static double median_call(const char *which) {
    double sorted[BATCHES];
    long calls = 1;
    batch(which, calls);
    while (batch(which, calls) < LEAST_BATCH_SECONDS) calls *= 2;
    for (int i = 0; i < BATCHES; i++) {
        const double seconds = batch(which, calls);
        int at = i;
        for (; at > 0 && sorted[at - 1] > seconds; at--) sorted[at] = sorted[at - 1];
        sorted[at] = seconds;
    }
    return sorted[BATCHES / 2] / calls;
}

static double *new_input(long length) {
    void *memory;
    if (posix_memalign(&memory, 4096, (length + 1) * sizeof(double)) != 0) MPI_Abort(WORLD, 1);
    double *x = memory;
    for (long i = 0; i < length; i++) x[i] = (i + rank) % 7;
    return x;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    MPI_Type_create_resized(MPI_DOUBLE, 0, 2 * sizeof(double), &spaced);
    MPI_Type_commit(&spaced);
    MPI_Op_create(add_spaced, 1, &spaced_sum);
    shares = calloc(size, sizeof *shares);
    for (int i = 2; i < argc; i++) {
        n = atol(argv[i]) / sizeof(double);
        for (int r = 0; r < size; r++) shares[r] = n / size;
        long length = strstr(argv[1], "strided") ? 2L * n : n;
        if (strncmp(argv[1], "pack-", 5) == 0) layout = packed_layout(argv[1], &length);
        src = new_input(length);
        dst = new_input(length);
        if (strncmp(argv[1], "op-", 3) == 0) prepare_user_op(argv[1]);
        const double seconds = median_call(argv[1]);
        if (rank == 0) printf("BenchmarkPeer/of=%s/bytes=%s 1 %.2f ns/op\n", argv[1], argv[i], seconds * 1e9);
        free(src);
        free(dst);
    }
    return MPI_Finalize();
}

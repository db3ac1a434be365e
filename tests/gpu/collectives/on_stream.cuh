// The collectives on a stream.
#ifndef TEST_ON_STREAM_CUH
#define TEST_ON_STREAM_CUH

#include "trial.cuh"
#include "types.h"

// The arguments after the source may refer to `trial`.
#define STREAMED(call, T, shape, op, ...)                                                \
    Collective{"shmemx_" #call "_on_stream",                                             \
               shape,                                                                    \
               type_of<T>(),                                                             \
               op,                                                                       \
               [](const Trial &trial) {                                                  \
                   CHECK(shmemx_##call##_on_stream(trial.team, (T *)trial.dest,          \
                                                   (const T *)trial.source, __VA_ARGS__, \
                                                   trial.stream) == 0);                  \
               },                                                                        \
               MOST_STREAM_BYTES},

#define EXCHANGES(prefix, suffix, T)                                                    \
    STREAMED(prefix##broadcast##suffix, T, BROADCAST, SUM, trial.count, trial.root)     \
    STREAMED(prefix##collect##suffix, T, COLLECT, SUM, trial.run_length(trial.rank, 0)) \
    STREAMED(prefix##fcollect##suffix, T, FCOLLECT, SUM, trial.count)                   \
    STREAMED(prefix##alltoall##suffix, T, ALLTOALL, SUM, trial.count)                   \
    STREAMED(prefix##alltoalls##suffix, T, ALLTOALLS, SUM, DEST_STRIDE, SOURCE_STRIDE, trial.count)

#define REDUCTIONS(stem, T, op)                        \
    STREAMED(stem##reduce, T, REDUCE, op, trial.count) \
    STREAMED(stem##reduce_scatter, T, REDUCE_SCATTER, op, trial.count)

#define SUMS(N, T)                                        \
    REDUCTIONS(N##_sum_, T, SUM)                          \
    STREAMED(N##_sum_inscan, T, INSCAN, SUM, trial.count) \
    STREAMED(N##_sum_exscan, T, EXSCAN, SUM, trial.count)

#define COMPLEX_CALLS(N, T) SUMS(N, T) REDUCTIONS(N##_prod_, T, PROD)

#define REAL_CALLS(N, T) \
    COMPLEX_CALLS(N, T)  \
    REDUCTIONS(N##_min_, T, MIN) REDUCTIONS(N##_max_, T, MAX) EXCHANGES(N##_, , T)

#define BITWISE_CALLS(N, T) \
    REDUCTIONS(N##_and_, T, AND) REDUCTIONS(N##_or_, T, OR) REDUCTIONS(N##_xor_, T, XOR)

/* clang-format off */
#define NARROW_BITWISE_TYPES(X)                                                       \
    X(uchar, unsigned char) X(ushort, unsigned short) X(int8, int8_t) X(int16, int16_t) \
    X(uint8, uint8_t) X(uint16, uint16_t)

#define REAL_TYPES(X)                                                                \
    EXTENDED_TYPES(X) NARROW_BITWISE_TYPES(X) X(char, char) X(schar, signed char)    \
    X(short, short) X(half, shmemx_half_t) X(bfloat16, shmemx_bfloat16_t)

static Collectives every_type_on_stream()
{
    return {REAL_TYPES(REAL_CALLS)
            BITWISE_TYPES(BITWISE_CALLS) NARROW_BITWISE_TYPES(BITWISE_CALLS) BITWISE_CALLS(size, size_t)
            COMPLEX_CALLS(complexf, float _Complex) COMPLEX_CALLS(complexd, double _Complex)};
}
/* clang-format on */

static void shift_on_stream(const Trial &trial)
{
    CHECK_EQ(shmemx_team_sync_on_stream(trial.team, trial.stream), 0);
    shmemx_putmem_nbi_on_stream(trial.dest, trial.source, trial.count, trial.next_pe(),
                                trial.stream);
    CHECK_EQ(shmemx_team_barrier_on_stream(trial.team, trial.stream), 0);
}

static void exchange_with_counts(const Trial &trial)
{
    Extras *extras = trial.extras;
    auto rooted = trial.shape == SCATTERV ? shmemx_scatterv_on_stream : shmemx_gatherv_on_stream;
    int result =
        trial.shape == ALLTOALLV
            ? shmemx_alltoallv_on_stream(trial.team, trial.dest, trial.capacity,
                                         extras->recv_counts, trial.source, extras->send_counts,
                                         trial.type.size, &extras->status, trial.stream)
            : rooted(trial.team, trial.dest, trial.capacity, extras->recv_counts, trial.source,
                     extras->send_counts, trial.type.size, trial.root, &extras->status,
                     trial.stream);
    CHECK_EQ(result, 0);
}

/* clang-format off */
// One of each shape.
static Collectives calls_on_stream()
{
    return {{"shmemx_team_barrier_on_stream", SHIFT, type_of<byte>(), SUM, shift_on_stream, MOST_STREAM_BYTES},
            {"shmemx_alltoallv_on_stream", ALLTOALLV, type_of<Affine>(), SUM, exchange_with_counts, MOST_STREAM_BYTES},
            {"shmemx_scatterv_on_stream", SCATTERV, type_of<long>(), SUM, exchange_with_counts, MOST_STREAM_BYTES},
            {"shmemx_gatherv_on_stream", GATHERV, type_of<byte>(), SUM, exchange_with_counts, MOST_STREAM_BYTES},
            EXCHANGES(, mem, byte)
            STREAMED(scattermem, byte, SCATTER, SUM, trial.count, trial.root)
            STREAMED(gathermem, byte, GATHER, SUM, trial.count, trial.root)
            STREAMED(float_sum_reduce, float, REDUCE, SUM, trial.count)
            STREAMED(bfloat16_sum_reduce, shmemx_bfloat16_t, REDUCE, SUM, trial.count)
            STREAMED(double_max_reduce_root, double, REDUCE_ROOT, MAX, trial.count, trial.root)
            STREAMED(uint8_xor_reduce_scatter, uint8_t, REDUCE_SCATTER, XOR, trial.count)
            STREAMED(long_sum_inscan, long, INSCAN, SUM, trial.count)
            STREAMED(half_sum_exscan, shmemx_half_t, EXSCAN, SUM, trial.count)};
}
/* clang-format on */

#endif

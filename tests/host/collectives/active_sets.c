/* The deprecated collectives. They get the signatures of a team's, and so the same checks. */
#include "checks.h"

#include "arena.h"

#define MOST_BYTES (32 * KIB)
#define SYNC_BYTES (SHMEM_SYNC_SIZE * sizeof(long))

static struct {
    int start, log_stride, size;
    long *sync;
    to_all_call *to_all;
} set;

#define ACTIVE_SET set.start, set.log_stride, set.size

/* The caller has to see to it that every PE's dest and pSync are ready. */
static long *enter(void)
{
    static long barrier_sync[SHMEM_BARRIER_SYNC_SIZE];
    shmem_barrier(ACTIVE_SET, barrier_sync);
    return set.sync;
}

static int leave(void)
{
    long words[SHMEM_SYNC_SIZE];
    read_own(words, set.sync, sizeof words);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        CHECK_EQ(words[i], SHMEM_SYNC_VALUE);
    return 0;
}

#define DEFINE_PLAIN(name)                                                            \
    static int name(shmem_team_t team, void *dest, const void *source, size_t nelems) \
    {                                                                                 \
        (void)team;                                                                   \
        shmem_##name(dest, source, nelems, ACTIVE_SET, enter());                      \
        return leave();                                                               \
    }

#define DEFINE_CALLS(bits)                                                                       \
    DEFINE_PLAIN(collect##bits)                                                                  \
    DEFINE_PLAIN(fcollect##bits)                                                                 \
    DEFINE_PLAIN(alltoall##bits)                                                                 \
    static int broadcast##bits(shmem_team_t team, void *dest, const void *source, size_t nelems, \
                               int root)                                                         \
    {                                                                                            \
        (void)team;                                                                              \
        shmem_broadcast##bits(dest, source, nelems, root, ACTIVE_SET, enter());                  \
        return leave();                                                                          \
    }                                                                                            \
    static int alltoalls##bits(shmem_team_t team, void *dest, const void *source, ptrdiff_t dst, \
                               ptrdiff_t sst, size_t nelems)                                     \
    {                                                                                            \
        (void)team;                                                                              \
        shmem_alltoalls##bits(dest, source, dst, sst, nelems, ACTIVE_SET, enter());              \
        return leave();                                                                          \
    }                                                                                            \
    static const moving_calls calls##bits = {                                                    \
        bits / 8,       broadcast##bits, collect##bits, fcollect##bits,                          \
        alltoall##bits, alltoalls##bits, true};

DEFINE_CALLS(32)
DEFINE_CALLS(64)

static int to_all(shmem_team_t team, void *dest, const void *source, size_t nelems)
{
    static long double work[MOST_BYTES / sizeof(long double)];
    (void)team;
    set.to_all(dest, source, (int)nelems, ACTIVE_SET, work, enter());
    return leave();
}

plain_call *on_active_set(to_all_call *call)
{
    set.to_all = call;
    return to_all;
}

static void check_set(trial *t, int start, int log_stride, long *sync)
{
    int offset = shmem_my_pe() - start, stride = 1 << log_stride;
    set.start = start;
    set.log_stride = log_stride;
    set.size = (shmem_n_pes() - start + stride - 1) / stride;
    set.sync = sync;
    if (offset < 0 || offset % stride != 0)
        return;
    trial member = *t;
    member.team = SHMEM_TEAM_INVALID;
    member.rank = offset / stride;
    member.size = set.size;
    sweep_moving_calls(&member, log_stride ? &calls32 : &calls64);
    sweep_int_sums(&member, on_active_set((to_all_call *)shmem_int_sum_to_all), TO_ALL);
    if (log_stride == 0)
        check_old_operators(&member);
}

void check_active_sets(trial *t, unsigned one_in)
{
    static long global_sync[SHMEM_SYNC_SIZE];
    long *heap_sync = shmem_calloc(SYNC_BYTES, 1);
    CHECK(heap_sync && SHMEM_SYNC_VALUE == 0);
    trial_join(t, SHMEM_TEAM_WORLD, MOST_BYTES, one_in);
    t->is_active_set = true;
    check_set(t, 0, 0, global_sync);
    shmem_barrier_all();
    /* The even and the odd PEs, at the same time. */
    check_set(t, shmem_my_pe() % 2, 1, heap_sync);
    shmem_free(heap_sync);
}

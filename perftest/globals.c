/* What older programs do with global variables. */
#include "bench.h"

typedef enum {
    PUT_QUIET,
    FETCH_AND_ADD,
    PUT_BARRIER,
    OLD_SUM,
    USES
} use;

/* A peer may still be in the previous sum, so successive ones alternate their work arrays. */
static long word, sum, syncs[2][SHMEM_REDUCE_SYNC_SIZE],
    works[2][SHMEM_REDUCE_MIN_WRKDATA_SIZE + 1];

static void run(use what, long turn)
{
    int last = shmem_n_pes() - 1;
    if (what == OLD_SUM) {
        word = turn;
        shmem_long_sum_to_all(&sum, &word, 1, 0, 0, last + 1, works[turn % 2], syncs[turn % 2]);
        return;
    }
    if (shmem_my_pe() == 0 && what == FETCH_AND_ADD)
        shmem_long_atomic_fetch_add(&word, 1, last);
    else if (shmem_my_pe() == 0)
        shmem_long_p(&word, turn, last);
    if (what == PUT_BARRIER)
        shmem_barrier_all();
    else if (what == PUT_QUIET)
        shmem_quiet();
}

static double batch(const void *work, size_t iterations)
{
    use what = *(const use *)work;
    long turns = (long)iterations;
    word = 0;
    shmem_barrier_all();
    double start = bench_seconds();
    for (long turn = 1; turn <= turns; turn++)
        run(what, turn);
    shmem_barrier_all();
    double seconds = bench_seconds() - start;
    if (shmem_my_pe() == shmem_n_pes() - 1 &&
        (word != turns || (what == OLD_SUM && sum != turns * shmem_n_pes())))
        bench_fail("wrong data in a global variable");
    return seconds;
}

void bench_globals(const options *chosen)
{
    static const char *const names[USES] = {"put+quiet", "fetch_add", "put+barrier", "sum_to_all"};
    for (size_t i = 0; i < SHMEM_REDUCE_SYNC_SIZE; i++)
        syncs[0][i] = syncs[1][i] = SHMEM_SYNC_VALUE;
    for (use what = 0; what < USES; what++)
        bench_report(chosen, "global", names[what], sizeof word,
                     bench_time(chosen, sizeof word, batch, &what));
}

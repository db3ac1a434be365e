/* One run of a plan, and its check against what a direct exchange would give. It reaches symmetric
 * memory by puts and gets, so it suits both heaps. */
#ifndef TEST_TRIAL_H
#define TEST_TRIAL_H

#include "draft.h"
#include "job.h"

#define GUARD_BYTES 64
#define GUARD_SALT 999

typedef struct {
    shmemx_plan_info_t info;
    int rank;
    size_t element_size;
    size_t counts[MOST_PES][MOST_PES];
    uint64_t salt;
    char *source, *dest;
    /* As the plan's call takes and gives them. */
    size_t send_counts[MOST_PES], recv_counts[MOST_PES], capacity;
    int senders;
} trial;

/* All PEs draw the same. Uneven counts include 0, and some that are below the number of pieces. */
static inline void draw_counts(trial *run, size_t most, bool even, uint64_t *random)
{
    int n = run->info.n_pes, receivers = 0;
    run->salt = random_below(random, 1000);
    run->capacity = run->senders = 0;
    for (int pair = 0; pair < n * n; pair++) {
        int source = pair / n, target = pair % n;
        size_t count = even ? most : random_below(random, pick(random, 3) ? most + 1 : 3);
        bool exists = has_pair(&run->info, source, target);
        run->counts[source][target] = exists ? count : 0;
        if (exists && source == run->rank)
            run->send_counts[receivers++] = count;
        if (exists && target == run->rank) {
            run->recv_counts[run->senders++] = count;
            run->capacity += count;
        }
    }
}

static inline uint64_t salt_of(const trial *run, int source, int target)
{
    return (run->salt + 1) * 1000 + source * MOST_PES +
           (run->info.type == SHMEMX_PLAN_BROADCAST ? 0 : target);
}

static inline void put_pattern(char *at, size_t nbytes, uint64_t salt)
{
    void *copy = checked_malloc(nbytes + 1);
    fill_pattern(copy, nbytes, salt);
    shmem_putmem(at, copy, nbytes, shmem_my_pe());
    shmem_quiet();
    free(copy);
}

static inline bool holds_pattern(const char *at, size_t nbytes, uint64_t salt)
{
    void *copy = checked_malloc(nbytes + 1);
    shmem_getmem(copy, at, nbytes, shmem_my_pe());
    bool holds = has_pattern(copy, nbytes, salt);
    free(copy);
    return holds;
}

static inline int runs_in_source(const trial *run)
{
    return run->info.type == SHMEMX_PLAN_BROADCAST ? 1 : run->info.n_pes;
}

static inline void fill_buffers(const trial *run)
{
    char *at = run->source;
    for (int target = 0; target < runs_in_source(run); target++) {
        size_t nbytes = run->counts[run->rank][target] * run->element_size;
        put_pattern(at, nbytes, salt_of(run, run->rank, target));
        at += nbytes;
    }
    put_pattern(run->dest, run->capacity * run->element_size, GUARD_SALT);
    put_pattern(run->dest + run->capacity * run->element_size, GUARD_BYTES, GUARD_SALT);
}

static inline void check_buffers(const trial *run)
{
    const char *at = run->dest;
    for (int source = 0; source < run->info.n_pes; source++) {
        size_t nbytes = run->counts[source][run->rank] * run->element_size;
        CHECK(holds_pattern(at, nbytes, salt_of(run, source, run->rank)));
        at += nbytes;
    }
    CHECK(holds_pattern(at, GUARD_BYTES, GUARD_SALT));
    at = run->source;
    for (int target = 0; target < runs_in_source(run); target++) {
        size_t nbytes = run->counts[run->rank][target] * run->element_size;
        CHECK(holds_pattern(at, nbytes, salt_of(run, run->rank, target)));
        at += nbytes;
    }
}

static inline void check_untouched(const trial *run)
{
    CHECK(holds_pattern(run->dest, run->capacity * run->element_size, GUARD_SALT));
}

static inline void check_counts(const trial *run, const size_t *received)
{
    for (int i = 0; i < run->senders; i++)
        CHECK_EQ(received[i], run->recv_counts[i]);
}

#endif

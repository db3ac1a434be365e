/* Many threads in the library at once. The arguments name the cases. The test has no data race of
 * its own, so whatever ThreadSanitizer finds here is the library's. */
#include "arena.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#define THREADS 4
#define ROUNDS 20
#define LONG_WAIT_US 300000
#define BLOCK_BYTES (40 * KIB)

typedef struct {
    long count, lock, flags[THREADS];
    uint64_t signals[THREADS];
    unsigned char blocks[THREADS][BLOCK_BYTES];
} layout;

typedef struct {
    pthread_t thread;
    int index;
    layout *shared;
    shmem_ctx_t ctx;
    shmem_team_t team;
} worker;

static void start(worker *workers, void *(*body)(void *), layout *shared)
{
    for (int i = 0; i < THREADS; i++) {
        workers[i].index = i;
        workers[i].shared = shared;
        CHECK_EQ(pthread_create(&workers[i].thread, NULL, body, &workers[i]), 0);
    }
}

static void join(worker *workers)
{
    for (int i = 0; i < THREADS; i++)
        CHECK_EQ(pthread_join(workers[i].thread, NULL), 0);
}

static void check_count(layout *shared, long expected)
{
    shmem_barrier_all();
    CHECK_EQ(shmem_long_atomic_fetch(&shared->count, 0), expected);
}

static shmem_team_t copy_of(shmem_team_t parent)
{
    shmem_team_t team;
    CHECK_EQ(shmem_team_split_strided(parent, 0, 1, shmem_n_pes(), NULL, 0, &team), 0);
    return team;
}

/* Only this thread uses its block on the next PE. */
static void exchange(const worker *self, shmem_ctx_t ctx, long round)
{
    unsigned char sent[BLOCK_BYTES], found[BLOCK_BYTES];
    layout *shared = self->shared;
    unsigned char *block = shared->blocks[self->index];
    size_t nbytes = round % 4 ? 50 * (size_t)round : BLOCK_BYTES;
    uint64_t salt = round * THREADS + self->index, signals = 0;
    int next = pe_after(1);
    fill_pattern(sent, nbytes, salt);
    shmem_ctx_long_atomic_add(ctx, &shared->count, 2, 0);
    shmem_ctx_putmem_signal_nbi(ctx, block, sent, nbytes, &shared->signals[self->index], 1,
                                SHMEM_SIGNAL_ADD, next);
    shmem_ctx_quiet(ctx);
    shmem_ctx_getmem_nbi(ctx, found, block, nbytes, next);
    shmem_ctx_uint64_atomic_fetch_nbi(ctx, &signals, &shared->signals[self->index], next);
    shmem_ctx_pe_quiet(ctx, &next, 1);
    CHECK(has_pattern(found, nbytes, salt));
    CHECK_EQ(signals, round);

    shmem_ctx_iput8(ctx, block, sent + 1, 3, 2, 10, next);
    shmem_ctx_quiet(ctx);
    shmem_ctx_iget8(ctx, found, block, 1, 3, 10, next);
    for (size_t i = 0; i < 10; i++)
        CHECK_EQ(found[i], sent[1 + 2 * i]);
    CHECK(shmem_ctx_long_atomic_fetch_inc(ctx, &shared->count, 0) >= 3 * round - 1);
}

/* Contexts come and go while the other threads use theirs. */
static void *use_own_contexts(void *argument)
{
    const worker *self = argument;
    for (long round = 1; round <= ROUNDS; round += 5) {
        shmem_ctx_t ctx;
        CHECK_EQ(shmem_ctx_create(self->index % 2 ? SHMEM_CTX_PRIVATE : 0, &ctx), 0);
        for (long i = 0; i < 5; i++)
            exchange(self, ctx, round + i);
        shmem_ctx_destroy(ctx);
    }
    return NULL;
}

static void check_own_contexts(void *arena)
{
    worker workers[THREADS];
    start(workers, use_own_contexts, arena);
    join(workers);
    check_count(arena, 3L * ROUNDS * THREADS * shmem_n_pes());
}

static void *use_shared_context(void *argument)
{
    const worker *self = argument;
    for (long round = 1; round <= ROUNDS; round++)
        exchange(self, round <= ROUNDS / 2 ? self->ctx : SHMEM_CTX_DEFAULT, round);
    /* The main thread completes this one. */
    shmem_ctx_long_atomic_inc(self->ctx, &self->shared->count, 0);
    return NULL;
}

static void check_shared_context(void *arena)
{
    worker workers[THREADS];
    shmem_ctx_t ctx;
    CHECK_EQ(shmem_ctx_create(0, &ctx), 0);
    for (int i = 0; i < THREADS; i++)
        workers[i].ctx = ctx;
    start(workers, use_shared_context, arena);
    join(workers);
    shmem_ctx_quiet(ctx);
    check_count(arena, (3L * ROUNDS + 1) * THREADS * shmem_n_pes());
    shmem_ctx_destroy(ctx);
}

/* The threads of different PEs reach their splits in different orders. */
static void *split_and_sync(void *argument)
{
    const worker *self = argument;
    long *arrivals = &self->shared->flags[self->index];
    int pes = shmem_n_pes();
    usleep(1000 * ((self->index + shmem_my_pe()) % THREADS));
    for (long round = 1; round <= ROUNDS / 2; round++) {
        shmem_team_t team;
        CHECK_EQ(shmem_team_split_strided(self->team, pes - 1, -1, pes, NULL, 0, &team), 0);
        CHECK_EQ(shmem_team_my_pe(team), pes - 1 - shmem_my_pe());
        shmem_long_atomic_fetch_inc(arrivals, 0);
        CHECK_EQ(shmem_team_sync(team), 0);
        CHECK_EQ(shmem_long_atomic_fetch(arrivals, 0), round * pes);
        CHECK_EQ(shmem_team_sync(self->team), 0);
        shmem_team_destroy(team);
    }
    return NULL;
}

static void check_teams(void *arena)
{
    worker workers[THREADS];
    for (int i = 0; i < THREADS; i++)
        workers[i].team = copy_of(SHMEM_TEAM_WORLD);
    start(workers, split_and_sync, arena);
    for (int round = 0; round < 5; round++)
        shmem_free(symmetric(KIB, 0));
    join(workers);
    for (int i = 0; i < THREADS; i++)
        shmem_team_destroy(workers[i].team);
}

static void *get_stuck(void *argument)
{
    const worker *self = argument;
    layout *shared = self->shared;
    if (self->index == 0) {
        shmem_long_wait_until(&shared->flags[0], SHMEM_CMP_EQ, 1);
    } else if (self->index == 1) {
        shmem_barrier_all();
    } else if (self->index == 2) {
        shmem_team_destroy(copy_of(self->team));
    } else {
        shmem_set_lock(&shared->lock);
        shmem_clear_lock(&shared->lock);
    }
    CHECK_EQ(shmem_long_atomic_fetch(&shared->flags[1], 0), 1);
    return NULL;
}

/* Threads of PE 0 sit in a wait, a barrier, a split and a lock until its main thread has worked. */
static void check_blocked(void *arena)
{
    layout *shared = arena;
    worker workers[THREADS], self = {.shared = shared};
    shmem_team_t held_up = workers[2].team = copy_of(SHMEM_TEAM_WORLD);
    shmem_team_t running = copy_of(SHMEM_TEAM_WORLD);
    if (shmem_my_pe() == 1)
        shmem_set_lock(&shared->lock);
    shmem_barrier_all();
    if (shmem_my_pe() == 0) {
        start(workers, get_stuck, shared);
        usleep(30000);
        use_own_contexts(&self);
        exchange(&self, SHMEM_CTX_DEFAULT, ROUNDS + 1);
        shmem_long_atomic_swap(&shared->flags[1], 1, 0);
    }
    shmem_team_destroy(copy_of(running));
    shmem_team_sync(running);

    if (shmem_my_pe() == 1) {
        shmem_long_atomic_set(&shared->flags[0], 1, 0);
        shmem_clear_lock(&shared->lock);
    }
    if (shmem_my_pe() == 0) {
        join(workers);
    } else {
        shmem_team_destroy(copy_of(held_up));
        shmem_barrier_all();
    }
    shmem_team_destroy(held_up);
    shmem_team_destroy(running);
}

static void *take_turns(void *argument)
{
    layout *shared = ((const worker *)argument)->shared;
    for (int round = 0; round < ROUNDS / 2; round++) {
        if (round % 5 != 4)
            shmem_set_lock(&shared->lock);
        while (round % 5 == 4 && shmem_test_lock(&shared->lock) != 0)
            usleep(200);
        long count = shmem_long_atomic_fetch(&shared->count, 0);
        sched_yield();
        shmem_long_atomic_set(&shared->count, count + 1, 0);
        shmem_clear_lock(&shared->lock);
    }
    return NULL;
}

static void check_locks(void *arena)
{
    worker workers[THREADS];
    start(workers, take_turns, arena);
    join(workers);
    check_count(arena, (long)ROUNDS / 2 * THREADS * shmem_n_pes());
}

static void *meet_late(void *argument)
{
    const worker *self = argument;
    layout *shared = self->shared;
    if (shmem_team_my_pe(self->team) == self->index % shmem_n_pes())
        usleep(LONG_WAIT_US * (1 + self->index / 2));
    shmem_long_atomic_inc(&shared->flags[self->index], 0);
    shmem_quiet();
    shmem_team_sync(self->team);
    CHECK_EQ(shmem_long_atomic_fetch(&shared->flags[self->index], 0), shmem_n_pes());
    return NULL;
}

/* Those who wait long read the late PE's records of its calls and waits, as it rewrites them. */
static void check_late(void *arena)
{
    worker workers[THREADS];
    for (int i = 0; i < THREADS; i++)
        workers[i].team = copy_of(SHMEM_TEAM_WORLD);
    start(workers, meet_late, arena);
    join(workers);
    for (int i = 0; i < THREADS; i++)
        shmem_team_destroy(workers[i].team);
    if (shmem_my_pe() == 0)
        usleep(LONG_WAIT_US);
    shmem_barrier_all();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*check)(void *arena);
    } cases[] = {{"own-contexts", check_own_contexts},
                 {"shared-context", check_shared_context},
                 {"teams", check_teams},
                 {"blocked", check_blocked},
                 {"locks", check_locks},
                 {"late", check_late}};
    int provided;
    CHECK_EQ(shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided), 0);
    CHECK(provided == SHMEM_THREAD_MULTIPLE && argc > 1 && shmem_n_pes() > 1);
    for (int i = 1; i < argc; i++) {
        size_t chosen = 0;
        while (chosen < COUNT_OF(cases) && strcmp(cases[chosen].name, argv[i]) != 0)
            chosen++;
        CHECK(chosen < COUNT_OF(cases));
        on_each_memory(cases[chosen].check, sizeof(layout));
    }
    shmem_finalize();
    return 0;
}

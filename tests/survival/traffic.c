/* It reaches symmetric memory only through the library, so it serves either heap. */
#include "traffic.h"

#include "job.h"

#define MOST_PES 8
#define MOST_BYTES (512 * KIB)

static struct arena {
    char inbox[MOST_BYTES], source[MOST_BYTES], kept[KIB];
    uint64_t signal;
    long tickets, lock, guarded;
} * arena;

static _Alignas(16) char outgoing[MOST_BYTES], incoming[MOST_BYTES];
static int me, n_pes;
static long tickets_taken, turns_taken;

bool traffic_open(void)
{
    me = shmem_my_pe(), n_pes = shmem_n_pes();
    tickets_taken = turns_taken = 0;
    arena = shmem_calloc(1, sizeof *arena);
    CHECK_UNLESS_FAILED(arena);
    fill_pattern(outgoing, sizeof arena->kept, 7);
    if (arena)
        shmem_putmem(arena->kept, outgoing, sizeof arena->kept, me);
    return arena;
}

void traffic_close(void)
{
    shmem_getmem(incoming, arena->kept, sizeof arena->kept, me);
    CHECK(has_pattern(incoming, sizeof arena->kept, 7));
    shmem_free(arena);
}

static uint64_t salt_of(uint64_t step, int pe)
{
    return step * MOST_PES + pe;
}

static void shift(uint64_t step, size_t nbytes)
{
    fill_pattern(outgoing, nbytes, salt_of(step, me));
    shmem_barrier_all();
    shmem_putmem_signal_nbi(arena->inbox, outgoing, nbytes, &arena->signal, step, SHMEM_SIGNAL_SET,
                            pe_after(1));
    shmem_signal_wait_until(&arena->signal, SHMEM_CMP_EQ, step);
    shmem_getmem(incoming, arena->inbox, nbytes, me);
    CHECK_UNLESS_FAILED(has_pattern(incoming, nbytes, salt_of(step, pe_after(n_pes - 1))));
    shmem_quiet();
}

static void get(uint64_t step, size_t nbytes)
{
    fill_pattern(outgoing, nbytes, salt_of(step, me));
    shmem_putmem(arena->source, outgoing, nbytes, me);
    shmem_barrier_all();
    shmem_getmem(incoming, arena->source, nbytes, pe_after(1));
    CHECK_UNLESS_FAILED(has_pattern(incoming, nbytes, salt_of(step, pe_after(1))));
    shmem_sync_all();
}

static void take_ticket(uint64_t step, size_t nbytes)
{
    (void)step, (void)nbytes;
    long ticket = shmem_long_atomic_fetch_inc(&arena->tickets, pe_after(1));
    CHECK_UNLESS_FAILED(ticket == tickets_taken);
    tickets_taken++;
}

static void take_lock(uint64_t step, size_t nbytes)
{
    (void)step, (void)nbytes;
    shmem_set_lock(&arena->lock);
    shmem_long_p(&arena->guarded, shmem_long_g(&arena->guarded, 0) + 1, 0);
    shmem_clear_lock(&arena->lock);
    shmem_barrier_all();
    turns_taken += n_pes;
    CHECK_UNLESS_FAILED(shmem_long_g(&arena->guarded, 0) == turns_taken);
    shmem_sync_all();
}

static void sum_on(shmem_team_t team, uint64_t step, size_t nbytes)
{
    size_t count = nbytes / sizeof(uint64_t) + 1;
    uint64_t *terms = checked_malloc(count * sizeof *terms), size = shmem_team_n_pes(team);
    for (size_t i = 0; i < count; i++)
        terms[i] = (step + i) * (shmem_team_my_pe(team) + 1);
    int result = shmem_uint64_sum_reduce(team, terms, terms, count);
    CHECK_UNLESS_FAILED(result == 0);
    for (size_t i = 0; i < count && result == 0; i++)
        CHECK_EQ(terms[i], (step + i) * (size * (size + 1) / 2));
    free(terms);
}

static void sum(uint64_t step, size_t nbytes)
{
    sum_on(SHMEM_TEAM_WORLD, step, nbytes);
}

static void split(uint64_t step, size_t nbytes)
{
    shmem_team_t row, column;
    CHECK_UNLESS_FAILED(shmem_team_split_2d(SHMEM_TEAM_WORLD, 2, NULL, 0, &row, NULL, 0, &column) ==
                        0);
    sum_on(row, step, nbytes);
    shmem_team_destroy(row);
    shmem_team_destroy(column);
}

static void broadcast(uint64_t step, size_t nbytes)
{
    int root = (int)(step % n_pes);
    fill_pattern(outgoing, nbytes, salt_of(step, me));
    shmem_broadcastmem(SHMEM_TEAM_WORLD, incoming, outgoing, nbytes, root);
    CHECK_UNLESS_FAILED(has_pattern(incoming, nbytes, salt_of(step, root)));
}

static void exchange_unevenly(uint64_t step, size_t nbytes)
{
    size_t sent[MOST_PES], received[MOST_PES] = {0}, at = 0;
    for (int pe = 0; pe < n_pes; at += sent[pe++]) {
        sent[pe] = nbytes / MOST_PES / (1 + (me + pe) % 3);
        fill_pattern(outgoing + at, sent[pe], salt_of(step, me));
    }
    shmem_putmem(arena->source, outgoing, at, me);
    shmem_quiet();
    if (shmemx_alltoallv(SHMEM_TEAM_WORLD, incoming, sizeof incoming, received,
                         step % 2 ? outgoing : arena->source, sent, 1) != 0) {
        CHECK(shmemx_job_status());
        return;
    }
    at = 0;
    for (int pe = 0; pe < n_pes; at += received[pe++])
        CHECK(received[pe] == sent[pe] && has_pattern(incoming + at, sent[pe], salt_of(step, pe)));
}

static void send(uint64_t step, size_t nbytes)
{
    fill_pattern(outgoing, nbytes, salt_of(step, me));
    shmemx_sendrecv(SHMEM_TEAM_WORLD, &(shmemx_message_t){outgoing, nbytes, pe_after(1)}, 1,
                    &(shmemx_message_t){incoming, nbytes, pe_after(n_pes - 1)}, 1);
    CHECK_UNLESS_FAILED(has_pattern(incoming, nbytes, salt_of(step, pe_after(n_pes - 1))));
}

static void allocate(uint64_t step, size_t nbytes)
{
    char *block = shmem_malloc(nbytes * 256), *moved = block ? shmem_realloc(block, KIB) : NULL;
    CHECK_UNLESS_FAILED(block && moved);
    if (moved) {
        shmem_char_p(moved, (char)step, pe_after(1));
        shmem_barrier_all();
        CHECK_UNLESS_FAILED(shmem_char_g(moved, me) == (char)step);
    }
    shmem_free(moved ? moved : block);
}

static void collect_on_active_set(uint64_t step, size_t nbytes)
{
    static long sync[SHMEM_SYNC_SIZE];
    static uint64_t own, all[MOST_PES];
    (void)nbytes;
    own = salt_of(step, me);
    shmem_sync_all();
    shmem_collect64(all, &own, 1, 0, 0, n_pes, sync);
    for (int pe = 0; pe < n_pes; pe++)
        CHECK_UNLESS_FAILED(all[pe] == salt_of(step, pe));
}

void traffic_step(uint64_t *random, uint64_t step)
{
    static void (*const steps[])(uint64_t step, size_t nbytes) = {shift,
                                                                  get,
                                                                  take_ticket,
                                                                  take_lock,
                                                                  sum,
                                                                  split,
                                                                  send,
                                                                  broadcast,
                                                                  exchange_unevenly,
                                                                  allocate,
                                                                  collect_on_active_set};
    size_t most = (size_t)1 << random_below(random, 20);
    steps[random_below(random, COUNT_OF(steps))](step, 1 + random_below(random, most));
}

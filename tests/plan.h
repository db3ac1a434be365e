/* A seeded round of transfers between a local and a symmetric arena, and the bytes that must
 * result. Every pair of misalignments occurs, and all that lies between the transfers is guard
 * bytes. */
#ifndef TEST_PLAN_H
#define TEST_PLAN_H

#include "job.h"

#define PLAN_MOVES 256
#define PLAN_ARENA (4 * MIB)

typedef struct {
    size_t local_at, remote_at, nbytes;
    int steps; /* to the target PE */
    bool blocking;
} move;

typedef struct {
    uint64_t salt;
    bool put;
    move moves[PLAN_MOVES];
} plan;

static inline size_t plan_size(uint64_t *random, size_t largest)
{
    static const size_t scales[] = {2, 20, 20, 70, 70, 600, 600, 1100, 5000, 5000, 70000};
    uint64_t kind = random_below(random, 64);
    size_t scale = kind == 0 ? 700000 : scales[kind % COUNT_OF(scales)];
    size_t nbytes = random_below(random, (scale < largest ? scale : largest) + 1);
    return random_below(random, 4) == 0 ? nbytes / 16 * 16 : nbytes;
}

/* All PEs get the same plan. An aligned one takes the fastest path with every move. */
static inline void plan_make(plan *round, uint64_t *random, bool put, size_t largest, bool aligned)
{
    const size_t most_overhead = 64;
    size_t end = 0;
    round->salt = random_below(random, 1 << 20) * 128;
    round->put = put;
    for (size_t i = 0; i < PLAN_MOVES; i++) {
        size_t room = PLAN_ARENA - end - (PLAN_MOVES + 1 - i) * most_overhead;
        size_t start = (end + 16) / 16 * 16;
        move *next = &round->moves[i];
        next->nbytes = plan_size(random, largest < room ? largest : room);
        next->nbytes -= aligned ? next->nbytes % 16 : 0;
        next->local_at = start + (aligned ? 0 : i % 16);
        next->remote_at = start + (aligned ? 0 : i / 16);
        next->steps = (int)random_below(random, 12);
        next->blocking = random_below(random, 2);
        end = start + 16 + next->nbytes;
    }
}

static inline uint64_t plan_salt(const plan *round, bool remote, int pe)
{
    return round->salt + 2 * (uint64_t)pe + remote;
}

static inline void plan_fill(const plan *round, bool remote, void *arena)
{
    fill_pattern(arena, PLAN_ARENA, plan_salt(round, remote, shmem_my_pe()));
}

/* `received` is a host copy of the arena that the round wrote to. */
static inline void plan_verify(const plan *round, const unsigned char *received, const char *what)
{
    unsigned char *expected = (unsigned char *)checked_malloc(PLAN_ARENA);
    plan_fill(round, round->put, expected);
    for (const move *m = round->moves; m < round->moves + PLAN_MOVES; m++) {
        uint64_t salt =
            plan_salt(round, !round->put, round->put ? pe_before(m->steps) : pe_after(m->steps));
        size_t to = round->put ? m->remote_at : m->local_at;
        size_t from = round->put ? m->local_at : m->remote_at;
        for (size_t i = 0; i < m->nbytes; i++)
            expected[to + i] = pattern_byte(salt, from + i);
    }
    if (memcmp(received, expected, PLAN_ARENA) != 0) {
        size_t at = 0;
        while (received[at] == expected[at])
            at++;
        const move *m = round->moves;
        while (m + 1 < round->moves + PLAN_MOVES && m[1].local_at / 16 * 16 <= at)
            m++;
        fprintf(stderr,
                "PE %d, %s, %s: byte %zu is wrong, at %zu bytes between local %zu and remote "
                "%zu, %d PEs on, blocking %d\n",
                shmem_my_pe(), what, round->put ? "put" : "get", at, m->nbytes, m->local_at,
                m->remote_at, m->steps, m->blocking);
        exit(EXIT_FAILURE);
    }
    free(expected);
}

/* One move from the host. */
static inline void plan_run_move(const move *m, bool put, void *local, void *remote_arena)
{
    char *remote = (char *)remote_arena + m->remote_at;
    if (put)
        (m->blocking ? shmem_putmem : shmem_putmem_nbi)(remote, local, m->nbytes,
                                                        pe_after(m->steps));
    else
        (m->blocking ? shmem_getmem : shmem_getmem_nbi)(local, remote, m->nbytes,
                                                        pe_after(m->steps));
}

#endif

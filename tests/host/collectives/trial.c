#include "trial.h"

#include "arena.h"

#include <unistd.h>

#define GUARD_BYTES 128
#define BLANK 0xa5

trial trial_open(char *globals, char *heap)
{
    return (trial){.memories = {globals, heap, checked_malloc(TRIAL_ROOM)},
                   .input = checked_malloc(BUFFER_ROOM),
                   .expected = checked_malloc(BUFFER_ROOM),
                   .found = checked_malloc(BUFFER_ROOM)};
}

void trial_close(trial *t)
{
    free(t->memories[PRIVATE]);
    free(t->input);
    free(t->expected);
    free(t->found);
}

void trial_join(trial *t, shmem_team_t team, size_t most_bytes, unsigned one_in)
{
    t->team = team;
    t->rank = shmem_team_my_pe(team);
    t->size = shmem_team_n_pes(team);
    t->most_bytes = most_bytes;
    t->one_in = one_in;
    t->is_active_set = false;
    CHECK(t->rank >= 0 && t->size <= MOST_PES);
}

uint64_t draw(trial *t, uint64_t bound)
{
    return random_below(&t->random, bound);
}

bool is_sampled(trial *t)
{
    return draw(t, t->one_in) == 0;
}

bool next_count(trial *t, size_t *count, size_t most)
{
    if (*count == most + 1)
        return false;
    do {
        bool after_power = *count > 4 && __builtin_popcountl(*count - 1) == 1;
        *count = after_power ? 2 * *count - 3 : *count + 1;
    } while (*count <= most && !is_sampled(t));
    if (*count > most)
        *count = most + 1;
    return true;
}

typedef enum {
    ALIKE,
    ON_THE_HEAP, /* at a place of each PE's own */
    ANYWHERE
} freedom;

static buffer place(trial *t, size_t offset, size_t nbytes, size_t element, freedom allowed)
{
    uint64_t random = draw(t, UINT32_MAX) + (allowed == ALIKE ? 0 : t->rank);
    size_t alignment = allowed == ALIKE ? element & -element : 1;
    size_t memory = allowed == ON_THE_HEAP
                        ? HEAP
                        : random_below(&random, allowed == ALIKE ? PRIVATE : MEMORIES);
    size_t shift = random_below(&random, 2) ? 0 : random_below(&random, 64) / alignment * alignment;
    CHECK(shift + nbytes + 2 * GUARD_BYTES <= BUFFER_ROOM);
    return (buffer){t->memories[memory] + offset + GUARD_BYTES + shift, nbytes, memory != PRIVATE};
}

static void write_guarded(trial *t, buffer to, const void *contents)
{
    size_t nbytes = to.nbytes + 2 * GUARD_BYTES;
    memset(t->found, BLANK, nbytes);
    memcpy(t->found + GUARD_BYTES, contents, to.nbytes);
    if (to.symmetric)
        write_own(to.start - GUARD_BYTES, t->found, nbytes);
    else
        memcpy(to.start - GUARD_BYTES, t->found, nbytes);
}

static const char *read_guarded(trial *t, buffer from)
{
    size_t nbytes = from.nbytes + 2 * GUARD_BYTES;
    if (from.symmetric)
        read_own(t->found, from.start - GUARD_BYTES, nbytes);
    else
        memcpy(t->found, from.start - GUARD_BYTES, nbytes);
    for (size_t i = 0; i < GUARD_BYTES; i++)
        CHECK(t->found[i] == (char)BLANK && t->found[nbytes - 1 - i] == (char)BLANK);
    return t->found + GUARD_BYTES;
}

void prepare(trial *t, size_t dest_bytes, size_t source_bytes, size_t element, int freedoms)
{
    freedom allowed =
        t->is_active_set || freedoms & SYMMETRIC || draw(t, 2) ? ALIKE : ON_THE_HEAP + draw(t, 2);
    t->source = place(t, 0, source_bytes, element, allowed);
    t->dest = place(t, BUFFER_ROOM, dest_bytes, element, allowed);
    if (freedoms & MAY_COINCIDE && draw(t, 2))
        t->dest = t->source;
    if (draw(t, 16 * (uint64_t)t->size) == (uint64_t)t->rank && t->size > 1)
        usleep(300);
    memset(t->expected, BLANK, dest_bytes);
    write_guarded(t, t->dest, t->expected);
    write_guarded(t, t->source, t->input);
}

const void *read_dest(trial *t)
{
    if (t->dest.start != t->source.start)
        CHECK(memcmp(read_guarded(t, t->source), t->input, t->source.nbytes) == 0);
    return read_guarded(t, t->dest);
}

void check_dest(trial *t, const char *call)
{
    const char *found = read_dest(t);
    if (memcmp(found, t->expected, t->dest.nbytes) == 0)
        return;
    size_t first = 0;
    while (found[first] == t->expected[first])
        first++;
    fprintf(stderr, "%s%s with the algorithm %s: on rank %d of %d, byte %zu of %zu is wrong\n",
            call, t->dest.start == t->source.start ? " in place" : "",
            getenv("SHMEM_REDUCE_ALGORITHM"), t->rank, t->size, first, t->dest.nbytes);
    exit(EXIT_FAILURE);
}

/* The collectives that only move data, in blocks whose sizes every PE knows. */
#include "checks.h"

#include "types.h"

/* A block's pattern depends on the call, its sender and its receiver. */
static uint64_t new_salt(trial *t)
{
    return draw(t, 1 << 16) * MOST_PES * MOST_PES;
}

static void fill_block(char *blocks, int index, size_t nbytes, uint64_t salt, int from, int to)
{
    fill_pattern(blocks + index * nbytes, nbytes, salt + (uint64_t)from * MOST_PES + to);
}

static void check_broadcast(trial *t, const moving_calls *calls, size_t count, int root)
{
    uint64_t salt = new_salt(t);
    size_t nbytes = count * calls->element;
    fill_block(t->input, 0, nbytes, salt, t->rank, 0);
    prepare(t, nbytes, nbytes, calls->element, calls->spares_root ? 0 : MAY_COINCIDE);
    CHECK_EQ(calls->broadcast(t->team, t->dest.start, t->source.start, count, root), 0);
    if (!calls->spares_root || t->rank != root)
        fill_block(t->expected, 0, nbytes, salt, root, 0);
    check_dest(t, "broadcast");
}

static void check_collect(trial *t, const moving_calls *calls, size_t most, bool even)
{
    uint64_t salt = new_salt(t);
    size_t sizes[MOST_PES] = {0}, total = 0;
    for (int rank = 0; rank < t->size; rank++) {
        sizes[rank] = calls->element * (even ? most : draw(t, 3) ? draw(t, most + 1) : 0);
        total += sizes[rank];
    }
    fill_block(t->input, 0, sizes[t->rank], salt, t->rank, 0);
    prepare(t, total, sizes[t->rank], calls->element, 0);
    plain_call *call = even ? calls->fcollect : calls->collect;
    CHECK_EQ(call(t->team, t->dest.start, t->source.start, sizes[t->rank] / calls->element), 0);
    char *next = t->expected;
    for (int rank = 0; rank < t->size; next += sizes[rank++])
        fill_block(next, 0, sizes[rank], salt, rank, 0);
    check_dest(t, even ? "fcollect" : "collect");
}

static void check_alltoall(trial *t, const moving_calls *calls, size_t count)
{
    uint64_t salt = new_salt(t);
    size_t nbytes = count * calls->element;
    for (int rank = 0; rank < t->size; rank++)
        fill_block(t->input, rank, nbytes, salt, t->rank, rank);
    prepare(t, t->size * nbytes, t->size * nbytes, calls->element, MAY_COINCIDE);
    CHECK_EQ(calls->alltoall(t->team, t->dest.start, t->source.start, count), 0);
    for (int rank = 0; rank < t->size; rank++)
        fill_block(t->expected, rank, nbytes, salt, rank, t->rank);
    check_dest(t, "alltoall");
}

static void check_alltoalls(trial *t, const moving_calls *calls, size_t count)
{
    uint64_t salt = new_salt(t);
    size_t dst = 1 + draw(t, 3), sst = 1 + draw(t, 3), element = calls->element;
    size_t nbytes = t->size * count * element;
    fill_pattern(t->input, nbytes * sst, salt + t->rank);
    prepare(t, nbytes * dst, nbytes * sst, element, 0);
    CHECK_EQ(calls->alltoalls(t->team, t->dest.start, t->source.start, (ptrdiff_t)dst,
                              (ptrdiff_t)sst, count),
             0);
    for (int rank = 0; rank < t->size; rank++)
        for (size_t i = 0; i < count; i++)
            for (size_t byte = 0; byte < element; byte++)
                t->expected[(rank * count + i) * dst * element + byte] =
                    (char)pattern_byte(salt + rank, (t->rank * count + i) * sst * element + byte);
    check_dest(t, "alltoalls");
}

static void check_scatter(trial *t, size_t nbytes, int root)
{
    uint64_t salt = new_salt(t);
    for (int rank = 0; rank < t->size; rank++)
        fill_block(t->input, rank, nbytes, salt, t->rank, rank);
    prepare(t, nbytes, t->size * nbytes, 1, 0);
    CHECK_EQ(shmemx_scattermem(t->team, t->dest.start, t->source.start, nbytes, root), 0);
    fill_block(t->expected, 0, nbytes, salt, root, t->rank);
    check_dest(t, "scatter");
}

static void check_gather(trial *t, size_t nbytes, int root)
{
    uint64_t salt = new_salt(t);
    fill_block(t->input, 0, nbytes, salt, t->rank, root);
    prepare(t, t->size * nbytes, nbytes, 1, 0);
    CHECK_EQ(shmemx_gathermem(t->team, t->dest.start, t->source.start, nbytes, root), 0);
    for (int rank = 0; t->rank == root && rank < t->size; rank++)
        fill_block(t->expected, rank, nbytes, salt, rank, root);
    check_dest(t, "gather");
}

void sweep_moving_calls(trial *t, const moving_calls *calls)
{
    size_t most = t->most_bytes / calls->element;
    for (int root = 0; root < t->size; root++)
        check_broadcast(t, calls, 1 + draw(t, 300), root);
    for (size_t count = SWEEP_START; next_count(t, &count, most);)
        check_broadcast(t, calls, count, (int)draw(t, t->size));
    for (size_t count = SWEEP_START; next_count(t, &count, most / t->size);) {
        check_collect(t, calls, count, true);
        check_collect(t, calls, count, false);
        check_alltoall(t, calls, count);
        check_alltoalls(t, calls, (count + 15) / 16);
    }
}

void check_moving(trial *t)
{
    static const moving_calls bytes = {1,
                                       shmem_broadcastmem,
                                       shmem_collectmem,
                                       shmem_fcollectmem,
                                       shmem_alltoallmem,
                                       shmem_alltoallsmem,
                                       false};
    sweep_moving_calls(t, &bytes);
    for (size_t count = SWEEP_START; next_count(t, &count, t->most_bytes / t->size);) {
        check_scatter(t, count, (int)draw(t, t->size));
        check_gather(t, count, (int)draw(t, t->size));
    }
}

#define CALLS(prefix, type)             \
    {sizeof(type),                      \
     (rooted_call *)prefix##broadcast,  \
     (plain_call *)prefix##collect,     \
     (plain_call *)prefix##fcollect,    \
     (plain_call *)prefix##alltoall,    \
     (strided_call *)prefix##alltoalls, \
     false},
#define STANDARD_CALLS(name, type) CALLS(shmem_##name##_, type)

void check_moving_names(trial *t)
{
    static const moving_calls typed[] = {RMA_TYPES(STANDARD_CALLS) CALLS(shmemx_half_, uint16_t)
                                             CALLS(shmemx_bfloat16_, uint16_t)};
    for (const moving_calls *calls = typed; calls < typed + COUNT_OF(typed); calls++) {
        if (!is_sampled(t))
            continue;
        check_broadcast(t, calls, 3, t->size - 1);
        check_collect(t, calls, 3, true);
        check_collect(t, calls, 3, false);
        check_alltoall(t, calls, 3);
        check_alltoalls(t, calls, 3);
    }
}

void check_team_barrier(trial *t)
{
    int next = shmem_team_translate_pe(t->team, (t->rank + 1) % t->size, SHMEM_TEAM_WORLD);
    uint64_t salt = new_salt(t);
    fill_pattern(t->input, t->most_bytes, salt + (t->rank + 1) % t->size);
    prepare(t, t->most_bytes, t->most_bytes, 1, SYMMETRIC);
    CHECK_EQ(shmem_team_sync(t->team), 0);
    shmem_putmem_nbi(t->dest.start, t->input, t->most_bytes, next);
    CHECK_EQ(shmemx_team_barrier(t->team), 0);
    fill_pattern(t->expected, t->most_bytes, salt + t->rank);
    check_dest(t, "a put before a team barrier");
}

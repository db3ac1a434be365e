/* The collectives whose dest and source may share memory, on each kind of symmetric memory. */
#include "arena.h"

#define MOST_BLOCK (600 * KIB + 8)
#define MOST_PES 5

static int me, pes;
static char scratch[MOST_PES * MOST_BLOCK];
static long sync_words[SHMEM_SYNC_SIZE];
static size_t block; /* its bytes, which are whole ints */

static void write_block(char *blocks, int index, uint64_t salt)
{
    fill_pattern(scratch, block, salt);
    write_own(blocks + index * block, scratch, block);
}

static bool has_block(const char *blocks, int index, uint64_t salt)
{
    return pe_has_pattern(blocks + index * block, block, salt, me);
}

static void check_alltoall(char *data, bool on_active_set)
{
    for (int to = 0; to < pes; to++)
        write_block(data, to, me * MOST_PES + to);
    if (on_active_set)
        shmem_alltoall32(data, data, block / 4, 0, 0, pes, sync_words);
    else
        CHECK_EQ(shmem_alltoallmem(SHMEM_TEAM_WORLD, data, data, block), 0);
    for (int from = 0; from < pes; from++)
        CHECK(has_block(data, from, from * MOST_PES + me));
}

static void check_collects(char *data)
{
    char *own = data + me * block;
    for (int way = 0; way < 4; way++) {
        write_block(data, me, 100 * way + me);
        if (way == 0)
            CHECK_EQ(shmem_fcollectmem(SHMEM_TEAM_WORLD, data, own, block), 0);
        else if (way == 1)
            CHECK_EQ(shmem_collectmem(SHMEM_TEAM_WORLD, data, own, block), 0);
        else
            (way == 2 ? shmem_fcollect32 : shmem_collect32)(data, own, block / 4, 0, 0, pes,
                                                            sync_words);
        for (int from = 0; from < pes; from++)
            CHECK(has_block(data, from, 100 * way + from));
    }
}

static void check_rooted(char *data)
{
    int root = pes - 1;
    char *roots = data + root * block;
    write_block(data, 0, me);
    CHECK_EQ(shmem_broadcastmem(SHMEM_TEAM_WORLD, data, data, block, root), 0);
    CHECK(has_block(data, 0, root));

    write_block(data, root, 10 + me);
    CHECK_EQ(shmemx_gathermem(SHMEM_TEAM_WORLD, data, roots, block, root), 0);
    CHECK_EQ(shmemx_scattermem(SHMEM_TEAM_WORLD, me == root ? roots : data, data, block, root), 0);
    CHECK(has_block(data, me == root ? root : 0, 10 + me));
}

static void check_reduce_scatter(int *data)
{
    size_t count = block / sizeof *data;
    int *numbers = (int *)scratch;
    for (size_t i = 0; i < pes * count; i++)
        numbers[i] = (int)i * (me + 1);
    write_own(data, numbers, pes * block);
    CHECK_EQ(shmemx_int_sum_reduce_scatter(SHMEM_TEAM_WORLD, data + me * count, data, count), 0);
    read_own(numbers, data, pes * block);
    for (size_t i = 0; i < pes * count; i++)
        CHECK_EQ(numbers[i], i * (i / count == (size_t)me ? pes * (pes + 1) / 2 : me + 1));
}

/* Strided buffers may lie between each other's elements. */
static void check_interleaved(int *data)
{
    int pairs[2 * MOST_PES] = {0};
    for (size_t to = 0; to < (size_t)pes; to++)
        pairs[2 * to] = me * MOST_PES + (int)to;
    write_own(data, pairs, sizeof pairs);
    CHECK_EQ(shmem_int_alltoalls(SHMEM_TEAM_WORLD, data + 1, data, 2, 2, 1), 0);
    read_own(pairs, data, sizeof pairs);
    for (int from = 0; from < pes; from++)
        CHECK_EQ(pairs[2 * from + 1], from * MOST_PES + me);
}

static void check_all(void *arena)
{
    static const size_t sizes[] = {4, 132, 4100, MOST_BLOCK};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        block = sizes[i];
        check_alltoall(arena, false);
        check_alltoall(arena, true);
        check_collects(arena);
        check_rooted(arena);
        check_reduce_scatter(arena);
    }
    check_interleaved(arena);
}

int main(void)
{
    shmem_init();
    me = shmem_my_pe(), pes = shmem_n_pes();
    CHECK(pes <= MOST_PES);
    on_each_memory(check_all, sizeof scratch);
    shmem_finalize();
    return 0;
}

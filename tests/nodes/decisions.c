/* What the library makes of a pretended node, as a program sees it from the host. With "early", a
 * sum comes before the GPU is bound. */
#include "order.h"
#include "pretend.h"

#define COUNT 300001

static int me, pes;

static void check_shared_team(const long *word)
{
    int members = 0;
    for (int pe = 0; pe < pes; pe++) {
        bool is_member = shmem_team_translate_pe(SHMEM_TEAM_WORLD, pe, SHMEM_TEAM_SHARED) >= 0;
        CHECK_EQ(shmem_ptr(word, pe) != NULL, should_map(me, pe));
        CHECK_EQ(is_member, node_is("chain") ? pe == me : should_map(me, pe));
        members += is_member;
    }
    int count = 0;
    CHECK_EQ(shmem_int_sum_reduce(SHMEM_TEAM_SHARED, &count, &(int){1}, 1), 0);
    CHECK_EQ(count, members);
}

static void check_atomics(long *word)
{
    for (int i = 0; i < 10 * pes; i++)
        shmem_long_atomic_fetch_inc(word, pe_after(i));
    shmem_barrier_all();
    CHECK_EQ(shmem_long_g(word, me), 10 * pes);
}

/* `on_gpu` may be NULL. The bits must be the same wherever the data lies. */
static void check_sum(shmem_team_t team, const team_order *order, float *on_gpu, size_t count)
{
    float *values = checked_malloc(count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = uneven_float(0, me, i);
    float *buffer = on_gpu ? on_gpu : values;
    if (on_gpu)
        shmem_float_put(on_gpu, values, count, me);
    shmem_quiet();
    CHECK_EQ(shmem_float_sum_reduce(team, buffer, buffer, count), 0);
    if (on_gpu)
        shmem_float_get(values, on_gpu, count, me);
    for (size_t i = 0; i < count; i++) {
        float terms[MOST_ORDERED_PES];
        for (int rank = 0; rank < pes; rank++)
            terms[rank] = uneven_float(0, rank, i);
        CHECK(values[i] == ordered_sum(order, terms));
    }
    free(values);
}

static void check_sums(shmem_team_t team, const team_order *order, float *on_gpu)
{
    check_sum(team, order, NULL, 100);
    check_sum(team, order, on_gpu, 100);
    check_sum(team, order, on_gpu, COUNT);
}

int main(int argc, char **argv)
{
    bool is_early = argc > 1 && strcmp(argv[1], "early") == 0;
    shmem_init();
    me = shmem_my_pe(), pes = shmem_n_pes();
    team_order by_rank = order_of(SHMEM_TEAM_WORLD);
    if (is_early)
        check_sum(SHMEM_TEAM_WORLD, &by_rank, NULL, 100);
    long *word = shmem_calloc(1, sizeof *word);
    float *on_gpu = shmem_malloc(COUNT * sizeof *on_gpu);
    check_shared_team(word);
    check_atomics(word);

    shmem_team_t later;
    CHECK_EQ(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, pes, NULL, 0, &later), 0);
    team_order by_island = order_of(later);
    check_sums(SHMEM_TEAM_WORLD, is_early ? &by_rank : &by_island, on_gpu);
    check_sums(later, &by_island, on_gpu);
    shmem_finalize();
    return 0;
}

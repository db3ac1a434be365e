/* Float sums have the promised bits at every length and position, in every form. */
#include "checks.h"

#include "order.h"

typedef enum {
    PLAIN,
    AVERAGE,
    SCALED,
    FINISHES
} finish;

enum {
    TO_ROOT = FORMS
};

#define SCALE 0.3

static int call(trial *t, int how, finish end, size_t count, int root)
{
    shmem_team_t team = t->team;
    float *dest = (float *)t->dest.start, *source = (float *)t->source.start;
    if (how == INSCAN || how == EXSCAN)
        return (how == INSCAN ? shmem_float_sum_inscan : shmem_float_sum_exscan)(team, dest, source,
                                                                                 count);
    if (how == TO_ROOT) {
        dest = t->rank == root || count % 2 ? dest : NULL;
        return end == SCALED
                   ? shmemx_float_scaled_sum_reduce_root(team, dest, source, count, SCALE, root)
                   : (end == AVERAGE ? shmemx_float_avg_reduce_root : shmemx_float_sum_reduce_root)(
                         team, dest, source, count, root);
    }
    if (end == SCALED)
        return (how == TO_ALL
                    ? shmemx_float_scaled_sum_reduce
                    : shmemx_float_scaled_sum_reduce_scatter)(team, dest, source, count, SCALE);
    if (end == AVERAGE)
        return (how == TO_ALL ? shmemx_float_avg_reduce
                              : shmemx_float_avg_reduce_scatter)(team, dest, source, count);
    return (how == TO_ALL ? shmem_float_sum_reduce
                          : shmemx_float_sum_reduce_scatter)(team, dest, source, count);
}

static void check_bits(trial *t, int how, size_t count)
{
    const team_order order = order_of(t->team);
    bool scans = how == INSCAN || how == EXSCAN;
    finish end = scans ? PLAIN : draw(t, FINISHES);
    int root = (int)draw(t, t->size);
    uint64_t salt = draw(t, UINT32_MAX);
    size_t all = how == SCATTERED ? count * t->size : count,
           first = how == SCATTERED ? count * t->rank : 0;
    for (size_t i = 0; i < all; i++)
        ((float *)t->input)[i] = uneven_float(salt, t->rank, i);
    prepare(t, count * sizeof(float), all * sizeof(float), sizeof(float),
            how == TO_ALL || scans ? MAY_COINCIDE : 0);
    CHECK_EQ(call(t, how, end, count, root), 0);
    for (size_t i = 0; i < count && (how != TO_ROOT || t->rank == root); i++) {
        float terms[MOST_PES];
        for (int rank = 0; rank < t->size; rank++)
            terms[rank] = uneven_float(salt, rank, first + i);
        float sum = scans ? prefix_sum(terms, contributors(t, how)) : ordered_sum(&order, terms);
        ((float *)t->expected)[i] = end == AVERAGE  ? sum / (float)t->size
                                    : end == SCALED ? sum * (float)SCALE
                                                    : sum;
    }
    check_dest(t, "the bits of a float sum");
}

/* A sum of 257 would lose its last bit if it were rounded before it is scaled. */
static void check_scaled_first(trial *t)
{
    size_t count = 1 + draw(t, 2000);
    for (size_t i = 0; i < count; i++)
        ((uint16_t *)t->input)[i] = bfloat16_bits(t->rank == 0 ? 256 : 1);
    prepare(t, count * sizeof(uint16_t), count * sizeof(uint16_t), sizeof(uint16_t), MAY_COINCIDE);
    CHECK_EQ(shmemx_bfloat16_scaled_sum_reduce(t->team, (void *)t->dest.start,
                                               (void *)t->source.start, count, 3),
             0);
    for (size_t i = 0; i < count; i++)
        ((uint16_t *)t->expected)[i] = bfloat16_bits(3 * (255 + t->size));
    check_dest(t, "a scaled sum of 16-bit floats");
}

void check_same_bits(trial *t)
{
    for (int how = TO_ALL; how <= TO_ROOT; how++) {
        size_t most = t->most_bytes / sizeof(float) / (how == SCATTERED ? t->size : 1);
        for (size_t count = SWEEP_START; next_count(t, &count, most);)
            check_bits(t, how, count);
    }
    check_scaled_first(t);
}

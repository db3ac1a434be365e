/* A minimum or maximum is NaN wherever an input is. Each argument is an algorithm to try. */
#include "arena.h"

#include <math.h>

#define MOST 20000

typedef int reduction(shmem_team_t team, void *dest, const void *source, size_t nelems);

typedef struct {
    reduction *min, *max;
    size_t size;
    const void *values; /* 1, 2 and NaN */
} number_type;

static long sync_words[SHMEM_SYNC_SIZE];

#define ON_ACTIVE_SET(op)                                                                         \
    static int old_##op(shmem_team_t team, void *dest, const void *source, size_t nelems)         \
    {                                                                                             \
        static double work[MOST];                                                                 \
        shmem_double_##op##_to_all(dest, source, (int)nelems, 0, 0, shmem_team_n_pes(team), work, \
                                   sync_words);                                                   \
        return 0;                                                                                 \
    }
ON_ACTIVE_SET(min)
ON_ACTIVE_SET(max)

#define CALLS(prefix) (reduction *)prefix##_min_reduce, (reduction *)prefix##_max_reduce

static const number_type types[] = {
    {CALLS(shmem_float), sizeof(float), (const float[]){1, 2, NAN}},
    {CALLS(shmem_double), sizeof(double), (const double[]){1, 2, NAN}},
    {CALLS(shmem_longdouble), sizeof(long double), (const long double[]){1, 2, NAN}},
    {CALLS(shmemx_half), 2, (const uint16_t[]){0x3c00, 0x4000, 0x7fff}},
    {CALLS(shmemx_bfloat16), 2, (const uint16_t[]){0x3f80, 0x4000, 0x7fff}},
    {old_min, old_max, sizeof(double), (const double[]){1, 2, NAN}},
};

/* Element by element, each PE has the NaN and each has the 2. One in n_pes + 1 has no NaN. */
static void check_reduction(const number_type *type, bool is_max, char *data, size_t count)
{
    static char numbers[MOST * sizeof(long double)];
    const char *values = type->values;
    size_t pes = shmem_n_pes(), me = shmem_my_pe(), size = type->size;
    for (size_t i = 0; i < count; i++) {
        size_t which = i % (pes + 1) == me ? 2 : i / (pes + 1) % pes == me;
        memcpy(numbers + i * size, values + which * size, size);
    }
    write_own(data, numbers, count * size);
    CHECK_EQ((is_max ? type->max : type->min)(SHMEM_TEAM_WORLD, data, data, count), 0);
    read_own(numbers, data, count * size);
    /* The rest of a long double may be padding. */
    size_t compared = size > 10 ? 10 : size;
    for (size_t i = 0; i < count; i++) {
        size_t which = i % (pes + 1) < pes ? 2 : is_max;
        CHECK(memcmp(numbers + i * size, values + which * size, compared) == 0);
    }
}

static void check_all(void *arena)
{
    static const size_t counts[] = {1, 7, 200, MOST};
    for (const number_type *type = types; type < types + COUNT_OF(types); type++)
        for (size_t i = 0; i < 2 * COUNT_OF(counts); i++)
            check_reduction(type, i % 2, arena, counts[i / 2]);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        CHECK_EQ(setenv("SHMEM_REDUCE_ALGORITHM", argv[i], 1), 0);
        shmem_init();
        on_each_memory(check_all, MOST * sizeof(long double));
        shmem_finalize();
    }
    return argc < 2;
}

/* Sums of every length and form, and what floating-point sums promise. */
#include "checks.h"

#include "order.h"

#include <math.h>

static const char *const form_names[FORMS] = {"sum", "reduce-scatter", "inscan", "exscan"};

static size_t source_count(const trial *t, form how, size_t count)
{
    return how == SCATTERED ? count * t->size : count;
}

static size_t first_kept(const trial *t, form how, size_t count)
{
    return how == SCATTERED ? count * t->rank : 0;
}

static void reduce(trial *t, plain_call *call, form how, size_t count, size_t element)
{
    prepare(t, count * element, source_count(t, how, count) * element, element,
            how == SCATTERED ? 0 : MAY_COINCIDE);
    CHECK_EQ(call(t->team, t->dest.start, t->source.start, count), 0);
}

static int factor(uint64_t seed)
{
    return 1 + (int)(scramble(seed) % 4096);
}

/* Each term is a factor for its rank times one for its index, so the reference costs little. */
static void check_int_sum(trial *t, plain_call *call, form how, size_t count)
{
    uint64_t salt = draw(t, UINT32_MAX) + MOST_PES;
    int *input = (int *)t->input, *expected = (int *)t->expected;
    int own = factor(salt - 1 - t->rank), all = 0;
    for (int rank = 0; rank < contributors(t, how); rank++)
        all += factor(salt - 1 - rank);
    for (size_t i = 0, end = source_count(t, how, count); i < end; i++)
        input[i] = own * factor(salt + i);
    reduce(t, call, how, count, sizeof(int));
    for (size_t i = 0, first = first_kept(t, how, count); i < count; i++)
        expected[i] = all * factor(salt + first + i);
    check_dest(t, form_names[how]);
}

void sweep_int_sums(trial *t, plain_call *call, form how)
{
    size_t most = t->most_bytes / sizeof(int) / source_count(t, how, 1);
    for (size_t count = SWEEP_START; next_count(t, &count, most);)
        check_int_sum(t, call, how, count);
}

/* Rounds to nearest, with ties to even. */
static uint16_t narrow_bits(int value, int fraction_bits, int bias)
{
    if (value == 0)
        return 0;
    int exponent = 31 - __builtin_clz(abs(value));
    uint64_t scaled = (uint64_t)abs(value) << (32 + fraction_bits - exponent);
    uint64_t rounded = (scaled + INT32_MAX + (scaled >> 32 & 1)) >> 32;
    return (uint16_t)((value < 0) << 15 | (((exponent + bias - 1) << fraction_bits) + rounded));
}

uint16_t half_bits(int value)
{
    return narrow_bits(value, 10, 15);
}

uint16_t bfloat16_bits(int value)
{
    return narrow_bits(value, 7, 127);
}

/* One rank has `large` and the others 1, which a step in 16 bits would lose. */
static void check_rounded_once(trial *t, plain_call *call, form how, uint16_t (*bits)(int),
                               int large)
{
    size_t most = t->most_bytes / sizeof(float) / source_count(t, how, 1);
    size_t count = draw(t, 4) ? 1 + draw(t, 200) : most + 1;
    uint16_t *input = (uint16_t *)t->input, *expected = (uint16_t *)t->expected;
    int terms = contributors(t, how);
    const uint16_t own[] = {bits(1), bits(large)}, sums[] = {bits(terms), bits(terms - 1 + large)};
    for (size_t i = 0; i < source_count(t, how, count); i++)
        input[i] = own[(int)(i % t->size) == t->rank];
    reduce(t, call, how, count, sizeof *input);
    for (size_t i = 0; i < count; i++)
        expected[i] = sums[(int)((first_kept(t, how, count) + i) % t->size) < terms];
    check_dest(t, "a sum of 16-bit floats");
}

/* Operands on which even a commutative operator shows their order. */
static float special_float(uint64_t salt, int rank, size_t index)
{
    const uint32_t choices[] = {0, 0x80000000, 0x7fc00001 + rank};
    float value;
    memcpy(&value, &choices[scramble(salt + index * MOST_PES + rank) % (2 + index % 2)],
           sizeof value);
    return value;
}

static void check_same_as_rank_0(trial *t, const void *result, size_t nbytes, const char *call)
{
    memcpy(t->input, result, nbytes);
    prepare(t, nbytes, nbytes, 1, 0);
    CHECK_EQ(shmem_broadcastmem(t->team, t->dest.start, t->source.start, nbytes, 0), 0);
    memcpy(t->expected, t->input, nbytes);
    check_dest(t, call);
}

static void check_same_sum(trial *t, size_t count)
{
    uint64_t salt = draw(t, UINT32_MAX);
    for (size_t i = 0; i < count; i++)
        ((float *)t->input)[i] = uneven_float(salt, t->rank, i);
    reduce(t, (plain_call *)shmem_float_sum_reduce, TO_ALL, count, sizeof(float));
    const float *sums = read_dest(t);
    for (size_t i = t->rank; i < count; i += t->size) {
        double exact = 0;
        for (int rank = 0; rank < t->size; rank++)
            exact += uneven_float(salt, rank, i);
        CHECK(fabs(sums[i] - exact) < 1e-6 * t->size);
    }
    check_same_as_rank_0(t, sums, count * sizeof(float), "a float sum's bits");
}

static void check_same_specials(trial *t, plain_call *call, const char *name)
{
    uint64_t salt = draw(t, UINT32_MAX);
    size_t count = 67;
    for (size_t i = 0; i < count; i++)
        ((float *)t->input)[i] = special_float(salt, t->rank, i);
    reduce(t, call, TO_ALL, count, sizeof(float));
    check_same_as_rank_0(t, read_dest(t), count * sizeof(float), name);
}

#define SUMS(prefix, name)                                                                         \
    {                                                                                              \
        (plain_call *)prefix##_##name##_sum_reduce,                                                \
            (plain_call *)shmemx_##name##_sum_reduce_scatter,                                      \
            (plain_call *)prefix##_##name##_sum_inscan, (plain_call *)prefix##_##name##_sum_exscan \
    }

void check_sums(trial *t)
{
    static plain_call *const ints[] = SUMS(shmem, int);
    static plain_call *const halves[] = SUMS(shmemx, half);
    static plain_call *const bfloats[] = SUMS(shmemx, bfloat16);
    for (form how = TO_ALL; how < FORMS; how++) {
        sweep_int_sums(t, ints[how], how);
        if (draw(t, 2))
            check_rounded_once(t, halves[how], how, half_bits, 2048);
        else
            check_rounded_once(t, bfloats[how], how, bfloat16_bits, 256);
    }
    check_same_sum(t, 1 + draw(t, 100));
    check_same_sum(t, 1 + draw(t, t->most_bytes / sizeof(float)));
    check_same_specials(t, (plain_call *)shmem_float_sum_reduce, "a sum of zeros and NaNs");
    check_same_specials(t, (plain_call *)shmem_float_max_reduce, "a maximum of zeros and NaNs");
}

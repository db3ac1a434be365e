/* Every name of a reduction or scan applies its operator to its type. */
#include "checks.h"

#include "../reduce_types.h"

#include <complex.h>

#define COUNT 11

/* Both parts are small whole numbers, which every type holds exactly or wraps. */
typedef double complex number;

typedef struct {
    size_t size;
    bool is_unsigned, is_complex;
    void (*store)(void *elements, size_t index, number value);
    bool (*holds)(const void *elements, size_t index, number value);
} element_type;

#define DEFINE_TYPE(name, type, CONVERT, is_unsigned, is_complex)                                 \
    static void store_##name(void *elements, size_t index, number value)                          \
    {                                                                                             \
        ((type *)elements)[index] = (type)CONVERT(value);                                         \
    }                                                                                             \
    static bool holds_##name(const void *elements, size_t index, number value)                    \
    {                                                                                             \
        return ((const type *)elements)[index] == (type)CONVERT(value);                           \
    }                                                                                             \
    static const element_type type_##name = {sizeof(type), is_unsigned, is_complex, store_##name, \
                                             holds_##name};

#define WHOLE(value) ((int)creal(value))
#define AS_HALF(value) half_bits(WHOLE(value))
#define AS_BFLOAT16(value) bfloat16_bits(WHOLE(value))
#define DEFINE_REAL(name, type) DEFINE_TYPE(name, type, WHOLE, (type)-1 > 0, false)
#define DEFINE_COMPLEX(name, type) DEFINE_TYPE(name, type, , false, true)
RMA_TYPES(DEFINE_REAL)
COMPLEX_TYPES(DEFINE_COMPLEX)
DEFINE_TYPE(half, uint16_t, AS_HALF, false, false)
DEFINE_TYPE(bfloat16, uint16_t, AS_BFLOAT16, false, false)

typedef enum {
    OP_sum,
    OP_prod,
    OP_min,
    OP_max,
    OP_and,
    OP_or,
    OP_xor
} operation;

typedef struct {
    const char *name;
    void (*call)(void);
    const element_type *type;
    operation op;
    form how;
} reduction;

static number operand(const reduction *r, int rank, size_t index)
{
    uint64_t hash = scramble(index * MOST_PES + rank);
    int sign = hash & 1 ? -1 : 1;
    int size = r->op != OP_prod ? 1 + (int)(hash >> 8 & 3)
               : rank < 3       ? 2 + (int)(hash >> 8 & 1)
                                : 1;
    return sign * size + (r->type->is_complex && rank < 5 ? (int)(hash >> 16 & 3) * I : 0);
}

static number apply(const reduction *r, number left, number right)
{
    int a = WHOLE(left), b = WHOLE(right);
    bool less = r->type->is_unsigned ? (unsigned)a < (unsigned)b : a < b;
    const number results[] = {left + right, left * right, less ? a : b, less ? b : a,
                              a & b,        a | b,        a ^ b};
    return results[r->op];
}

static void check_reduction(trial *t, const reduction *r, plain_call *call)
{
    bool scattered = r->how == SCATTERED;
    size_t size = r->type->size, total = scattered ? COUNT * t->size : COUNT;
    for (size_t i = 0; i < total; i++)
        r->type->store(t->input, i, operand(r, t->rank, i));
    prepare(t, COUNT * size, total * size, size, scattered ? 0 : MAY_COINCIDE);
    CHECK_EQ(call(t->team, t->dest.start, t->source.start, COUNT), 0);
    const void *found = read_dest(t);
    for (size_t i = 0; i < COUNT; i++) {
        size_t index = scattered ? COUNT * t->rank + i : i;
        number result = contributors(t, r->how) ? operand(r, 0, index) : 0;
        for (int rank = 1; rank < contributors(t, r->how); rank++)
            result = apply(r, result, operand(r, rank, index));
        if (!r->type->holds(found, i, result))
            check_failed(__FILE__, __LINE__, r->name);
    }
}

/* clang-format off */
#define ROW(call, name, op, how) {#call, (void (*)(void))call, &type_##name, OP_##op, how},

#define ON_TEAM(prefix, name, op)                           \
    ROW(prefix##_##name##_##op##_reduce, name, op, TO_ALL) \
    ROW(shmemx_##name##_##op##_reduce_scatter, name, op, SCATTERED)
#define ON_SET(prefix, name, op) ROW(prefix##_##name##_##op##_to_all, name, op, TO_ALL)
#define SCANS(prefix, name)                               \
    ROW(prefix##_##name##_sum_inscan, name, sum, INSCAN) \
    ROW(prefix##_##name##_sum_exscan, name, sum, EXSCAN)

#define ARITHMETIC(ON, prefix, name) ON(prefix, name, sum) ON(prefix, name, prod)
#define REAL(ON, prefix, name) ARITHMETIC(ON, prefix, name) ON(prefix, name, min) ON(prefix, name, max)
#define BITWISE(ON, name) ON(shmem, name, and) ON(shmem, name, or) ON(shmem, name, xor)

#define TEAM_REAL(name, type) REAL(ON_TEAM, shmem, name) SCANS(shmem, name)
#define TEAM_COMPLEX(name, type) ARITHMETIC(ON_TEAM, shmem, name) SCANS(shmem, name)
#define TEAM_BITWISE(name, type) BITWISE(ON_TEAM, name)
#define SET_REAL(name, type) REAL(ON_SET, shmem, name)
#define SET_COMPLEX(name, type) ARITHMETIC(ON_SET, shmem, name)
#define SET_BITWISE(name, type) BITWISE(ON_SET, name)

static const reduction on_teams[] = {
    RMA_TYPES(TEAM_REAL) COMPLEX_TYPES(TEAM_COMPLEX) BITWISE_REDUCE_TYPES(TEAM_BITWISE)
    REAL(ON_TEAM, shmemx, half) SCANS(shmemx, half)
    REAL(ON_TEAM, shmemx, bfloat16) SCANS(shmemx, bfloat16)
};

static const reduction on_sets[] = {
    OLD_REAL_REDUCE_TYPES(SET_REAL) COMPLEX_TYPES(SET_COMPLEX) OLD_BITWISE_REDUCE_TYPES(SET_BITWISE)
};
/* clang-format on */

void check_operators(trial *t)
{
    for (size_t i = 0; i < COUNT_OF(on_teams); i++)
        if (is_sampled(t))
            check_reduction(t, &on_teams[i], (plain_call *)on_teams[i].call);
}

void check_old_operators(trial *t)
{
    for (size_t i = 0; i < COUNT_OF(on_sets); i++)
        if (is_sampled(t))
            check_reduction(t, &on_sets[i], on_active_set((to_all_call *)on_sets[i].call));
}

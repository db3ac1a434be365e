/* Every form of wait and test. */
#include "arena.h"
#include "types.h"

#include <unistd.h>

#define SET 4
#define LARGE_SET 5000

static const int comparisons[] = {SHMEM_CMP_EQ, SHMEM_CMP_NE, SHMEM_CMP_GT,
                                  SHMEM_CMP_GE, SHMEM_CMP_LT, SHMEM_CMP_LE};

/* `order` is the sign of the variable minus the value. */
static bool holds(int cmp, int order)
{
    if (order == 0)
        return cmp == SHMEM_CMP_EQ || cmp == SHMEM_CMP_GE || cmp == SHMEM_CMP_LE;
    if (order < 0)
        return cmp == SHMEM_CMP_NE || cmp == SHMEM_CMP_LT || cmp == SHMEM_CMP_LE;
    return cmp == SHMEM_CMP_NE || cmp == SHMEM_CMP_GT || cmp == SHMEM_CMP_GE;
}

/* The indices as bits, since they may come in any order. */
static unsigned as_bits(size_t count, const size_t *indices)
{
    unsigned bits = 0;
    CHECK(count <= SET);
    for (size_t i = 0; i < count; i++) {
        CHECK(indices[i] < SET && !(bits >> indices[i] & 1));
        bits |= 1u << indices[i];
    }
    return bits;
}

/* The variable is -2. The values are equal to it, of another sign, and different in the top bit
 * alone. */
#define DEFINE_SINGLE(name, type)                                                     \
    static void check_single_##name(type *ivars)                                      \
    {                                                                                 \
        const type top = (type)(1ull << (8 * sizeof(type) - 1)), mine = (type)-2;     \
        const type around[] = {5, mine, 5}, values[] = {mine, 1, (type)(mine ^ top)}; \
        write_own(ivars, around, sizeof around);                                      \
        for (size_t i = 0; i < COUNT_OF(comparisons) * COUNT_OF(values); i++) {       \
            int cmp = comparisons[i / COUNT_OF(values)];                              \
            type value = values[i % COUNT_OF(values)];                                \
            bool expected = holds(cmp, (mine > value) - (mine < value));              \
            CHECK_EQ(shmem_##name##_test(ivars + 1, cmp, value), expected);           \
            if (expected)                                                             \
                shmem_##name##_wait_until(ivars + 1, cmp, value);                     \
        }                                                                             \
    }

#define DEFINE_SETS(name, type)                                                                    \
    static void check_sets_##name(type *ivars)                                                     \
    {                                                                                              \
        const type mine[SET] = {3, 7, (type)-1, 7}, each[SET] = {3, 8, (type)-1, 6};               \
        const int odd[SET] = {1, 0, -1, 0}, even[SET] = {0, 2, 0, 1}, last[SET] = {1, 1, 1, 0};    \
        const int eq = SHMEM_CMP_EQ;                                                               \
        size_t at[SET];                                                                            \
        write_own(ivars, mine, sizeof mine);                                                       \
        CHECK_EQ(shmem_##name##_test_all(ivars, SET, NULL, eq, 7), 0);                             \
        CHECK_EQ(shmem_##name##_test_all(ivars, SET, odd, eq, 7), 1);                              \
        CHECK_EQ(shmem_##name##_test_all_vector(ivars, SET, NULL, eq, each), 0);                   \
        CHECK_EQ(shmem_##name##_test_all_vector(ivars, SET, even, eq, each), 1);                   \
        CHECK_EQ(shmem_##name##_test_any(ivars, SET, last, eq, 7), 3);                             \
        CHECK_EQ(shmem_##name##_test_any(ivars, SET, even, eq, 7), SIZE_MAX);                      \
        CHECK_EQ(shmem_##name##_test_any_vector(ivars, SET, NULL, SHMEM_CMP_LT, each), 1);         \
        CHECK_EQ(shmem_##name##_test_any_vector(ivars, SET, odd, eq, each), SIZE_MAX);             \
        CHECK_EQ(as_bits(shmem_##name##_test_some(ivars, SET, at, NULL, SHMEM_CMP_GT, 3), at),     \
                 mine[2] > 3 ? 0xe : 0xa);                                                         \
        CHECK_EQ(shmem_##name##_test_some(ivars, SET, at, even, eq, 7), 0);                        \
        CHECK_EQ(as_bits(shmem_##name##_test_some_vector(ivars, SET, at, NULL, eq, each), at), 5); \
                                                                                                   \
        shmem_##name##_wait_until_all(ivars, SET, odd, eq, 7);                                     \
        shmem_##name##_wait_until_all_vector(ivars, SET, even, eq, each);                          \
        CHECK_EQ(shmem_##name##_wait_until_any(ivars, SET, last, eq, 7), 3);                       \
        CHECK_EQ(shmem_##name##_wait_until_any_vector(ivars, SET, NULL, SHMEM_CMP_GT, each), 3);   \
        CHECK_EQ(as_bits(shmem_##name##_wait_until_some(ivars, SET, at, NULL, eq, 7), at), 0xa);   \
        size_t count = shmem_##name##_wait_until_some_vector(ivars, SET, at, even, eq, each);      \
        CHECK_EQ(as_bits(count, at), 5);                                                           \
    }

WAIT_TYPES(DEFINE_SINGLE)
WAIT_TYPES(DEFINE_SETS)
#define CALL_SINGLE(name, type) check_single_##name(arena);
#define CALL_SETS(name, type) check_sets_##name(arena);

static void check_types(void *arena)
{
    WAIT_TYPES(CALL_SINGLE)
    WAIT_TYPES(CALL_SETS)
}

/* No element could ever satisfy these. */
static void check_empty_set(int *ivars, size_t nelems, const int *status)
{
    const int each[SET] = {1, 1, 1, 1}, eq = SHMEM_CMP_EQ;
    size_t at[SET];
    shmem_int_wait_until_all(ivars, nelems, status, eq, 1);
    shmem_int_wait_until_all_vector(ivars, nelems, status, eq, each);
    CHECK_EQ(shmem_int_wait_until_any(ivars, nelems, status, eq, 1), SIZE_MAX);
    CHECK_EQ(shmem_int_wait_until_any_vector(ivars, nelems, status, eq, each), SIZE_MAX);
    CHECK_EQ(shmem_int_wait_until_some(ivars, nelems, at, status, eq, 1), 0);
    CHECK_EQ(shmem_int_wait_until_some_vector(ivars, nelems, at, status, eq, each), 0);
    CHECK_EQ(shmem_int_test_all(ivars, nelems, status, eq, 1), 1);
    CHECK_EQ(shmem_int_test_all_vector(ivars, nelems, status, eq, each), 1);
    CHECK_EQ(shmem_int_test_any(ivars, nelems, status, eq, 1), SIZE_MAX);
    CHECK_EQ(shmem_int_test_any_vector(ivars, nelems, status, eq, each), SIZE_MAX);
    CHECK_EQ(shmem_int_test_some(ivars, nelems, at, status, eq, 1), 0);
    CHECK_EQ(shmem_int_test_some_vector(ivars, nelems, at, status, eq, each), 0);
}

static void check_empty_sets(void *arena)
{
    check_empty_set(arena, 0, NULL);
    check_empty_set(NULL, 0, NULL);
    check_empty_set(arena, SET, (const int[SET]){1, 1, 1, 1});
}

/* Repeated calls return every ready element, even when calls on two sets alternate. */
static void check_fairness(void *arena)
{
    const unsigned all = (1u << SET) - 1;
    int *ivars = arena;
    unsigned waited = 0, tested = 0;
    for (int calls = 0; calls < 500 && (waited & tested) != all; calls++) {
        size_t first = shmem_int_wait_until_any(ivars, SET, NULL, SHMEM_CMP_EQ, 0);
        size_t second = shmem_int_test_any(ivars + SET, SET, NULL, SHMEM_CMP_EQ, 0);
        waited |= as_bits(1, &first);
        tested |= as_bits(1, &second);
    }
    CHECK_EQ(waited, all);
    CHECK_EQ(tested, all);
}

typedef struct {
    long ivars[LARGE_SET], values[LARGE_SET];
    size_t indices[LARGE_SET];
    int status[LARGE_SET];
} large_set;

/* All four arrays are symmetric. Every third element matches, and every fifth is left out. */
static void check_large_set(void *arena)
{
    static large_set copy;
    large_set *set = arena;
    size_t expected = 0;
    for (long i = 0; i < LARGE_SET; i++) {
        copy.ivars[i] = i;
        copy.values[i] = i + i % 3;
        copy.indices[i] = SIZE_MAX;
        copy.status[i] = i % 5 == 0;
        expected += i % 3 == 0 && i % 5 != 0;
    }
    write_own(set, &copy, sizeof copy);
    CHECK_EQ(
        shmem_long_wait_until_any(set->ivars, LARGE_SET, set->status, SHMEM_CMP_GE, LARGE_SET - 1),
        LARGE_SET - 1);
    CHECK(!shmem_long_test_all(set->ivars, LARGE_SET, set->status, SHMEM_CMP_LT, LARGE_SET - 1));
    CHECK(shmem_long_test_all_vector(set->ivars, LARGE_SET, NULL, SHMEM_CMP_LE, set->values));
    CHECK_EQ(shmem_long_wait_until_some_vector(set->ivars, LARGE_SET, set->indices, set->status,
                                               SHMEM_CMP_EQ, set->values),
             expected);
    read_own(&copy, set, sizeof copy);
    for (size_t i = 0; i < expected; i++) {
        size_t index = copy.indices[i];
        CHECK(index < LARGE_SET && index % 3 == 0 && !copy.status[index]);
        copy.status[index] = 1;
    }
}

enum {
    ONE,
    ALL,
    ALL_VECTOR,
    ANY,
    ANY_VECTOR,
    SOME,
    SOME_VECTOR,
    POLLED,
    FORMS
};

/* Returns once the last element is 1. */
static void wait_by(int form, long *ivars)
{
    const long each[SET] = {1, 1, 1, 1};
    const int ends[SET] = {0, 1, 1, 0}, rest[SET] = {1, 0, 0, 0}, eq = SHMEM_CMP_EQ;
    size_t at[SET];
    if (form == ONE)
        shmem_long_wait_until(ivars + SET - 1, eq, 1);
    if (form == ALL)
        shmem_long_wait_until_all(ivars, SET, ends, eq, 1);
    if (form == ALL_VECTOR)
        shmem_long_wait_until_all_vector(ivars, SET, ends, eq, each);
    if (form == ANY)
        CHECK_EQ(shmem_long_wait_until_any(ivars, SET, rest, eq, 1), 3);
    if (form == ANY_VECTOR)
        CHECK_EQ(shmem_long_wait_until_any_vector(ivars, SET, rest, eq, each), 3);
    if (form == SOME)
        CHECK_EQ(as_bits(shmem_long_wait_until_some(ivars, SET, at, rest, eq, 1), at), 8);
    if (form == SOME_VECTOR)
        CHECK_EQ(as_bits(shmem_long_wait_until_some_vector(ivars, SET, at, rest, eq, each), at), 8);
    while (form == POLLED && !shmem_long_test(ivars + SET - 1, eq, 1))
        continue;
}

/* The first element arrives early, and must end no wait. */
static void check_blocking(void *arena)
{
    int last = shmem_n_pes() - 1;
    for (int form = 0; form < FORMS; form++) {
        long *ivars = (long *)arena + form * SET;
        if (shmem_my_pe() == last) {
            shmem_long_atomic_set(ivars, 1, 0);
            usleep(5000);
            (form % 2 ? shmem_long_p : shmem_long_atomic_set)(ivars + SET - 1, 1, 0);
        }
        if (shmem_my_pe() == 0) {
            wait_by(form, ivars);
            CHECK_EQ(own_long(ivars + SET - 1), 1);
        }
        shmem_sync_all();
    }
}

int main(void)
{
    shmem_init();
    on_each_memory(check_types, KIB);
    on_each_memory(check_empty_sets, KIB);
    on_each_memory(check_fairness, KIB);
    on_each_memory(check_large_set, sizeof(large_set));
    on_each_memory(check_blocking, KIB);
    shmem_finalize();
    return 0;
}

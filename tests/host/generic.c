/* Every generic name picks the function for its type. This is both C11 and C++: see the script
 * overloads. Only this PE uses the variables of the next. */
#include "job.h"
#include "reduce_types.h"
#include "types.h"

static shmem_ctx_t context;

/* What goes before the arguments. */
#define PLAIN(...) __VA_ARGS__
#define ON_CONTEXT(...) context, __VA_ARGS__
#define CALL(function, ...) function(__VA_ARGS__)

static void complete(void)
{
    shmem_quiet();
    shmem_ctx_quiet(context);
}

#define DEFINE_RMA(check, type, FORM)                                                             \
    static void check(int pe)                                                                     \
    {                                                                                             \
        static type remote[11];                                                                   \
        static uint64_t signal;                                                                   \
        const type mine[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10}, *source = remote;                    \
        type found[11] = {0};                                                                     \
        CALL(shmem_p, FORM(remote, mine[0], pe));                                                 \
        CALL(shmem_put, FORM(remote + 1, mine + 1, 1, pe));                                       \
        CALL(shmem_put_nbi, FORM(remote + 2, mine + 2, 1, pe));                                   \
        CALL(shmem_iput, FORM(remote + 3, mine + 3, 3, 3, 2, pe));                                \
        CALL(shmem_ibput, FORM(remote + 4, mine + 4, 3, 3, 2, 2, pe));                            \
        CALL(shmem_put_signal, FORM(remote + 9, mine + 9, 1, &signal, 1, SHMEM_SIGNAL_ADD, pe));  \
        CALL(shmem_put_signal_nbi, FORM(remote + 10, mine, 1, &signal, 2, SHMEM_SIGNAL_ADD, pe)); \
        complete();                                                                               \
        found[0] = CALL(shmem_g, FORM(source, pe));                                               \
        CALL(shmem_get, FORM(found + 1, source + 1, 2, pe));                                      \
        CALL(shmem_iget, FORM(found + 3, source + 3, 3, 3, 2, pe));                               \
        CALL(shmem_ibget, FORM(found + 4, source + 4, 3, 3, 2, 2, pe));                           \
        CALL(shmem_get_nbi, FORM(found + 9, source + 9, 2, pe));                                  \
        complete();                                                                               \
        for (size_t i = 0; i < COUNT_OF(found); i++)                                              \
            CHECK(found[i] == mine[i % 10]);                                                      \
        CHECK_EQ(shmem_g(&signal, pe), 3);                                                        \
    }

#define DEFINE_EXTENDED(check, type, FORM)                           \
    static void check(int pe)                                        \
    {                                                                \
        static type word;                                            \
        const type *source = &word, value = (type)2.5;               \
        type swapped = 0, fetched = 0;                               \
        CALL(shmem_atomic_set, FORM(&word, value, pe));              \
        complete();                                                  \
        CHECK(CALL(shmem_atomic_fetch, FORM(source, pe)) == value);  \
        CHECK(CALL(shmem_atomic_swap, FORM(&word, 4, pe)) == value); \
        CALL(shmem_atomic_swap_nbi, FORM(&swapped, &word, 5, pe));   \
        complete();                                                  \
        CALL(shmem_atomic_fetch_nbi, FORM(&fetched, source, pe));    \
        complete();                                                  \
        CHECK(swapped == 4 && fetched == 5);                         \
    }

#define DEFINE_STANDARD(check, type, FORM)                                        \
    static void check(int pe)                                                     \
    {                                                                             \
        static type word;                                                         \
        type fetched[3] = {0};                                                    \
        CALL(shmem_atomic_inc, FORM(&word, pe));                                  \
        CALL(shmem_atomic_add, FORM(&word, 2, pe));                               \
        complete();                                                               \
        CHECK_EQ(CALL(shmem_atomic_fetch_inc, FORM(&word, pe)), 3);               \
        CHECK_EQ(CALL(shmem_atomic_fetch_add, FORM(&word, 3, pe)), 4);            \
        CHECK_EQ(CALL(shmem_atomic_compare_swap, FORM(&word, 7, 10, pe)), 7);     \
        CALL(shmem_atomic_fetch_inc_nbi, FORM(fetched, &word, pe));               \
        complete();                                                               \
        CALL(shmem_atomic_fetch_add_nbi, FORM(fetched + 1, &word, 4, pe));        \
        complete();                                                               \
        CALL(shmem_atomic_compare_swap_nbi, FORM(fetched + 2, &word, 15, 1, pe)); \
        complete();                                                               \
        CHECK(fetched[0] == 10 && fetched[1] == 11 && fetched[2] == 15);          \
        CHECK_EQ(shmem_g(&word, pe), 1);                                          \
    }

#define DEFINE_BITWISE(check, type, FORM)                                      \
    static void check(int pe)                                                  \
    {                                                                          \
        static type words[3] = {12, 12, 12};                                   \
        type fetched[3] = {0};                                                 \
        CALL(shmem_atomic_and, FORM(words, 10, pe));                           \
        CALL(shmem_atomic_or, FORM(words + 1, 10, pe));                        \
        CALL(shmem_atomic_xor, FORM(words + 2, 10, pe));                       \
        complete();                                                            \
        CHECK_EQ(CALL(shmem_atomic_fetch_or, FORM(words, 9, pe)), 8);          \
        CHECK_EQ(CALL(shmem_atomic_fetch_xor, FORM(words + 1, 3, pe)), 14);    \
        CHECK_EQ(CALL(shmem_atomic_fetch_and, FORM(words + 2, 3, pe)), 6);     \
        CALL(shmem_atomic_fetch_xor_nbi, FORM(fetched, words, 3, pe));         \
        CALL(shmem_atomic_fetch_and_nbi, FORM(fetched + 1, words + 1, 6, pe)); \
        CALL(shmem_atomic_fetch_or_nbi, FORM(fetched + 2, words + 2, 3, pe));  \
        complete();                                                            \
        CHECK(fetched[0] == 9 && fetched[1] == 13 && fetched[2] == 2);         \
        shmem_get(fetched, words, 3, pe);                                      \
        CHECK(fetched[0] == 10 && fetched[1] == 4 && fetched[2] == 3);         \
    }

#define DEFINE_SINGLE_WAITS(name, type)                         \
    static void single_waits_##name(void)                       \
    {                                                           \
        static type word = (type)-1;                            \
        shmem_wait_until(&word, SHMEM_CMP_NE, 0);               \
        CHECK_EQ(shmem_test(&word, SHMEM_CMP_GT, 1), word > 1); \
    }

#define DEFINE_SET_WAITS(name, type)                                                       \
    static void set_waits_##name(void)                                                     \
    {                                                                                      \
        static type words[] = {1, 2, 3};                                                   \
        const type each[] = {1, 5, 3};                                                     \
        size_t at[3];                                                                      \
        shmem_wait_until_all(words, 3, NULL, SHMEM_CMP_GT, 0);                             \
        shmem_wait_until_all_vector(words, 3, NULL, SHMEM_CMP_LE, each);                   \
        CHECK_EQ(shmem_wait_until_any(words, 3, NULL, SHMEM_CMP_EQ, 3), 2);                \
        CHECK_EQ(shmem_wait_until_any_vector(words, 3, NULL, SHMEM_CMP_NE, each), 1);      \
        CHECK_EQ(shmem_wait_until_some(words, 3, at, NULL, SHMEM_CMP_GT, 1), 2);           \
        CHECK_EQ(shmem_wait_until_some_vector(words, 3, at, NULL, SHMEM_CMP_LT, each), 1); \
        CHECK_EQ(shmem_test_all(words, 3, NULL, SHMEM_CMP_LT, 3), 0);                      \
        CHECK_EQ(shmem_test_all_vector(words, 3, NULL, SHMEM_CMP_LE, each), 1);            \
        CHECK_EQ(shmem_test_any(words, 3, NULL, SHMEM_CMP_EQ, 3), 2);                      \
        CHECK_EQ(shmem_test_any_vector(words, 3, NULL, SHMEM_CMP_NE, each), 1);            \
        CHECK_EQ(shmem_test_some(words, 3, at, NULL, SHMEM_CMP_GT, 0), 3);                 \
        CHECK_EQ(shmem_test_some_vector(words, 3, at, NULL, SHMEM_CMP_EQ, each), 2);       \
    }

#define DEFINE_OLD_EXTENDED(name, type)               \
    static void old_extended_##name(int pe)           \
    {                                                 \
        static type word;                             \
        shmem_set(&word, (type)2.5, pe);              \
        shmem_quiet();                                \
        CHECK(shmem_swap(&word, 4, pe) == (type)2.5); \
        CHECK(shmem_fetch(&word, pe) == 4);           \
    }

#define DEFINE_OLD_STANDARD(name, type)             \
    static void old_standard_##name(int pe)         \
    {                                               \
        static type word;                           \
        shmem_inc(&word, pe);                       \
        shmem_add(&word, 2, pe);                    \
        shmem_quiet();                              \
        CHECK_EQ(shmem_finc(&word, pe), 3);         \
        CHECK_EQ(shmem_fadd(&word, 3, pe), 4);      \
        CHECK_EQ(shmem_cswap(&word, 7, 10, pe), 7); \
        CHECK_EQ(shmem_fetch(&word, pe), 10);       \
    }

#define BOTH_FORMS(DEFINE, check, type) \
    DEFINE(check, type, PLAIN) DEFINE(check##_ctx, type, ON_CONTEXT)
#define BOTH_RMA(name, type) BOTH_FORMS(DEFINE_RMA, rma_##name, type)
#define BOTH_EXTENDED(name, type) BOTH_FORMS(DEFINE_EXTENDED, extended_##name, type)
#define BOTH_STANDARD(name, type) BOTH_FORMS(DEFINE_STANDARD, standard_##name, type)
#define BOTH_BITWISE(name, type) BOTH_FORMS(DEFINE_BITWISE, bitwise_##name, type)

RMA_TYPES(BOTH_RMA)
EXTENDED_TYPES(BOTH_EXTENDED)
AMO_TYPES(BOTH_STANDARD)
BITWISE_TYPES(BOTH_BITWISE)
WAIT_TYPES(DEFINE_SINGLE_WAITS)
WAIT_TYPES(DEFINE_SET_WAITS)
OLD_EXTENDED_TYPES(DEFINE_OLD_EXTENDED)
OLD_AMO_TYPES(DEFINE_OLD_STANDARD)

#define CALL_RMA(name, type) rma_##name(pe), rma_##name##_ctx(pe);
#define CALL_EXTENDED(name, type) extended_##name(pe), extended_##name##_ctx(pe);
#define CALL_STANDARD(name, type) standard_##name(pe), standard_##name##_ctx(pe);
#define CALL_BITWISE(name, type) bitwise_##name(pe), bitwise_##name##_ctx(pe);
#define CALL_SINGLE_WAITS(name, type) single_waits_##name();
#define CALL_SET_WAITS(name, type) set_waits_##name();
#define CALL_OLD_EXTENDED(name, type) old_extended_##name(pe);
#define CALL_OLD_STANDARD(name, type) old_standard_##name(pe);

/* The collectives run on two PEs, whose sources are {3, 4, 5, 6} and {5, 6, 7, 8}. */
#define DEFINE_COLLECTIVES(check, type, CALLS) \
    static void check(void)                    \
    {                                          \
        static type mine[4], dest[4];          \
        const type *source = mine;             \
        shmem_team_t team = SHMEM_TEAM_WORLD;  \
        const int me = shmem_my_pe();          \
        for (int i = 0; i < 4; i++)            \
            mine[i] = (type)(3 + 2 * me + i);  \
        CALLS(type)                            \
    }

#define CHECK_GIVES(call, type, first, second) \
    CHECK((call) == 0 && dest[0] == (type)(first) && dest[1] == (type)(second));

#define REAL_CALLS(type)                                                                    \
    CHECK_GIVES(shmem_broadcast(team, dest, source, 2, 1), type, 5, 6)                      \
    CHECK_GIVES(shmem_collect(team, dest, source, 2 - me), type, 3, 4)                      \
    CHECK_GIVES(shmem_fcollect(team, dest, source, 1), type, 3, 5)                          \
    CHECK_GIVES(shmem_alltoalls(team, dest, source, 1, 2, 1), type, 3 + 2 * me, 5 + 2 * me) \
    CHECK_GIVES(shmem_alltoall(team, dest, source, 1), type, 3 + me, 5 + me)                \
    CHECK_GIVES(shmem_min_reduce(team, dest, source, 2), type, 3, 4)                        \
    CHECK_GIVES(shmem_max_reduce(team, dest, source, 2), type, 5, 6)                        \
    ARITHMETIC_CALLS(type)

#define ARITHMETIC_CALLS(type)                                                         \
    CHECK_GIVES(shmem_sum_reduce(team, dest, source, 2), type, 8, 10)                  \
    CHECK_GIVES(shmem_prod_reduce(team, dest, source, 2), type, 15, 24)                \
    CHECK_GIVES(shmem_sum_inscan(team, dest, source, 2), type, 3 + 5 * me, 4 + 6 * me) \
    CHECK_GIVES(shmem_sum_exscan(team, dest, source, 2), type, 3 * me, 4 * me)

#define BITWISE_CALLS(type)                                          \
    CHECK_GIVES(shmem_and_reduce(team, dest, source, 2), type, 1, 4) \
    CHECK_GIVES(shmem_or_reduce(team, dest, source, 2), type, 7, 6)  \
    CHECK_GIVES(shmem_xor_reduce(team, dest, source, 2), type, 6, 2)

#define DEFINE_REAL(name, type) DEFINE_COLLECTIVES(collectives_##name, type, REAL_CALLS)
#define DEFINE_COMPLEX(name, type) DEFINE_COLLECTIVES(collectives_##name, type, ARITHMETIC_CALLS)
#define DEFINE_BIT_REDUCTIONS(name, type) \
    DEFINE_COLLECTIVES(bit_reductions_##name, type, BITWISE_CALLS)
RMA_TYPES(DEFINE_REAL)
COMPLEX_TYPES(DEFINE_COMPLEX)
BITWISE_REDUCE_TYPES(DEFINE_BIT_REDUCTIONS)
#define CALL_COLLECTIVES(name, type) collectives_##name();
#define CALL_BIT_REDUCTIONS(name, type) bit_reductions_##name();

static void check_signals(int pe)
{
    static uint64_t word;
    shmem_signal_set(context, &word, 5, pe);
    shmem_ctx_fence(context);
    shmem_signal_add(context, &word, 2, pe);
    shmem_ctx_quiet(context);
    shmem_signal_add(&word, 1, pe);
    CHECK_EQ(shmem_signal_wait_until(&word, SHMEM_CMP_GE, 8), 8);
#ifdef __cplusplus
    static volatile long flag, lock;
    shmem_long_p((long *)&flag, 1, pe);
    shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);
    shmem_wait_until(&flag, SHMEM_CMP_EQ, 1);
    shmem_set_lock(&lock);
    CHECK_EQ(shmem_test_lock(&lock), 1);
    shmem_clear_lock(&lock);
#endif
}

int main(void)
{
    static long work[SHMEM_SYNC_SIZE];
    shmem_init();
    int pe = pe_after(1);
    CHECK_EQ(shmem_ctx_create(0, &context), 0);
    RMA_TYPES(CALL_RMA)
    EXTENDED_TYPES(CALL_EXTENDED)
    AMO_TYPES(CALL_STANDARD)
    BITWISE_TYPES(CALL_BITWISE)
    WAIT_TYPES(CALL_SINGLE_WAITS)
    WAIT_TYPES(CALL_SET_WAITS)
    OLD_EXTENDED_TYPES(CALL_OLD_EXTENDED)
    OLD_AMO_TYPES(CALL_OLD_STANDARD)
    check_signals(pe);
    CHECK_EQ(shmem_n_pes(), 2);
    RMA_TYPES(CALL_COLLECTIVES)
    COMPLEX_TYPES(CALL_COLLECTIVES)
    BITWISE_REDUCE_TYPES(CALL_BIT_REDUCTIONS)
    CHECK_EQ(shmem_sync(SHMEM_TEAM_WORLD), 0);
    shmem_sync(0, 0, shmem_n_pes(), work);
    shmem_ctx_destroy(context);
    shmem_finalize();
    return 0;
}

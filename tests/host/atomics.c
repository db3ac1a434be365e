/* Every atomic on every type, then many PEs on one word, then a target that makes no calls. */
#include "arena.h"
#include "types.h"

#include <sched.h>
#include <time.h>
#include <unistd.h>

#define CELL_BYTES 48
#define ROUNDS 100
#define FLOOD 1000

/* Both halves of each differ, and have their top bit set in one of the two. */
#define FIRST 0xf1e2d3c4b5a69788ull
#define SECOND 0x1357924668ac0e31ull

#define DEFINE_EXTENDED(name, type)                                   \
    static void check_extended_##name(void *at, int pe)               \
    {                                                                 \
        const type first = (type)FIRST, second = (type)SECOND;        \
        type *word = at, fetched[] = {7, 7, 7, 7};                    \
        shmem_##name##_atomic_set(word, first, pe);                   \
        shmem_quiet();                                                \
        CHECK(shmem_##name##_g(word, pe) == first);                   \
        CHECK(shmem_##name##_atomic_swap(word, second, pe) == first); \
        CHECK(shmem_##name##_atomic_fetch(word, pe) == second);       \
        shmem_##name##_atomic_swap_nbi(&fetched[2], word, first, pe); \
        shmem_quiet();                                                \
        shmem_##name##_atomic_fetch_nbi(&fetched[0], word, pe);       \
        shmem_quiet();                                                \
        CHECK(fetched[0] == first && fetched[2] == second);           \
        CHECK(fetched[1] == 7 && fetched[3] == 7);                    \
    }

/* The sums pass through zero, so a carry or borrow that leaves the word shows. */
#define DEFINE_STANDARD(name, type)                                                   \
    static void check_standard_##name(void *at, int pe)                               \
    {                                                                                 \
        const type first = (type)FIRST, top = (type)(1ull << (8 * sizeof(type) - 1)); \
        type *word = at, fetched[4];                                                  \
        shmem_##name##_atomic_set(word, (type)-1, pe);                                \
        shmem_fence();                                                                \
        shmem_##name##_atomic_inc(word, pe);                                          \
        shmem_fence();                                                                \
        shmem_##name##_atomic_add(word, (type)-3, pe);                                \
        shmem_quiet();                                                                \
        CHECK(shmem_##name##_atomic_fetch_inc(word, pe) == (type)-3);                 \
        CHECK(shmem_##name##_atomic_fetch_add(word, 7, pe) == (type)-2);              \
        CHECK(shmem_##name##_atomic_compare_swap(word, top | 5, 9, pe) == 5);         \
        CHECK(shmem_##name##_atomic_compare_swap(word, 5, first, pe) == 5);           \
        shmem_##name##_atomic_compare_swap_nbi(&fetched[3], word, 5, 9, pe);          \
        shmem_quiet();                                                                \
        shmem_##name##_atomic_compare_swap_nbi(&fetched[2], word, first, 9, pe);      \
        shmem_quiet();                                                                \
        shmem_##name##_atomic_fetch_inc_nbi(&fetched[1], word, pe);                   \
        shmem_quiet();                                                                \
        shmem_##name##_atomic_fetch_add_nbi(&fetched[0], word, first, pe);            \
        shmem_quiet();                                                                \
        CHECK(fetched[3] == first && fetched[2] == first);                            \
        CHECK(fetched[1] == 9 && fetched[0] == 10);                                   \
        CHECK(shmem_##name##_g(word, pe) == first + 10);                              \
    }

/* The three forms of one operation, each from the same start. */
#define DEFINE_OPERATION(name, type, update, fetch, fetch_nbi, operator) \
    static void check_##name##update(type *word, int pe)                 \
    {                                                                    \
        const type first = (type)FIRST, second = (type)SECOND;           \
        const type result = first operator second;                       \
        type fetched = 0;                                                \
        shmem_##name##_atomic_swap(word, first, pe);                     \
        shmem_##name##update(word, second, pe);                          \
        shmem_quiet();                                                   \
        CHECK(shmem_##name##_atomic_swap(word, first, pe) == result);    \
        CHECK(shmem_##name##fetch(word, second, pe) == first);           \
        CHECK(shmem_##name##_atomic_swap(word, first, pe) == result);    \
        shmem_##name##fetch_nbi(&fetched, word, second, pe);             \
        shmem_quiet();                                                   \
        CHECK(fetched == first && shmem_##name##_g(word, pe) == result); \
    }

#define DEFINE_BITWISE(name, type)                                                         \
    DEFINE_OPERATION(name, type, _atomic_and, _atomic_fetch_and, _atomic_fetch_and_nbi, &) \
    DEFINE_OPERATION(name, type, _atomic_or, _atomic_fetch_or, _atomic_fetch_or_nbi, |)    \
    DEFINE_OPERATION(name, type, _atomic_xor, _atomic_fetch_xor, _atomic_fetch_xor_nbi, ^) \
    static void check_bitwise_##name(void *at, int pe)                                     \
    {                                                                                      \
        check_##name##_atomic_and(at, pe);                                                 \
        check_##name##_atomic_or(at, pe);                                                  \
        check_##name##_atomic_xor(at, pe);                                                 \
    }

EXTENDED_TYPES(DEFINE_EXTENDED)
AMO_TYPES(DEFINE_STANDARD)
BITWISE_TYPES(DEFINE_BITWISE)

/* Only this PE uses the cell of the next. A narrow word is tried in both halves of a wide one. */
static void between_guards(void (*check)(void *at, int pe), char *cell, size_t width)
{
    unsigned char before[CELL_BYTES], after[CELL_BYTES];
    fill_pattern(before, CELL_BYTES, width);
    for (size_t at = 16; at < 24; at += width) {
        shmem_putmem(cell, before, CELL_BYTES, pe_after(1));
        shmem_quiet();
        check(cell + at, pe_after(1));
        shmem_getmem(after, cell, CELL_BYTES, pe_after(1));
        memcpy(after + at, before + at, width);
        CHECK(memcmp(after, before, CELL_BYTES) == 0);
    }
}

#define CALL_EXTENDED(name, type) between_guards(check_extended_##name, arena, sizeof(type));
#define CALL_STANDARD(name, type) between_guards(check_standard_##name, arena, sizeof(type));
#define CALL_BITWISE(name, type) between_guards(check_bitwise_##name, arena, sizeof(type));

static void check_types(void *arena)
{
    EXTENDED_TYPES(CALL_EXTENDED)
    AMO_TYPES(CALL_STANDARD)
    BITWISE_TYPES(CALL_BITWISE)
}

typedef struct {
    long mixed, tickets;
    int narrow;
    unsigned bits;
} counters;

/* Fast PEs go on until the slowest has done its rounds, so that all paths meet on the words. */
static void check_contention(void *arena)
{
    static long finished, all_rounds, all_swaps, ticket_sum;
    counters *words = arena, found;
    long rounds = 0, swaps = 0, tickets = 0;
    unsigned bit = 1u << shmem_my_pe();
    finished = all_rounds = all_swaps = ticket_sum = 0;
    shmem_barrier_all();
    while (rounds < ROUNDS || shmem_long_atomic_fetch(&finished, 0) < shmem_n_pes()) {
        shmem_int_atomic_inc(&words->narrow, 0);
        shmem_long_atomic_add(&words->mixed, 3, 0);
        tickets += shmem_long_atomic_fetch_inc(&words->tickets, 0);
        long seen = shmem_long_atomic_fetch(&words->mixed, 0);
        swaps += shmem_long_atomic_compare_swap(&words->mixed, seen, seen + 1, 0) == seen;
        CHECK_EQ(shmem_uint_atomic_fetch_xor(&words->bits, bit, 0) & bit, rounds % 2 * bit);
        if (++rounds == ROUNDS)
            shmem_long_atomic_inc(&finished, 0);
        sched_yield();
    }
    shmem_long_atomic_add(&all_rounds, rounds, 0);
    shmem_long_atomic_add(&all_swaps, swaps, 0);
    shmem_long_atomic_add(&ticket_sum, tickets, 0);
    shmem_barrier_all();
    if (shmem_my_pe() != 0)
        return;
    read_own(&found, words, sizeof found);
    CHECK_EQ(found.narrow, all_rounds);
    CHECK_EQ(found.mixed, 3 * all_rounds + all_swaps);
    CHECK_EQ(found.tickets, all_rounds);
    CHECK_EQ(ticket_sum, all_rounds * (all_rounds - 1) / 2);
}

/* Many fetches are in flight at once, and each gets an answer of its own. */
static void check_flood(void *arena)
{
    int *counter = arena, tickets[FLOOD];
    bool taken[FLOOD] = {false};
    memset(tickets, -1, sizeof tickets);
    for (int i = 0; i < FLOOD; i++)
        shmem_int_atomic_fetch_inc_nbi(&tickets[i], counter, pe_after(1));
    shmem_quiet();
    for (int i = 0; i < FLOOD; i++) {
        CHECK(tickets[i] >= 0 && tickets[i] < FLOOD && !taken[tickets[i]]);
        taken[tickets[i]] = true;
    }
}

static void check_symmetric_fetch(void *arena)
{
    long *word = arena, *fetched = word + 1;
    shmem_long_atomic_swap(word, 100 + shmem_my_pe(), pe_after(1));
    shmem_long_atomic_fetch_add_nbi(fetched, word, 1, pe_after(1));
    shmem_quiet();
    CHECK_EQ(own_long(fetched), 100 + shmem_my_pe());
}

static void await_without_calls(const long *word, long value, bool sleeps)
{
    time_t deadline = time(NULL) + 20;
    while (__atomic_load_n(word, __ATOMIC_ACQUIRE) < value) {
        CHECK(time(NULL) < deadline);
        if (sleeps)
            usleep(20000);
    }
}

/* PE 0 polls, and then sleeps. No call follows the last increments to push them out. */
static void check_passive_target(void *arena)
{
    static long arrived, released;
    long *counter = arena, others = shmem_n_pes() - 1;
    arrived = released = 0;
    shmem_barrier_all();
    for (long round = 1; round <= 2; round++) {
        if (shmem_my_pe() == 0) {
            await_without_calls(&arrived, round * others, round == 2);
            CHECK_EQ(own_long(counter), 10 * round * others);
            for (int pe = 1; pe <= others; pe++)
                shmem_long_atomic_set(&released, round, pe);
        } else {
            for (int i = 0; i < 10; i++)
                shmem_long_atomic_fetch_inc(counter, 0);
            shmem_long_atomic_inc(&arrived, 0);
            await_without_calls(&released, round, true);
        }
    }
}

int main(void)
{
    shmem_init();
    on_each_memory(check_types, CELL_BYTES);
    on_each_memory(check_contention, sizeof(counters));
    on_each_memory(check_flood, sizeof(int));
    on_each_memory(check_symmetric_fetch, 2 * sizeof(long));
    on_each_memory(check_passive_target, sizeof(long));
    shmem_finalize();
    return 0;
}

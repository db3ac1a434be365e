/* A program in the old style, which never finalizes. */
#include <mpp/shmem.h>
#include <mpp/shmemx.h>

#include "arena.h"
#include "types.h"

#include <unistd.h>

#define DEFINE_EXTENDED(name, type)                       \
    static void check_extended_##name(type *word, int pe) \
    {                                                     \
        shmem_##name##_set(word, -5, pe);                 \
        shmem_quiet();                                    \
        CHECK(shmem_##name##_swap(word, 6, pe) == -5);    \
        CHECK(shmem_##name##_fetch(word, pe) == 6);       \
    }

#define DEFINE_STANDARD(name, type)                          \
    static void check_standard_##name(type *word, int pe)    \
    {                                                        \
        shmem_##name##_swap(word, -5, pe);                   \
        shmem_##name##_inc(word, pe);                        \
        shmem_##name##_add(word, 10, pe);                    \
        shmem_quiet();                                       \
        CHECK_EQ(shmem_##name##_finc(word, pe), 6);          \
        CHECK_EQ(shmem_##name##_fadd(word, 3, pe), 7);       \
        CHECK_EQ(shmem_##name##_cswap(word, 9, 1, pe), 10);  \
        CHECK_EQ(shmem_##name##_cswap(word, 10, 2, pe), 10); \
        CHECK_EQ(shmem_##name##_fetch(word, pe), 2);         \
    }

OLD_EXTENDED_TYPES(DEFINE_EXTENDED)
OLD_AMO_TYPES(DEFINE_STANDARD)
#define CALL_EXTENDED(name, type) check_extended_##name(arena, pe_after(1));
#define CALL_STANDARD(name, type) check_standard_##name(arena, pe_after(1));

static void check_atomics(void *arena)
{
    OLD_EXTENDED_TYPES(CALL_EXTENDED)
    OLD_AMO_TYPES(CALL_STANDARD)
}

/* Each returns when its word is no longer 0. */
static void check_waits(void *arena)
{
    long *words = arena;
    for (int i = 0; i < 6 && _my_pe() == 1; i++) {
        usleep(3000);
        shmem_long_p(words + i, -1, 0);
    }
    if (_my_pe() != 0)
        return;
    shmem_short_wait((short *)words, 0);
    CHECK_EQ(own_long(words), -1);
    shmem_int_wait((int *)(words + 1), 0);
    CHECK_EQ(own_long(words + 1), -1);
    shmem_long_wait(words + 2, 0);
    CHECK_EQ(own_long(words + 2), -1);
    shmem_longlong_wait((long long *)(words + 3), 0);
    CHECK_EQ(own_long(words + 3), -1);
    shmem_wait(words + 4, 0);
    CHECK_EQ(own_long(words + 4), -1);
    (shmem_wait_until)(words + 5, _SHMEM_CMP_LT, 0);
    CHECK_EQ(own_long(words + 5), -1);
}

typedef struct {
    long work[_SHMEM_BARRIER_SYNC_SIZE], arrivals;
} active_set;

/* One work array serves calls that follow each other, and ends as it began. */
static void check_active_set(active_set *set, int start, int log_stride, int size)
{
    for (long round = 1; round <= 20; round++) {
        if (round % _num_pes() == _my_pe())
            usleep(500);
        if (round % 2) {
            shmem_long_inc(&set->arrivals, start);
            shmem_barrier(start, log_stride, size, set->work);
        } else {
            shmem_long_finc(&set->arrivals, start);
            shmem_sync(start, log_stride, size, set->work);
        }
        CHECK(shmem_long_fetch(&set->arrivals, start) >= round * size);
    }
    for (int i = 0; i < _SHMEM_BARRIER_SYNC_SIZE; i++)
        CHECK_EQ(own_long(&set->work[i]), _SHMEM_SYNC_VALUE);
}

static void check_active_sets(void *arena)
{
    active_set *sets = arena;
    int parity = _my_pe() % 2;
    check_active_set(&sets[0], 0, 0, _num_pes());
    check_active_set(&sets[1], parity, 1, (_num_pes() + 1 - parity) / 2);
    check_active_set(&sets[2], _my_pe(), 0, 1);
    if (_my_pe() > 0)
        check_active_set(&sets[3], 1, 0, _num_pes() - 1);
}

static void check_heap(void)
{
    long *block = shmalloc(sizeof *block), *aligned = shmemalign(4 * KIB, 8);
    CHECK(block && aligned && (uintptr_t)aligned % (4 * KIB) == 0);
    shmem_long_p(block, _my_pe(), pe_after(1));
    shmem_barrier_all();
    block = shrealloc(block, MIB);
    CHECK_EQ(own_long(block), pe_before(1));
    shfree(block);
    shfree(aligned);
}

static void check_constants(void)
{
    char name[_SHMEM_MAX_NAME_LEN];
    shmem_info_get_name(name);
    CHECK(strcmp(name, _SHMEM_VENDOR_STRING) == 0);
    CHECK_EQ(_SHMEM_MAJOR_VERSION, 1);
    CHECK_EQ(_SHMEM_MINOR_VERSION, 6);
    CHECK_EQ(_SHMEM_CMP_EQ, SHMEM_CMP_EQ);
    CHECK_EQ(_SHMEM_CMP_NE, SHMEM_CMP_NE);
    CHECK_EQ(_SHMEM_CMP_GT, SHMEM_CMP_GT);
    CHECK_EQ(_SHMEM_CMP_GE, SHMEM_CMP_GE);
    CHECK_EQ(_SHMEM_CMP_LT, SHMEM_CMP_LT);
    CHECK_EQ(_SHMEM_CMP_LE, SHMEM_CMP_LE);
    CHECK_EQ(_SHMEM_BCAST_SYNC_SIZE, SHMEM_BCAST_SYNC_SIZE);
    CHECK_EQ(_SHMEM_REDUCE_SYNC_SIZE, SHMEM_REDUCE_SYNC_SIZE);
    CHECK_EQ(_SHMEM_COLLECT_SYNC_SIZE, SHMEM_COLLECT_SYNC_SIZE);
    CHECK_EQ(_SHMEM_REDUCE_MIN_WRKDATA_SIZE, SHMEM_REDUCE_MIN_WRKDATA_SIZE);
}

int main(void)
{
    start_pes(0);
    start_pes(0);
    CHECK(_my_pe() == shmem_my_pe() && _num_pes() == shmem_n_pes() && _num_pes() > 1);
    check_constants();
    check_heap();
    on_each_memory(check_atomics, KIB);
    on_each_memory(check_waits, KIB);
    on_each_memory(check_active_sets, 4 * sizeof(active_set));
    return 0;
}

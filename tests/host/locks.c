/* Locks between PEs; threads.c has them between threads. */
#include "arena.h"

#include <sched.h>
#include <unistd.h>

#define ROUNDS 25
#define RECORD_BYTES (100 * KIB)
/* Ample for a request to reach the lock, even on a busy machine. */
#define HEAD_START_US 100000

typedef struct {
    long lock, other_lock, count, turn;
    unsigned char record[RECORD_BYTES];
} guarded;

/* Only clearing the lock completes the holder's puts. */
static void check_exclusion(void *arena)
{
    static unsigned char record[RECORD_BYTES];
    guarded *shared = arena;
    int last = shmem_n_pes() - 1;
    for (int round = 0; round < ROUNDS; round++) {
        if (round % 5 != 4)
            shmem_set_lock(&shared->lock);
        while (round % 5 == 4 && shmem_test_lock(&shared->lock) != 0)
            sched_yield();
        long count = shmem_long_g(&shared->count, 0);
        CHECK(count == 0 || pe_has_pattern(shared->record, RECORD_BYTES, count, last));
        fill_pattern(record, RECORD_BYTES, ++count);
        shmem_long_p(&shared->count, count, 0);
        shmem_putmem_nbi(shared->record, record, RECORD_BYTES, last);
        shmem_clear_lock(&shared->lock);
        memset(record, 0, RECORD_BYTES);
    }
    shmem_barrier_all();
    CHECK_EQ(shmem_long_g(&shared->count, 0), ROUNDS * shmem_n_pes());
}

static void check_test_lock(void *arena)
{
    guarded *shared = arena;
    bool won = shmem_test_lock(&shared->lock) == 0;
    shmem_long_atomic_add(&shared->count, won, 0);
    shmem_barrier_all();
    CHECK_EQ(shmem_long_g(&shared->count, 0), 1);
    if (!won)
        CHECK_EQ(shmem_test_lock(&shared->lock), 1);
    /* Locks are independent, and a PE may hold several. */
    shmem_set_lock(&shared->other_lock);
    shmem_clear_lock(&shared->other_lock);
    shmem_barrier_all();
    if (won)
        shmem_clear_lock(&shared->lock);

    /* The failed attempts left nothing queued. */
    for (int pe = 0; pe < shmem_n_pes(); pe++) {
        shmem_barrier_all();
        if (pe == shmem_my_pe()) {
            CHECK_EQ(shmem_test_lock(&shared->lock), 0);
            shmem_clear_lock(&shared->lock);
        }
    }
}

/* While PE 0 holds the lock, the others ask from the last down, and PE 0 asks again at the end. */
static void check_order(void *arena)
{
    guarded *shared = arena;
    int me = shmem_my_pe();
    if (me == 0) {
        shmem_set_lock(&shared->lock);
        shmem_long_atomic_set(&shared->turn, 1, pe_before(1));
    }
    shmem_long_wait_until(&shared->turn, SHMEM_CMP_EQ, 1);
    if (me != shmem_n_pes() - 1)
        usleep(HEAD_START_US);
    if (me == 0)
        shmem_clear_lock(&shared->lock);
    else
        shmem_long_atomic_swap(&shared->turn, 1, me - 1);
    shmem_set_lock(&shared->lock);
    CHECK_EQ(shmem_long_atomic_fetch_inc(&shared->count, 0), shmem_n_pes() - 1 - me);
    shmem_clear_lock(&shared->lock);
}

/* A lock that is freed while held leaves nothing behind for the next one at its address. */
static void check_abandoned(void)
{
    for (int i = 0; i < 2; i++) {
        long *lock = shmem_calloc(1, sizeof *lock);
        if (shmem_my_pe() == 0)
            CHECK_EQ(shmem_test_lock(lock), 0);
        shmem_free(lock);
    }
}

static void check_many_held(void)
{
    const size_t count = 2000;
    long *locks = shmem_calloc(count, sizeof *locks), *freed = shmem_calloc(2, sizeof *freed);
    for (size_t i = 0; i < count && shmem_my_pe() == 0; i++)
        CHECK_EQ(shmem_test_lock(&locks[i * 7 % count]), 0);
    shmem_test_lock(&freed[1]);
    shmem_free(freed);
    CHECK_EQ(shmem_test_lock(&locks[count / 2]), 1);
    shmem_barrier_all();
    for (size_t i = 0; i < count && shmem_my_pe() == 0; i++)
        shmem_clear_lock(&locks[i]);
    shmem_barrier_all();
    CHECK_EQ(shmem_test_lock(&locks[shmem_my_pe()]), 0);
    shmem_free(locks);
}

int main(void)
{
    shmem_init();
    on_each_memory(check_exclusion, sizeof(guarded));
    on_each_memory(check_test_lock, sizeof(guarded));
    on_each_memory(check_order, sizeof(guarded));
    check_abandoned();
    check_many_held();
    shmem_finalize();
    return 0;
}

/* A fence orders puts across every pair of paths, barriers hold PEs back, and transfers complete
 * while their target makes no call. */
#include "job.h"

#include <sched.h>
#include <unistd.h>

#define LARGEST (2 * MIB)

typedef struct {
    unsigned char data[LARGEST];
    long flag, reply;
} mailbox;

static mailbox global_box;

/* No library call, so this PE's progress thread does the receiving. */
static void await_value(const long *word, long value)
{
    while (__atomic_load_n(word, __ATOMIC_ACQUIRE) != value)
        sched_yield();
}

/* The data is put twice, so that a late first put would show too. */
static void check_fence(mailbox *data_box, mailbox *flag_box, size_t first_bytes, size_t nbytes)
{
    static long round;
    static unsigned char stale[LARGEST], fresh[LARGEST];
    for (int i = 0; i < 8; i++) {
        round++;
        fill_pattern(fresh, nbytes, round);
        shmem_putmem_nbi(data_box->data, stale, first_bytes, pe_after(1));
        shmem_fence();
        shmem_putmem_nbi(data_box->data, fresh, nbytes, pe_after(1));
        shmem_fence();
        shmem_long_p(&flag_box->flag, round, pe_after(1));

        await_value(&flag_box->flag, round);
        CHECK(has_pattern(data_box->data, nbytes, round));
        shmem_long_p(&flag_box->reply, round, pe_before(1));
        await_value(&flag_box->reply, round);
        shmem_quiet();
    }
}

static void check_barrier(long *words)
{
    for (long round = 1; round <= 200; round++) {
        if (round % 50 == shmem_my_pe())
            usleep(5000);
        for (int pe = 0; pe < shmem_n_pes(); pe++)
            shmem_long_put_nbi(&words[shmem_my_pe()], &round, 1, pe);
        shmem_barrier_all();
        for (int pe = 0; pe < shmem_n_pes(); pe++)
            CHECK_EQ(words[pe], round);
        shmem_sync_all();
    }
}

/* More small transfers than any window or queue holds. */
static void check_flood(void)
{
    const long count = 200000;
    long *words = symmetric(count * sizeof(long), 0),
         *fetched = checked_malloc(count * sizeof(long));
    for (long i = 0; i < count; i++)
        shmem_long_p(&words[i], i + shmem_my_pe(), pe_after(1));
    shmem_barrier_all();
    for (long i = 0; i < count; i++)
        shmem_long_get_nbi(&fetched[i], &words[i], 1, pe_after(1));
    shmem_quiet();
    for (long i = 0; i < count; i++)
        CHECK(words[i] == i + pe_before(1) && fetched[i] == i + shmem_my_pe());
    shmem_free(words);
    free(fetched);
}

static void check_sleeping_target(mailbox *box)
{
    box->flag = 1000 + shmem_my_pe();
    box->reply = 0;
    shmem_barrier_all();
    if (shmem_my_pe() != 0) {
        while (__atomic_load_n(&box->reply, __ATOMIC_ACQUIRE) == 0)
            usleep(20000);
    }
    for (int pe = 1; shmem_my_pe() == 0 && pe < shmem_n_pes(); pe++) {
        usleep(5000);
        CHECK_EQ(shmem_long_g(&box->flag, pe), 1000 + pe);
        shmem_long_p(&box->reply, 1, pe);
    }
    shmem_barrier_all();
}

int main(void)
{
    static const size_t sizes[][2] = {{8, 8}, {8, LARGEST}, {LARGEST, 20000}, {LARGEST, LARGEST}};
    shmem_init();
    mailbox *boxes[] = {&global_box, shmem_calloc(1, sizeof(mailbox))};
    CHECK(boxes[1]);
    for (int places = 0; places < 4; places++)
        for (size_t i = 0; i < COUNT_OF(sizes); i++)
            check_fence(boxes[places & 1], boxes[places >> 1], sizes[i][0], sizes[i][1]);
    shmem_barrier_all();
    check_barrier((long *)boxes[0]->data);
    check_barrier((long *)boxes[1]->data);
    check_flood();
    check_sleeping_target(boxes[0]);
    check_sleeping_target(boxes[1]);
    shmem_finalize();
    return 0;
}

/* A host's large puts with signal, between PEs that each have their own GPU. */
#include "job.h"
#include "mock.h"

#include <unistd.h>

#define BLOCK (MIB + 5)

static int me, pes;
static char *dest, *source, on_host[BLOCK];
static uint64_t *signals;

static void begin(int salt)
{
    fill_pattern(on_host, BLOCK, salt + me);
    shmem_putmem(source, on_host, BLOCK, me);
    for (int pe = 0; pe < pes; pe++)
        shmem_uint64_p(signals + pe, 0, me);
    shmem_barrier_all();
}

static void put_to(int pe, int sig_op)
{
    shmem_putmem_signal_nbi(dest + me * BLOCK, source, BLOCK, signals + me, 7, sig_op, pe);
}

/* The mock's GPU memory is host memory. A get would wait for this PE's own copies. */
static void expect_from(int pe, int salt)
{
    shmem_signal_wait_until(signals + pe, SHMEM_CMP_EQ, 7);
    CHECK(has_pattern(dest + pe * BLOCK, BLOCK, salt + pe));
}

static void sets_do_not_block(int salt)
{
    begin(salt);
    mock.stalled = true;
    for (int step = 1; step < pes; step++)
        put_to(pe_after(step), SHMEM_SIGNAL_SET);
    mock.stalled = false;
    for (int step = 1; step < pes; step++)
        expect_from(pe_before(step), salt);
    shmem_barrier_all();
}

/* The sender's GPU stays full until all have the signal, and its host completes nothing. */
static void signals_need_no_room(int sig_op, int salt)
{
    begin(salt);
    mock.full = me == 0;
    for (int pe = 1; pe < pes && me == 0; pe++)
        put_to(pe, sig_op);
    for (int pe = 1; pe < pes && me == 0; pe++)
        while (shmem_uint64_g(signals, pe) != 7) {
        }
    if (me != 0)
        expect_from(0, salt);
    shmem_sync_all();
    mock.full = false;
    shmem_barrier_all();
}

/* A full GPU sends the add to the word's owner, which is slow to apply it. */
static void set_follows_earlier_add(int salt)
{
    begin(salt);
    mock.full = me == 0;
    mock.stalled = me == 1;
    shmem_sync_all();
    if (me == 0) {
        shmem_signal_add(signals, 1, 1);
        put_to(1, SHMEM_SIGNAL_SET);
        shmem_quiet();
    } else if (me == 1) {
        usleep(300 * 1000);
    }
    mock.full = mock.stalled = false;
    shmem_barrier_all();
    CHECK_EQ(shmem_signal_fetch(signals), me == 1 ? 7 : 0);
    shmem_barrier_all();
}

int main(void)
{
    shmem_init();
    me = shmem_my_pe(), pes = shmem_n_pes();
    dest = symmetric(pes * BLOCK, SHMEMX_MALLOC_DEVICE);
    source = symmetric(BLOCK, SHMEMX_MALLOC_DEVICE);
    signals = symmetric(pes * sizeof *signals, SHMEMX_MALLOC_DEVICE);
    sets_do_not_block(100);
    signals_need_no_room(SHMEM_SIGNAL_SET, 200);
    signals_need_no_room(SHMEM_SIGNAL_ADD, 300);
    set_follows_earlier_add(400);
    shmem_finalize();
    return 0;
}

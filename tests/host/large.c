/* Large transfers take their own way over the network, and keep their place among small ones. */
#include "job.h"

#define ARENA (36 * MIB)
/* More than a window of messages. */
#define PIECES 40

static const size_t sizes[] = {512 * KIB - 1, 512 * KIB, 3 * MIB + 5, 33 * MIB + 1};

static void check_fences(unsigned char *arena, unsigned char *local, size_t nbytes)
{
    static uint64_t signal;
    unsigned char *last = arena + nbytes - 1, before = ~pattern_byte(nbytes, 0), after = 7;
    fill_pattern(local, nbytes, nbytes);
    arena[nbytes] = 0;
    shmem_barrier_all();
    shmem_putmem(arena, &before, 1, pe_after(1));
    shmem_fence();
    shmem_putmem_nbi(arena, local, nbytes, pe_after(1));
    shmem_fence();
    shmem_putmem_signal(last, &after, 1, &signal, nbytes, SHMEM_SIGNAL_SET, pe_after(1));
    shmem_signal_wait_until(&signal, SHMEM_CMP_EQ, nbytes);
    CHECK(has_pattern(arena, nbytes - 1, nbytes) && *last == after && arena[nbytes] == 0);
    shmem_barrier_all();

    fill_pattern(local, nbytes, 1);
    shmem_putmem_signal(arena + 1, local, nbytes, &signal, 1, SHMEM_SIGNAL_SET, pe_after(1));
    memset(local, 0, nbytes + 1);
    shmem_signal_wait_until(&signal, SHMEM_CMP_EQ, 1);
    CHECK(has_pattern(arena + 1, nbytes, 1));
    shmem_barrier_all();
    shmem_getmem(local, arena + 1, nbytes, pe_after(1));
    CHECK(has_pattern(local, nbytes, 1) && local[nbytes] == 0);
    shmem_barrier_all();
}

static void check_many_in_flight(unsigned char *arena, unsigned char *local)
{
    const size_t large = 600 * KIB, piece = large + 8;
    fill_pattern(local, PIECES * piece, 2);
    for (size_t at = 0; at < PIECES * piece; at += piece) {
        shmem_putmem_nbi(arena + at, local + at, large, pe_after(1));
        shmem_putmem_nbi(arena + at + large, local + at + large, 8, pe_after(1));
    }
    shmem_barrier_all();
    CHECK(has_pattern(arena, PIECES * piece, 2));
    memset(local, 0, PIECES * piece);
    for (size_t at = 0; at < PIECES * piece; at += piece) {
        shmem_getmem_nbi(local + at, arena + at, large, pe_after(1));
        shmem_getmem_nbi(local + at + large, arena + at + large, 8, pe_after(1));
    }
    shmem_quiet();
    CHECK(has_pattern(local, PIECES * piece, 2));
}

int main(void)
{
    shmem_init();
    unsigned char *arena = symmetric(ARENA, 0), *local = checked_malloc(ARENA);
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        check_fences(arena, local, sizes[i]);
    check_many_in_flight(arena, local);
    free(local);
    shmem_finalize();
    return 0;
}

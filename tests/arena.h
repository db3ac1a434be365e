/* Runs one check on each kind of symmetric memory. A check reaches its arena through the library
 * alone, so with SHMEM_DEFAULT_HEAP=device the same program covers the device heap. */
#ifndef TEST_ARENA_H
#define TEST_ARENA_H

#include "job.h"

#define ARENA_MOST (4 * MIB)

/* Collective. The arena starts as zeros on every PE. */
static inline void on_each_memory(void (*check)(void *arena), size_t nbytes)
{
    static unsigned char global[ARENA_MOST] __attribute__((aligned(64)));
    CHECK(nbytes <= sizeof global);
    memset(global, 0, nbytes);
    /* ThreadSanitizer cannot follow a barrier through other processes. This get takes the progress
     * thread's lock, which shows it that the zeros come before the peers' puts. */
    static int untouched;
    CHECK_EQ(shmem_int_g(&untouched, pe_after(1)), 0);
    void *heap = shmem_calloc(nbytes, 1);
    CHECK(heap);
    check(global);
    shmem_barrier_all();
    check(heap);
    shmem_free(heap);
}

static inline void write_own(void *dest, const void *source, size_t nbytes)
{
    shmem_putmem(dest, source, nbytes, shmem_my_pe());
    shmem_quiet();
}

static inline void read_own(void *dest, const void *source, size_t nbytes)
{
    shmem_getmem(dest, source, nbytes, shmem_my_pe());
}

static inline long own_long(const long *word)
{
    return shmem_long_g(word, shmem_my_pe());
}

static inline bool pe_has_pattern(const void *source, size_t nbytes, uint64_t salt, int pe)
{
    void *bytes = checked_malloc(nbytes + 1);
    shmem_getmem(bytes, source, nbytes, pe);
    bool found = has_pattern(bytes, nbytes, salt);
    free(bytes);
    return found;
}

#endif

/* The allocation calls. Memory is reached by puts and gets alone, so this serves both heaps. */
#include "job.h"

static void write_block(void *block, size_t nbytes, uint64_t salt)
{
    void *bytes = checked_malloc(nbytes);
    fill_pattern(bytes, nbytes, salt + shmem_my_pe());
    shmem_putmem(block, bytes, nbytes, pe_after(1));
    shmem_barrier_all();
    free(bytes);
}

static void check_block(const void *block, size_t nbytes, uint64_t salt)
{
    void *bytes = checked_malloc(nbytes);
    shmem_getmem(bytes, block, nbytes, pe_after(2));
    CHECK(has_pattern(bytes, nbytes, salt + pe_after(1)));
    shmem_sync_all();
    free(bytes);
}

static void check_empty_requests(void)
{
    /* These are not collective. */
    if (shmem_my_pe() == 0) {
        CHECK(!shmem_malloc(0) && !shmem_calloc(0, 8) && !shmem_calloc(8, 0));
        CHECK(!shmem_align(64, 0) && !shmem_realloc(NULL, 0) && !shmem_malloc_with_hints(0, 0));
        shmem_free(NULL);
    }
    CHECK(!shmem_malloc(SIZE_MAX) && !shmem_malloc((size_t)1 << 50));
    shmem_free(symmetric(8, 1L << 62 | 1L << 7)); /* hints that mean nothing here */
    void *masked = shmem_malloc_with_hints(8, ~SHMEM_MALLOC_ATOMICS_REMOTE);
    CHECK(masked);
    shmem_free(masked);
    CHECK(!shmem_calloc(SIZE_MAX / 2, 4) && !shmem_align((size_t)1 << 62, 8));
}

static void check_calloc_and_align(void)
{
    unsigned char bytes[5000];
    void *dirty = shmem_malloc(sizeof bytes);
    write_block(dirty, sizeof bytes, 1);
    shmem_free(dirty);
    void *zeroed = shmem_calloc(sizeof bytes / 4, 4);
    CHECK(zeroed == dirty);
    shmem_getmem(bytes, zeroed, sizeof bytes, pe_after(1));
    for (size_t i = 0; i < sizeof bytes; i++)
        CHECK_EQ(bytes[i], 0);

    for (size_t alignment = 1; alignment <= 64 * MIB; alignment *= 4) {
        void *block = shmem_align(alignment, 100);
        CHECK(block && (uintptr_t)block % alignment == 0);
        write_block(block, 100, alignment % 1000);
        check_block(block, 100, alignment % 1000);
        shmem_free(block);
    }
    shmem_free(zeroed);
}

static void check_realloc(void)
{
    void *block = shmem_realloc(NULL, 1000);
    write_block(block, 1000, 2);
    CHECK(shmem_realloc(block, 3000) == block);
    void *neighbour = shmem_malloc(1000);
    write_block(neighbour, 1000, 3);

    void *moved = shmem_realloc(block, 50 * MIB);
    CHECK(moved && moved != block);
    check_block(moved, 1000, 2);
    CHECK(!shmem_realloc(moved, (size_t)1 << 50));
    CHECK(shmem_realloc(moved, 500) == moved);
    check_block(moved, 500, 2);
    check_block(neighbour, 1000, 3);
    CHECK(!shmem_realloc(moved, 0));
    shmem_free(neighbour);
}

/* Each block begins in memory that was there, and was used, before the heap grew. */
static void check_growth(void)
{
    void *first = shmem_malloc(MIB);
    write_block(first, MIB, 4);
    for (size_t nbytes = 5 * MIB + 1; nbytes < 50 * MIB; nbytes *= 3) {
        void *block = shmem_malloc(nbytes);
        CHECK(block);
        write_block(block, nbytes, nbytes % 1000);
        check_block(block, nbytes, nbytes % 1000);
        shmem_free(block);
    }
    check_block(first, MIB, 4);
    shmem_free(first);
}

static void check_pointers(void)
{
    static int global;
    int on_stack = 0;
    int *word = symmetric(sizeof(int), SHMEMX_MALLOC_HOST | SHMEM_MALLOC_ATOMICS_REMOTE);
    void *by_default = symmetric(8, 0);
    *word = shmem_my_pe();
    shmem_barrier_all();
    for (int pe = 0; pe < shmem_n_pes(); pe++) {
        int *theirs = shmem_ptr(word, pe);
        CHECK_EQ(theirs != NULL, expect_mapped(pe));
        CHECK_EQ(shmem_ptr(by_default, pe) != NULL, expect_mapped(pe));
        CHECK(!theirs || *theirs == pe);
    }
    CHECK(shmem_ptr(&global, shmem_my_pe()) == &global && !shmem_ptr(&on_stack, shmem_my_pe()));
    shmem_free(by_default);
    shmem_free(word);
}

int main(void)
{
    shmem_init();
    check_growth();
    check_empty_requests();
    check_calloc_and_align();
    check_realloc();
    check_pointers();
    shmem_finalize();
    return 0;
}

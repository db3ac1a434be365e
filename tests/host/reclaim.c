/* Freed memory of the host heap goes back to the system, and can be used again. */
#include "job.h"

#include <sys/mman.h>
#include <unistd.h>

#define LARGE (300 * MIB)
#define STEP MIB

static char *touched_block(size_t nbytes)
{
    char *block = symmetric(nbytes, 0);
    for (size_t at = 0; at < nbytes; at += STEP)
        block[at] = 1;
    return block;
}

/* Of the pages that were touched. */
static size_t resident_percent(char *block, size_t nbytes)
{
    size_t count = 0;
    for (size_t at = 0; at < nbytes; at += STEP) {
        unsigned char state;
        CHECK_EQ(mincore(block + at - (uintptr_t)(block + at) % getpagesize(), 1, &state), 0);
        count += state & 1;
    }
    return 100 * count / (nbytes / STEP);
}

/* In the middle, and so large that UCX may be handed the memory. */
static void check_usable(char *block, size_t nbytes, uint64_t salt)
{
    static char bytes[64 * KIB];
    fill_pattern(bytes, sizeof bytes, salt + shmem_my_pe());
    shmem_barrier_all();
    shmem_putmem(block + nbytes / 2, bytes, sizeof bytes, pe_after(1));
    shmem_barrier_all();
    CHECK(has_pattern(block + nbytes / 2, sizeof bytes, salt + pe_before(1)));
}

static void check_free_and_shrink(void)
{
    char *block = touched_block(LARGE), *behind = touched_block(2 * STEP);
    check_usable(block, LARGE, 10);
    shmem_free(block);
    CHECK(resident_percent(block, LARGE) < 20);
    CHECK(behind[0] == 1 && behind[STEP] == 1);
    shmem_free(behind);

    block = touched_block(LARGE);
    check_usable(block, LARGE, 20);
    CHECK(shmem_realloc(block, STEP) == block && block[0] == 1);
    CHECK(resident_percent(block, LARGE) < 50);
    CHECK(shmem_realloc(block, LARGE) == block);
    check_usable(block, LARGE, 30);
    shmem_free(block);
}

/* A loop keeps its pages while it runs, however slow the machine is now and then. */
static void check_loop(void)
{
    const int turns = 200;
    int kept = 0;
    char *block = NULL;
    for (int turn = 0; turn < turns; turn++) {
        block = symmetric(LARGE, 0);
        kept += block[LARGE / 2] == 7;
        block[LARGE / 2] = 7;
        shmem_free(block);
    }
    CHECK(kept > turns / 2);
    shmem_free(block = touched_block(LARGE));
    for (int naps = 0; resident_percent(block, LARGE) > 0; naps++) {
        CHECK(naps < 2000);
        usleep(10000);
    }
    check_usable(symmetric(LARGE, 0), LARGE, 40);
}

int main(void)
{
    shmem_init();
    if (getenv("SHMEM_SYMMETRIC_SIZE")) {
        char *block = touched_block(LARGE);
        shmem_free(block);
        CHECK_EQ(resident_percent(block, LARGE), 100);
    } else {
        check_free_and_shrink();
        check_loop();
    }
    shmem_finalize();
    return 0;
}

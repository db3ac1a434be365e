/* Each case must end the job; CMakeLists.txt has the message. */
#include "job.h"

#include <unistd.h>

static const char *chosen;

static bool is(const char *name)
{
    return strcmp(chosen, name) == 0;
}

static void misuse_transfers(char *block)
{
    char on_stack[8] = {0};
    if (is("pe-too-high"))
        shmem_putmem(block, on_stack, 8, shmem_n_pes());
    if (is("pe-negative"))
        shmem_long_g((long *)block, -1);
    if (is("not-symmetric"))
        shmem_putmem(on_stack, block, 8, 0);
    if (is("past-heap"))
        shmem_getmem_nbi(on_stack, block, GIB, 0);
    if (is("count-overflow"))
        shmem_put64(block, on_stack, SIZE_MAX / 4, 0);
    if (is("null-buffer"))
        shmem_putmem(block, NULL, 8, 0);
    if (is("unbound-stream"))
        shmemx_barrier_all_on_stream(NULL);
    if (is("bad-team"))
        shmem_team_my_pe(12345);
}

static void misuse_heap(char *block)
{
    if (is("double-free")) {
        shmem_free(block);
        shmem_free(block);
    }
    if (is("free-foreign"))
        shmem_free(&chosen);
    if (is("bad-alignment"))
        shmem_align(48, 100);
    if (is("both-heaps"))
        shmem_malloc_with_hints(8, SHMEMX_MALLOC_DEVICE | SHMEMX_MALLOC_HOST);
    if (is("device-heap"))
        shmem_malloc_with_hints(8, SHMEMX_MALLOC_DEVICE);
}

static void misuse_collectives(char *block)
{
    bool first = shmem_my_pe() == 0;
    if (is("free-or-barrier") && first)
        shmem_free(block);
    if (is("sizes-differ"))
        shmem_malloc(first ? 1000 : 2000);
    if (is("one-grows"))
        shmem_malloc(first ? 1000 : 100 * MIB);
    if (is("blocks-differ")) {
        void *other = shmem_malloc(8);
        shmem_free(first ? block : other);
    }
    if (is("absent") && first)
        sleep(1000);
    if (is("exit-or-barrier") && first)
        exit(0);
}

int main(int argc, char **argv)
{
    CHECK_EQ(argc, 2);
    chosen = argv[1];
    const char *rank = getenv("PMIX_RANK");
    bool second = rank && strcmp(rank, "1") == 0;
    if (is("before-init"))
        shmem_barrier_all();
    if (is("settings-differ") && second)
        setenv("SHMEM_PEER_GROUP", "1", 1);
    if (is("never-init") && second)
        sleep(1000);

    shmem_init();
    char *block = symmetric(64, 0);
    misuse_transfers(block);
    misuse_heap(block);
    misuse_collectives(block);
    shmem_barrier_all();
    shmem_finalize();
    if (is("after-finalize"))
        shmem_putmem(block, block, 8, 0);
    return 0;
}

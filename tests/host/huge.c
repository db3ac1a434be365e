/* A put and a get of 4 GiB + 1 byte. */
#include "job.h"

#include <unistd.h>

int main(void)
{
    const size_t nbytes = 4 * GIB + 1;
    if ((size_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) < 3 * nbytes)
        return EXIT_SKIP;
    shmem_init();
    unsigned char *block = symmetric(nbytes + 1, 0);
    block[nbytes] = shmem_my_pe();
    if (shmem_my_pe() == 0) {
        fill_pattern(block, nbytes, 1);
        shmem_putmem(block, block, nbytes, 1);
        memset(block, 0, nbytes);
        shmem_quiet();
        shmem_getmem(block, block, nbytes, 1);
    }
    shmem_barrier_all();
    CHECK(has_pattern(block, nbytes, 1));
    CHECK_EQ(block[nbytes], shmem_my_pe());
    shmem_finalize();
    return 0;
}

/* The exit handler of a global exit writes and reads its own PE's GPU memory, by slow copies. */
#include "job.h"
#include "mock.h"

#include <unistd.h>

#define WORDS 1000

static long *on_gpu;

static void write_and_read(void)
{
    long written[WORDS], back[WORDS];
    for (long i = 0; i < WORDS; i++)
        written[i] = i + 1;
    mock.idle_odds = 100000;
    shmem_long_put_nbi(on_gpu, written, WORDS, shmem_my_pe());
    shmem_quiet();
    shmem_long_get(back, on_gpu, WORDS, shmem_my_pe());
    CHECK(memcmp(written, back, sizeof back) == 0);
    puts("the handler has finished");
}

int main(void)
{
    shmem_init();
    on_gpu = shmem_calloc(WORDS, sizeof *on_gpu);
    if (shmem_my_pe() > 0)
        sleep(1000);
    atexit(write_and_read);
    shmem_global_exit(0);
}

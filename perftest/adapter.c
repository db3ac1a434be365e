/* For Causeway and other OpenSHMEM libraries. */
#include "bench.h"

void adapter_prepare(void) {}

void adapter_init(bool threaded)
{
    int provided;
    if (!threaded)
        shmem_init();
    else if (shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided) != 0 ||
             provided != SHMEM_THREAD_MULTIPLE)
        bench_fail("this library does not provide SHMEM_THREAD_MULTIPLE");
}

void adapter_finalize(void)
{
    shmem_finalize();
}

void *adapter_malloc(size_t nbytes, bool on_gpu)
{
#ifdef BENCH_OPENSHMEM
    return on_gpu ? NULL : shmem_malloc(nbytes);
#else
    return shmem_malloc_with_hints(nbytes, on_gpu ? SHMEMX_MALLOC_DEVICE : SHMEMX_MALLOC_HOST);
#endif
}

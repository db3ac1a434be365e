/* For Causeway and other OpenSHMEM libraries. */
#include "adapter.h"

void adapter_prepare(void) {}

void adapter_init(void)
{
    shmem_init();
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

// One kernel per device call. The script beside it compiles them and reads the assembler's report.
#include <shmem.h>
#include <shmemx.h>

// The loop keeps the arguments alive across the call, as a real caller would.
#define TRANSFER_KERNEL(call)                                                          \
    __global__ void use_##call(char *dest, const char *source, size_t nbytes, int pes) \
    {                                                                                  \
        for (int pe = 0; pe < pes; pe++)                                               \
            call(dest + blockIdx.x * nbytes, source + pe * nbytes, nbytes, pe);        \
    }

#define PLAIN_KERNEL(call)       \
    __global__ void use_##call() \
    {                            \
        call();                  \
    }

TRANSFER_KERNEL(shmem_putmem)
TRANSFER_KERNEL(shmem_getmem)
TRANSFER_KERNEL(shmem_putmem_nbi)
TRANSFER_KERNEL(shmem_getmem_nbi)
TRANSFER_KERNEL(shmemx_putmem_warp)
TRANSFER_KERNEL(shmemx_getmem_warp)
TRANSFER_KERNEL(shmemx_putmem_nbi_warp)
TRANSFER_KERNEL(shmemx_getmem_nbi_warp)
TRANSFER_KERNEL(shmemx_putmem_block)
TRANSFER_KERNEL(shmemx_getmem_block)
TRANSFER_KERNEL(shmemx_putmem_nbi_block)
TRANSFER_KERNEL(shmemx_getmem_nbi_block)
PLAIN_KERNEL(shmem_fence)
PLAIN_KERNEL(shmem_quiet)
PLAIN_KERNEL(shmem_barrier_all)
PLAIN_KERNEL(shmemx_barrier_all_warp)
PLAIN_KERNEL(shmemx_barrier_all_block)
PLAIN_KERNEL(shmem_sync_all)
PLAIN_KERNEL(shmemx_sync_all_warp)
PLAIN_KERNEL(shmemx_sync_all_block)

__global__ void use_p_and_g(double *word, int pe)
{
    shmem_double_p(word, shmem_double_g(word, pe) + 1, pe);
}

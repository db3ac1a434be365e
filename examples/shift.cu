// Each PE sends its number to the next one, from a kernel.
#include <shmem.h>
#include <shmemx.h>
#include <stdio.h>

__global__ void shift(int *inbox)
{
    shmem_int_p(inbox, shmem_my_pe(), (shmem_my_pe() + 1) % shmem_n_pes());
}

int main()
{
    shmem_init();
    int me = shmem_my_pe(), pes = shmem_n_pes();
    int *inbox = (int *)shmem_malloc(sizeof(int)); // GPU memory: this is a CUDA program

    shift<<<1, 1>>>(inbox);
    shmemx_barrier_all_on_stream(0);

    int received = -1;
    cudaMemcpy(&received, inbox, sizeof received, cudaMemcpyDeviceToHost);
    printf("PE %d received %d\n", me, received);

    shmem_free(inbox);
    shmem_finalize();
    return received != (me + pes - 1) % pes;
}

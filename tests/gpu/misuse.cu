// Each case must end the job from a kernel; CMakeLists.txt has the message.
#include "gpu.cuh"

#include <string>
#include <unistd.h>

__global__ void put(void *dest, const void *source, size_t nbytes, int pe)
{
    shmemx_putmem_block(dest, source, nbytes, pe);
}

__global__ void barrier()
{
    shmem_barrier_all();
}

int main(int argc, char **argv)
{
    CHECK_EQ(argc, 2);
    std::string chosen = argv[1];
    shmem_init();
    if (chosen == "unbound") {
        barrier<<<1, 1>>>();
        shmem_finalize();
        return 0;
    }
    char *block = (char *)symmetric(64, 0), *plain = gpu_array<char>(64);
    if (chosen == "pe")
        put<<<4, 64>>>(block, plain, 8, 99);
    if (chosen == "not-symmetric")
        put<<<1, 64>>>(plain, block, 8, 0);
    if (chosen == "past-heap")
        put<<<1, 64>>>(block, plain, GIB, 0);
    if (chosen == "absent" && shmem_my_pe() == 0)
        barrier<<<1, 1>>>();
    else if (chosen == "absent")
        sleep(1000);
    cudaDeviceSynchronize();
    shmem_finalize();
    return 0;
}

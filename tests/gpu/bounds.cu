// Copies whose local buffer is an allocation of exactly their size, or ends one. Under
// compute-sanitizer, this shows that no aligned load strays past it.
#include "gpu.cuh"

template <class Scope>
__global__ void round_trip(unsigned char *remote, unsigned char *local, size_t nbytes)
{
    for (size_t i = thread_in_block(); i < nbytes; i += Scope::size())
        local[i] = pattern_byte(nbytes, i);
    for (int shift = 0; shift < 16; shift++) {
        Scope::put(remote + shift, local, nbytes, 0, true);
        for (size_t i = thread_in_block(); i < nbytes; i += Scope::size())
            local[i] = 0;
        Scope::get(local, remote + shift, nbytes, 0, true);
    }
    for (size_t i = thread_in_block(); i < nbytes; i += Scope::size())
        KERNEL_CHECK(local[i] == pattern_byte(nbytes, i));
}

int main()
{
    shmem_init();
    auto *remote = (unsigned char *)symmetric(MIB, 0);
    for (size_t nbytes : {1, 15, 16, 63, 64, 65, 79, 1000, 4096, 40007}) {
        for (size_t shift = 0; shift < 16; shift++) {
            unsigned char *allocation = gpu_array<unsigned char>(shift + nbytes);
            round_trip<ByThread><<<1, 1>>>(remote, allocation + shift, nbytes < 5000 ? nbytes : 1);
            round_trip<ByWarp><<<1, 32>>>(remote, allocation + shift, nbytes);
            round_trip<ByBlock><<<1, 200>>>(remote, allocation + shift, nbytes);
            shmemx_putmem_on_stream(remote + 3, allocation + shift, nbytes, 0, 0);
            finish_kernels();
            shmem_putmem(remote + 5, allocation + shift, nbytes, 0);
            CUDA(cudaFree(allocation));
        }
    }
    shmem_finalize();
    return 0;
}

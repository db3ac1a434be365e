// When and how a GPU is bound. The argument names a case.
#include "gpu.cuh"

#include <unistd.h>

__global__ void send_rank(int *inbox)
{
    shmem_int_put_nbi(inbox, inbox + 1, 1, pe_after(1));
}

static cudaMemoryType type_of(const void *memory)
{
    cudaPointerAttributes attributes;
    CUDA(cudaPointerGetAttributes(&attributes, memory));
    return attributes.type;
}

static int *start_exchange()
{
    int *inbox = (int *)symmetric(2 * sizeof(int), 0), me = shmem_my_pe();
    CHECK_EQ(type_of(inbox), cudaMemoryTypeDevice);
    copy_now(inbox + 1, &me, sizeof me);
    send_rank<<<1, 1>>>(inbox);
    shmemx_barrier_all_on_stream(0);
    return inbox;
}

static void exchange()
{
    int received;
    copy_now(&received, start_exchange(), sizeof received);
    CHECK_EQ(received, pe_before(1));
}

// The default heap is the host's, and the local buffers are on a GPU that was never bound.
static void use_gpu_buffers_unbound()
{
    const size_t nbytes = 5 * MIB + 3;
    char *block = (char *)symmetric(nbytes, 0), *on_gpu = gpu_array<char>(nbytes);
    CHECK_EQ(type_of(block), cudaMemoryTypeUnregistered);
    fill_pattern(block, nbytes, shmem_my_pe());
    shmem_barrier_all();
    shmem_getmem(on_gpu, block, nbytes, pe_after(1));
    shmem_barrier_all();
    shmem_putmem_nbi(block, on_gpu, nbytes, pe_before(1));
    shmem_barrier_all();
    CHECK(has_pattern(block, nbytes, pe_after(2)));
}

int main(int argc, char **argv)
{
    CHECK(argc >= 2);
    shmem_init();
    if (strcmp(argv[1], "unbound") == 0) {
        use_gpu_buffers_unbound();
    } else if (strcmp(argv[1], "again") == 0) {
        int gpus, device;
        CUDA(cudaGetDeviceCount(&gpus));
        CUDA(cudaSetDevice(shmem_team_my_pe(SHMEMX_TEAM_NODE) % gpus));
        exchange();
        CUDA(cudaGetDevice(&device));
        CHECK_EQ(device, shmem_my_pe() % gpus);
        shmem_finalize();
        shmem_init();
        exchange();
    } else if (strcmp(argv[1], "reset") == 0) {
        CUDA(cudaSetDevice(0));
        exchange();
        shmem_team_t team;
        CHECK_EQ(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, 2, nullptr, 0, &team), 0);
        void *block = symmetric(256 * MIB, 0);
        CUDA(cudaDeviceReset());
        usleep(20000);
        if (argc < 3)
            return 0;
        // The program's new memory may lie where the library's did.
        int *own = strcmp(argv[2], "reuse") == 0 ? gpu_array<int>(1) : nullptr;
        shmem_free(block);
        shmem_team_destroy(team);
        shmem_finalize();
        if (own)
            CUDA(cudaFree(own));
        return 0;
    } else {
        // The stream is still busy, and there is no finalize.
        CHECK(strcmp(argv[1], "return") == 0);
        if (shmem_my_pe() == 0)
            CUDA(cudaSetDevice(0));
        start_exchange();
        return 0;
    }
    shmem_finalize();
    return 0;
}

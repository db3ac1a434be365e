// GPU memory that comes and goes: freed blocks of the heap, and what a graph allocates.
#include "gpu.cuh"

#include <unistd.h>

const size_t large = 6 * GIB;

static size_t free_bytes()
{
    size_t available, total;
    shmem_barrier_all();
    CUDA(cudaMemGetInfo(&available, &total));
    shmem_barrier_all();
    return available;
}

static void check_usable(char *block, size_t nbytes, char value)
{
    for (size_t at = 0; at < nbytes; at += 64 * MIB)
        shmem_char_p(block + at, value + shmem_my_pe(), pe_after(1));
    shmem_barrier_all();
    for (size_t at = 0; at < nbytes; at += 64 * MIB)
        CHECK_EQ(shmem_char_g(block + at, shmem_my_pe()), value + pe_before(1));
}

// Most of every PE's block. Other jobs may share the GPU.
static bool came_back(size_t before)
{
    return shmem_n_pes() * large * 3 / 4 + before < free_bytes();
}

static void await_return(size_t before)
{
    static int back;
    back = false;
    for (int naps = 0; !back; naps++) {
        CHECK(naps < 100);
        usleep(100000);
        back = came_back(before);
        shmem_int_min_reduce(SHMEM_TEAM_WORLD, &back, &back, 1);
    }
}

static __global__ void store_late(char *place)
{
    delay_us(100000);
    *place = 1;
}

static __global__ void await_host(uint64_t *signal)
{
    shmem_signal_wait_until(signal, SHMEM_CMP_NE, 0);
}

static void check_freeing()
{
    uint64_t *signal = (uint64_t *)shmem_calloc(1, sizeof *signal);
    char *block = (char *)symmetric(large, 0), *behind = (char *)symmetric(32 * MIB, 0);
    check_usable(block, large, 10);
    size_t held = free_bytes();
    store_late<<<1, 1>>>(block + large / 2);
    shmem_free(block);
    CHECK(came_back(held));
    finish_kernels();
    check_usable(behind, 32 * MIB, 20);

    // A kernel that waits for the host does not hold up the free.
    check_usable(block = (char *)symmetric(large, 0), large, 30);
    held = free_bytes();
    await_host<<<1, 1, 0, new_stream()>>>(signal);
    shmem_free(block);
    shmem_signal_set(signal, 1, shmem_my_pe());
    finish_kernels();
    await_return(held);

    for (int turn = 0; turn < 1000; turn++)
        shmem_free(symmetric(large, 0));
    check_usable(block = (char *)symmetric(large, 0), large, 40);
    held = free_bytes();
    shmem_free(block);
    await_return(held);

    // The GPU is another phase's now, and the heap cannot have it back.
    void *taken = nullptr;
    size_t all = free_bytes();
    if (shmem_my_pe() == 0)
        CUDA(cudaMalloc(&taken, all - large / 2));
    shmem_barrier_all();
    CHECK(!shmem_malloc(large));
    CUDA(cudaFree(taken));
    shmem_barrier_all();
    check_usable((char *)symmetric(large, 0), large, 50);
}

static void check_graph_allocation(size_t nbytes)
{
    char *inbox = (char *)symmetric(3 * nbytes, 0), *scratch;
    uint64_t *signal = (uint64_t *)shmem_calloc(1, sizeof *signal);
    cudaStream_t stream = new_stream();
    Graph graph(stream, [&] {
        CUDA(cudaMallocAsync(&scratch, nbytes, stream));
        CUDA(cudaMemsetAsync(inbox, 0, 3 * nbytes, stream));
        CUDA(cudaMemsetAsync(scratch, 1 + shmem_my_pe(), nbytes, stream));
        shmemx_barrier_all_on_stream(stream);
        shmemx_putmem_signal_on_stream(inbox, scratch, nbytes, signal, 1, SHMEM_SIGNAL_ADD,
                                       pe_after(1), stream);
        shmemx_char_iput_on_stream(inbox + nbytes, scratch, 2, 1, 64, pe_after(1), stream);
        shmemx_barrier_all_on_stream(stream);
        CUDA(cudaMemsetAsync(scratch, 0, nbytes, stream));
        shmemx_getmem_on_stream(scratch, inbox, nbytes, pe_after(1), stream);
        shmemx_putmem_on_stream(inbox + 2 * nbytes, scratch, nbytes, shmem_my_pe(), stream);
        shmemx_barrier_all_on_stream(stream);
        CUDA(cudaFreeAsync(scratch, stream));
    });
    for (int round = 0; round < 3; round++) {
        graph.launch(stream);
        CUDA(cudaStreamSynchronize(stream));
        CHECK_EQ(shmem_char_g(inbox + nbytes - 1, shmem_my_pe()), 1 + pe_before(1));
        CHECK_EQ(shmem_char_g(inbox + nbytes + 126, shmem_my_pe()), 1 + pe_before(1));
        CHECK_EQ(shmem_char_g(inbox + 3 * nbytes - 1, shmem_my_pe()), 1 + shmem_my_pe());
    }
}

int main(int argc, char **argv)
{
    CHECK_EQ(argc, 2);
    shmem_init();
    if (strcmp(argv[1], "free") == 0) {
        check_freeing();
    } else {
        check_graph_allocation(KIB);
        check_graph_allocation(5 * MIB);
    }
    shmem_finalize();
    return 0;
}

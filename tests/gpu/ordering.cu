// Barriers, fences and stream order on the GPU.
#include "gpu.cuh"
#include "nodes/pretend.h"

const int ROUNDS = 100, WORDS = 1500;

template <class Scope> __global__ void barrier_rounds(int *inbox, int *outbox, int base)
{
    int rank = thread_in_block();
    for (int round = base; round < base + ROUNDS; round++) {
        if (round % 10 == shmem_my_pe())
            delay_us(200);
        for (int i = rank; i < WORDS; i += Scope::size())
            outbox[i] = round + i;
        for (int pe = 0; pe < shmem_n_pes(); pe++)
            Scope::put(inbox + shmem_my_pe() * WORDS, outbox, WORDS * sizeof(int), pe, false);
        Scope::barrier();
        for (int i = rank; i < shmem_n_pes() * WORDS; i += Scope::size())
            KERNEL_CHECK(inbox[i] == round + i % WORDS);
        Scope::sync_all();
    }
}

// The data may be host memory, which goes through the ring, while the flag is a direct store.
__global__ void fence_rounds(int *data, int *flags, int *buffer, int words, int base)
{
    for (int round = base; round < base + ROUNDS; round++) {
        for (int i = threadIdx.x; i < words; i += blockDim.x)
            buffer[i] = round + i;
        shmemx_int_put_nbi_block(data, buffer, words, pe_after(1));
        if (threadIdx.x == 0) {
            shmem_fence();
            shmem_int_p(&flags[0], round, pe_after(1));
            while (shmem_int_g(&flags[0], shmem_my_pe()) != round)
                continue;
        }
        shmemx_int_get_block(buffer + words, data, words, shmem_my_pe());
        for (int i = threadIdx.x; i < words; i += blockDim.x)
            KERNEL_CHECK(buffer[words + i] == round + i);
        shmemx_barrier_all_block();
    }
}

__global__ void advance(int *value)
{
    ++*value;
}

__global__ void compare(const int *inbox, const int *value)
{
    KERNEL_CHECK(*inbox == *value - shmem_my_pe() + pe_before(1));
}

static void enqueue_round(int *inbox, int *value, cudaStream_t stream)
{
    advance<<<1, 1, 0, stream>>>(value);
    shmemx_int_put_nbi_on_stream(inbox, value, 1, pe_after(1), stream);
    shmemx_barrier_all_on_stream(stream);
    compare<<<1, 1, 0, stream>>>(inbox, value);
    shmemx_int_put_on_stream(inbox + 1, value, 1, pe_after(1), stream);
    shmemx_quiet_on_stream(stream);
    shmemx_sync_all_on_stream(stream);
    compare<<<1, 1, 0, stream>>>(inbox + 1, value);
}

static void check_stream_and_graph(int *inbox, int *value, cudaStream_t stream)
{
    int me = shmem_my_pe(), result;
    copy_now(value, &me, sizeof me);
    for (int round = 0; round < ROUNDS; round++)
        enqueue_round(inbox, value, stream);

    Graph graph(stream, [&] { enqueue_round(inbox, value, stream); });
    graph.launch(stream, ROUNDS);
    // A blocking copy behind kernels that need the progress thread must not starve it.
    CUDA(cudaMemcpyAsync(&result, inbox, sizeof result, cudaMemcpyDeviceToHost, stream));
    finish_kernels();
    CHECK_EQ(result, pe_before(1) + 2 * ROUNDS);
}

__global__ void hold(const volatile int *gate)
{
    while (!*gate)
        continue;
}

// The calls return while the stream is held, and the stack is read only afterwards.
static void check_pageable_is_read_late(int *inbox, cudaStream_t stream)
{
    int *gate, source = -1, fetched = -1;
    CUDA(cudaMallocHost(&gate, sizeof *gate));
    *gate = 0;
    hold<<<1, 1, 0, stream>>>(gate);
    shmemx_int_put_on_stream(inbox, &source, 1, pe_after(1), stream);
    shmemx_barrier_all_on_stream(stream);
    shmemx_int_get_on_stream(&fetched, inbox, 1, pe_after(2), stream);
    shmem_barrier_all();
    source = shmem_my_pe();
    __atomic_store_n(gate, 1, __ATOMIC_RELEASE);
    finish_kernels();
    CHECK_EQ(fetched, pe_after(1));
    shmem_barrier_all();
}

__global__ void check_queries(int *word, const int *host_word, int me, int pes, bool next_is_mapped)
{
    KERNEL_CHECK(shmem_my_pe() == me && shmem_n_pes() == pes);
    KERNEL_CHECK(shmem_team_my_pe(SHMEMX_TEAM_NODE) == me &&
                 shmem_team_n_pes(SHMEM_TEAM_WORLD) == pes);
    KERNEL_CHECK(shmem_team_n_pes(SHMEM_TEAM_INVALID) == -1);
    KERNEL_CHECK(shmem_ptr(word, me) == word && !shmem_ptr(host_word, me));
    *word = 100 + me;
    shmem_barrier_all();
    int *theirs = (int *)shmem_ptr(word, pe_after(1));
    KERNEL_CHECK(next_is_mapped ? theirs && *theirs == 100 + pe_after(1) : !theirs);
    KERNEL_CHECK(shmem_int_g(word, pe_after(1)) == 100 + pe_after(1));
    shmem_barrier_all();
}

int main()
{
    shmem_init();
    int *inbox = (int *)symmetric(shmem_n_pes() * WORDS * sizeof(int), 0);
    int *host_data = (int *)symmetric(WORDS * sizeof(int), SHMEMX_MALLOC_HOST);
    int *flags = (int *)shmem_calloc(1, sizeof(int));
    int *buffer = gpu_array<int>(2 * WORDS);

    check_queries<<<1, 1>>>(inbox, host_data, shmem_my_pe(), shmem_n_pes(),
                            expect_mapped(pe_after(1)) && should_map(shmem_my_pe(), pe_after(1)));
    barrier_rounds<ByThread><<<1, 1>>>(inbox, buffer, 1000);
    barrier_rounds<ByWarp><<<1, 32>>>(inbox, buffer, 2000);
    barrier_rounds<ByBlock><<<1, dim3(50, 3)>>>(inbox, buffer, 3000);
    barrier_rounds<ByBlock><<<1, 2>>>(inbox, buffer, 4000);
    int base = 1;
    // The flag adjoins the data, and must still not travel in the same copy.
    fence_rounds<<<1, 128>>>(inbox, inbox + 250, buffer, 250, -ROUNDS);
    for (int *data : {inbox, host_data})
        for (int words : {3, WORDS})
            fence_rounds<<<1, 128>>>(data, flags, buffer, words, base += ROUNDS);
    finish_kernels();

    check_stream_and_graph(inbox, buffer, new_stream());
    check_pageable_is_read_late(inbox, new_stream());
    shmem_finalize();
    return 0;
}

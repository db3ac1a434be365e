// Large copies to other GPUs, which take copy engines and overlap.
#include "gpu/kernels/kernels.cuh"

const size_t BLOCK = 3 * MIB + 5;

static int me, pes;
static byte *dest, *source;

static void fill_source(int salt)
{
    upload(source, pattern(BLOCK, salt + me));
    shmem_barrier_all();
}

static void expect_from(int pe, int salt)
{
    CHECK(download(dest + pe * BLOCK, BLOCK) == pattern(BLOCK, salt + pe));
}

static void from_host(int sig_op, int salt)
{
    uint64_t *signals = zeroed<uint64_t>(pes);
    fill_source(salt);
    for (int pe = 0; pe < pes; pe++)
        shmem_putmem_signal_nbi(dest + me * BLOCK, source, BLOCK, signals + me, 7, sig_op, pe);
    for (int pe = 0; pe < pes; pe++) {
        shmem_signal_wait_until(signals + pe, SHMEM_CMP_EQ, 7);
        expect_from(pe, salt);
    }
    shmem_barrier_all();
    fill_source(salt + pes);
    for (int pe = 0; pe < pes; pe++)
        shmem_getmem_nbi(dest + pe * BLOCK, source, BLOCK, pe);
    shmem_quiet();
    for (int pe = 0; pe < pes; pe++)
        expect_from(pe, salt + pes);
    shmem_free(signals);
}

// A run of adds that nobody waits for goes to the word's owner, and the set must not pass it.
static void set_after_adds(int salt)
{
    uint64_t *signal = zeroed<uint64_t>(1);
    fill_source(salt);
    for (int i = 0; i < 100; i++)
        shmem_signal_add(signal, 1, pe_after(1));
    shmem_putmem_signal_nbi(dest + me * BLOCK, source, BLOCK, signal, 1000, SHMEM_SIGNAL_SET,
                            pe_after(1));
    shmem_barrier_all();
    CHECK_EQ(shmem_signal_fetch(signal), 1000);
    expect_from(pe_before(1), salt);
    shmem_free(signal);
}

// The put reads what the last get has written, so it must follow that.
static void enqueue_gets_and_put(cudaStream_t stream)
{
    int last = pe_after(pes - 1);
    for (int step = 1; step < pes; step++)
        shmemx_getmem_nbi_on_stream(dest + pe_after(step) * BLOCK, source, BLOCK, pe_after(step),
                                    stream);
    shmemx_putmem_nbi_on_stream(dest + last * BLOCK, dest + last * BLOCK, BLOCK, last, stream);
    shmemx_barrier_all_on_stream(stream);
}

static void on_stream(bool is_captured, int salt)
{
    cudaStream_t stream = new_stream();
    fill_source(salt);
    if (is_captured) {
        Graph graph(stream, [&] { enqueue_gets_and_put(stream); });
        size_t roots;
        CUDA(cudaGraphGetRootNodes(graph.nodes, nullptr, &roots));
        CHECK_EQ(roots, pes - 1);
        graph.launch(stream);
    } else {
        enqueue_gets_and_put(stream);
    }
    finish_kernels();
    for (int pe = 0; pe < pes; pe++)
        expect_from(pe, salt);
    shmem_barrier_all();
}

int main()
{
    shmem_init();
    me = shmem_my_pe(), pes = shmem_n_pes();
    dest = zeroed<byte>(pes * BLOCK), source = zeroed<byte>(BLOCK);
    from_host(SHMEM_SIGNAL_SET, 100);
    from_host(SHMEM_SIGNAL_ADD, 200);
    set_after_adds(250);
    on_stream(false, 300);
    on_stream(true, 400);
    shmem_finalize();
    return 0;
}

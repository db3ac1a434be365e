// Two PEs pass a message back and forth, and check every element each time.
//
//   gpu_ping_pong INTS CASE...
#include "kernels.cuh"

const int ROUNDS = 1000, THREADS = 1024, MOST_BLOCKS = 32, SOURCES = 4;

struct Game {
    unsigned count;
    int *inbox, *sources;
    shmemx_packet_t *packets;
    uint64_t *signal;

    // Each block sends one part.
    __device__ unsigned part() const { return count / gridDim.x; }
    __device__ unsigned part_start() const { return blockIdx.x * part(); }
};

static Game game;

static __device__ int element(int round, int sender, unsigned index)
{
    return (2 * round + sender) * 0x9e3779b1u + index;
}

static __device__ int *fill_part(const Game &g, int round)
{
    int *source = g.sources + round % SOURCES * g.count + g.part_start(), me = shmem_my_pe();
    for (unsigned i = threadIdx.x; i < g.part(); i += THREADS)
        source[i] = element(round, me, g.part_start() + i);
    return source;
}

static __device__ void check_inbox(const Game &g, int round, unsigned first, unsigned end,
                                   unsigned step)
{
    int wrong = 0, sender = pe_after(1);
#pragma unroll 4
    for (unsigned i = first; i < end; i += step)
        wrong |= g.inbox[i] ^ element(round, sender, i);
    KERNEL_CHECK(!wrong);
}

// All blocks add to one signal, and a reply needs them all, so it proves that all have checked.
template <bool Polls> struct BySignal {
    static __device__ void send(const Game &g, int round)
    {
        if (round % SOURCES == 0 && threadIdx.x == 0)
            shmemx_flush();
        __syncthreads();
        bool alone = gridDim.x == 1;
        shmemx_int_put_signal_nbi_block(g.inbox + g.part_start(), fill_part(g, round), g.part(),
                                        g.signal, alone ? round : 1,
                                        alone ? SHMEM_SIGNAL_SET : SHMEM_SIGNAL_ADD, pe_after(1));
    }

    static __device__ void await(uint64_t *signal, uint64_t wanted, bool by_test)
    {
        if (!Polls)
            KERNEL_CHECK(shmem_signal_wait_until(signal, SHMEM_CMP_GE, wanted) == wanted);
        else if (by_test)
            KERNEL_CHECK(eventually([&] { return shmem_test(signal, SHMEM_CMP_EQ, wanted); }));
        else
            KERNEL_CHECK(eventually([&] { return shmem_signal_fetch(signal) == wanted; }));
    }

    static __device__ void receive(const Game &g, int round)
    {
        if (threadIdx.x == 0)
            await(g.signal, round * gridDim.x, round % 2);
        __syncthreads();
        check_inbox(g, round, blockIdx.x * THREADS + threadIdx.x, g.count, gridDim.x * THREADS);
    }
};

// Each block plays with its counterpart alone.
struct ByPackets {
    static __device__ shmemx_packet_t *packets(const Game &g)
    {
        return g.packets + SHMEMX_PACKET_COUNT(g.part_start() * sizeof(int));
    }

    static __device__ void send(const Game &g, int round)
    {
        shmemx_packet_put_block(packets(g), fill_part(g, round), g.part() * sizeof(int), round,
                                pe_after(1));
    }

    static __device__ void receive(const Game &g, int round)
    {
        unsigned start = g.part_start();
        shmemx_packet_recv_block(g.inbox + start, packets(g), g.part() * sizeof(int), round);
        check_inbox(g, round, start + threadIdx.x, start + g.part(), THREADS);
    }
};

template <class Protocol> __global__ void __launch_bounds__(THREADS) play(Game g)
{
    for (int round = 1; round <= ROUNDS; round++) {
        for (int sender = 0; sender < 2; sender++) {
            if (sender == shmem_my_pe())
                Protocol::send(g, round);
            else
                Protocol::receive(g, round);
        }
    }
}

template <class Protocol, unsigned Least = 1> static void run()
{
    Game g = game;
    g.count = max(g.count, Least);
    unsigned blocks = g.count % (MOST_BLOCKS * THREADS) == 0 ? MOST_BLOCKS : 1;
    reset(g.packets, SHMEMX_PACKET_COUNT(g.count * sizeof(int)));
    reset(g.signal, 1);
    play<Protocol><<<blocks, THREADS>>>(g);
    finish_everywhere();
}

int main(int argc, char **argv)
{
    CHECK(argc > 2);
    shmem_init();
    CHECK_EQ(shmem_n_pes(), 2);
    unsigned count = atoi(argv[1]), room = max(count, 2u);
    game = {count, zeroed<int>(room), zeroed<int>(SOURCES * room),
            zeroed<shmemx_packet_t>(SHMEMX_PACKET_COUNT(room * sizeof(int))), zeroed<uint64_t>(1)};
    run_cases(argv + 2, {{"wait", run<BySignal<false>>},
                         {"poll", run<BySignal<true>>},
                         {"packets", run<ByPackets, 2>}});
    shmem_finalize();
    return 0;
}

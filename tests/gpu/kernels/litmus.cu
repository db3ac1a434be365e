// Message passing: whoever sees the flag sees the whole payload. Many pairs of warps, and then of
// threads, take turns. A reply proves that the last message was checked.
#include "kernels.cuh"

const int PAIRS = 128, MOST_WORDS = 512;
// Each round is two messages, for each pair of both scopes: 2.1 million, or 154,000.
const int MAPPED_ROUNDS = 4096, UNMAPPED_ROUNDS = 300;

enum Way {
    FENCE_P,
    FENCE_ADD,
    QUIET_P,
    SIGNAL_SET,
    SIGNAL_ADD,
    WORDS,
    PACKETS
};

// The spare word shifts the alignment.
struct Mailbox {
    uint64_t payload[MOST_WORDS + 1], source[MOST_WORDS + 1];
    uint64_t flag;
    shmemx_packet_t packets[MOST_WORDS];
};

static __device__ volatile uint64_t sink;

template <class Scope, Way way> struct Player {
    int pair = (blockIdx.x * blockDim.x + threadIdx.x) / Scope::size(), rank = rank_in<Scope>();
    Mailbox *box;
    uint64_t *payload = box->payload + pair / 8 % 2;
    int words = choose_words();

    __device__ Player(Mailbox *boxes) : box(boxes + pair) {}

    // A word, and sizes around those of a ring slot's two payloads.
    __device__ int choose_words() const
    {
        const int few[] = {1, 2, 3, 1, 4, 2, 5, 8}, some[] = {1, 2, 3, 1, 4, 8, 17, 32},
                  many[] = {1, 2, 3, 16, 33, 128, 129, MOST_WORDS};
        return (way == WORDS ? few : Scope::size() == 1 ? some : many)[pair % 8];
    }

    __device__ uint64_t stamp(uint64_t round, int sender, int word) const
    {
        return scramble((2 * round + sender) << 32 | pair << 16 | word);
    }

    __device__ void send_payload(uint64_t round, int pe)
    {
        size_t nbytes = words * sizeof *payload;
        for (int i = rank; i < words; i += Scope::size()) {
            if (way == WORDS)
                shmem_uint64_p(payload + i, stamp(round, 1 - pe, i), pe);
            else
                box->source[i] = stamp(round, 1 - pe, i);
        }
        if (way == WORDS)
            Scope::sync();
        else if (way == PACKETS)
            SCOPED(shmemx, packet_put, box->packets, box->source, nbytes, round, pe);
        else if (way == SIGNAL_SET || way == SIGNAL_ADD)
            SCOPED(shmem, putmem_signal, payload, box->source, nbytes, &box->flag,
                   way == SIGNAL_SET ? round : 1,
                   way == SIGNAL_SET ? SHMEM_SIGNAL_SET : SHMEM_SIGNAL_ADD, pe);
        else
            Scope::put(payload, box->source, nbytes, pe, way != QUIET_P);
    }

    __device__ void send(uint64_t round, int pe)
    {
        send_payload(round, pe);
        // Any thread of the scope may speak for it.
        if (way == SIGNAL_SET || way == SIGNAL_ADD || way == PACKETS || rank != Scope::size() - 1)
            return;
        way == QUIET_P ? shmem_quiet() : shmem_fence();
        if (way == FENCE_ADD)
            shmem_uint64_atomic_add(&box->flag, 1, pe);
        else
            shmem_uint64_p(&box->flag, round, pe);
    }

    // Leaves the old message in this multiprocessor's cache, for a missing acquire to return.
    __device__ void cache_old_message()
    {
        const uint64_t *old = way == PACKETS ? (uint64_t *)box->packets : payload;
        uint64_t sum = 0;
        Scope::sync();
        for (int i = rank; i < (way == PACKETS ? 2 * words : words); i += Scope::size())
            sum += __ldca(old + i);
        if (sum == 1)
            sink = sum;
        Scope::sync();
    }

    __device__ void receive(uint64_t round, int pe)
    {
        cache_old_message();
        if (way == PACKETS)
            SCOPED(shmemx, packet_recv, payload, box->packets, words * sizeof *payload, round);
        else if (rank == 0 && (way == SIGNAL_SET || way == SIGNAL_ADD))
            KERNEL_CHECK(shmem_signal_wait_until(&box->flag, SHMEM_CMP_GE, round) == round);
        else if (rank == 0)
            shmem_uint64_wait_until(&box->flag, SHMEM_CMP_EQ, round);
        Scope::sync();
        // The end of a payload is the likeliest to be late.
        for (int i = words - 1 - rank; i >= 0; i -= Scope::size())
            KERNEL_CHECK(payload[i] == stamp(round, pe, i));
        Scope::sync();
    }
};

template <class Scope, Way way>
__global__ void __launch_bounds__(256) play(Mailbox *boxes, int rounds)
{
    Player<Scope, way> player(boxes);
    for (int round = 1; round <= rounds; round++) {
        for (int sender = 0; sender < 2; sender++) {
            if (sender == shmem_my_pe())
                player.send(round, 1 - sender);
            else
                player.receive(round, sender);
        }
    }
}

template <Way way> static void run()
{
    static Mailbox *boxes = zeroed<Mailbox>(PAIRS);
    int rounds = expect_mapped(pe_after(1)) ? MAPPED_ROUNDS : UNMAPPED_ROUNDS;
    play<ByWarp, way><<<PAIRS / 8, 8 * 32>>>(reset(boxes, PAIRS), rounds);
    finish_everywhere();
    play<ByThread, way><<<PAIRS / 32, 32>>>(reset(boxes, PAIRS), rounds);
    finish_everywhere();
}

int main(int, char **argv)
{
    shmem_init();
    CHECK_EQ(shmem_n_pes(), 2);
    run_cases(argv + 1, {{"fence-p", run<FENCE_P>},
                         {"fence-add", run<FENCE_ADD>},
                         {"quiet-p", run<QUIET_P>},
                         {"signal-set", run<SIGNAL_SET>},
                         {"signal-add", run<SIGNAL_ADD>},
                         {"words", run<WORDS>},
                         {"packets", run<PACKETS>}});
    shmem_finalize();
    return 0;
}

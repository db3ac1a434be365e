// Packets of any length and alignment, from and to each kind of buffer.
#include "buffers.cuh"
#include "calls.h"

const int LENGTHS = 13, TURNS = 4 * LENGTHS, GUARD = 16, PACKETS = 640;
const byte UNTOUCHED = 0xee;
// The flags cross the sign bit, where one is the complement of the one before.
const uint32_t FIRST_FLAG = 0x7ffffff0;
// They only grow, so the packet after the last has never been written.
static __constant__ size_t lengths[LENGTHS] = {1,  3,    7,    8,    9,    16,  17,
                                               31, 1023, 1024, 1025, 2051, 5001};

static __device__ void fill(const Buffer &buffer, byte *data, size_t nbytes, int salt)
{
    __syncthreads();
    for (size_t i = buffer.first(); i < nbytes; i += buffer.step())
        data[i] = pattern_byte(salt, i);
}

// Reuses the source's buffer, which must be free once it has been sent.
template <class Scope>
__device__ void receive(const Buffer &buffer, byte *bytes, const shmemx_packet_t *packets, int turn,
                        int salt)
{
    size_t nbytes = lengths[turn / 4], at = GUARD + (turn % 2 ? turn % 7 + 1 : 0);
    size_t end = at + nbytes + GUARD;
    for (size_t i = buffer.first(); i < end; i += buffer.step())
        bytes[i] = UNTOUCHED;
    SCOPED(shmemx, packet_recv, bytes + at, packets, nbytes, FIRST_FLAG + turn);
    for (size_t i = buffer.first(); i < end; i += buffer.step())
        KERNEL_CHECK(bytes[i] == (i - at < nbytes ? pattern_byte(salt, i - at) : UNTOUCHED));
    const volatile uint64_t *after = (const uint64_t *)(packets + SHMEMX_PACKET_COUNT(nbytes));
    KERNEL_CHECK(after[0] == 0 && after[1] == 0);
}

enum Way {
    PUT,
    PACK_TO_PEER,
    PACK_TO_OWN,
    PACK_TO_SHARED
};

// Both PEs send at once, so they alternate between two sets of packets.
template <class Scope> __global__ void exchange(Way way, Buffer buffer, shmemx_packet_t *two_sets)
{
    __shared__ shmemx_packet_t shared[2 * PACKETS];
    __align__(16) byte own[LOCAL_BYTES];
    byte *bytes = buffer.bytes(own);
    int me = shmem_my_pe(), pe = way == PUT || way == PACK_TO_PEER ? pe_after(1) : me;
    for (int i = threadIdx.x; i < 2 * PACKETS; i += blockDim.x)
        shared[i] = {};

    for (int turn = 0; turn < TURNS && lengths[turn / 4] + 3 * GUARD <= buffer.capacity; turn++) {
        size_t nbytes = lengths[turn / 4];
        shmemx_packet_t *packets = (way == PACK_TO_SHARED ? shared : two_sets) + turn % 2 * PACKETS;
        byte *source = bytes + (turn & 2 ? turn % 7 + 1 : 0);
        fill(buffer, source, nbytes, TURNS * me + turn);
        if (way == PUT)
            SCOPED(shmemx, packet_put, packets, source, nbytes, FIRST_FLAG + turn, pe);
        else
            SCOPED(shmemx, packet_pack,
                   pe == me ? packets : (shmemx_packet_t *)shmem_ptr(packets, pe), source, nbytes,
                   FIRST_FLAG + turn);
        receive<Scope>(buffer, bytes, packets, turn, TURNS * pe + turn);
    }
}

// Every launch zeroes the packets, and uses the same flags again.
static void check_way(Way way, shmemx_packet_t *two_sets)
{
    static std::vector<Buffer> buffers = every_buffer();
    CHECK_EQ(shmem_n_pes(), 2);
    for (const Buffer &buffer : buffers) {
        for_each_scope([&](auto scope) {
            using Scope = decltype(scope);
            exchange<Scope><<<1, threads_of<Scope>()>>>(way, buffer, reset(two_sets, 2 * PACKETS));
            finish_everywhere();
        });
    }
}

void check_packet_put()
{
    check_way(PUT, zeroed<shmemx_packet_t>(2 * PACKETS));
}

void check_packet_pack()
{
    check_way(PACK_TO_OWN, gpu_array<shmemx_packet_t>(2 * PACKETS));
    check_way(PACK_TO_SHARED, zeroed<shmemx_packet_t>(2 * PACKETS));
    if (expect_mapped(pe_after(1)))
        check_way(PACK_TO_PEER, zeroed<shmemx_packet_t>(2 * PACKETS));
}

const int SENDERS = 101, RECEIVERS = 77, THREADS = 48;

// Both groups span blocks, and one warp has threads of both. The senders are late.
static __global__ void pass_on(byte *dest, shmemx_packet_t *packets, const byte *source,
                               size_t nbytes, uint32_t flag, bool packs)
{
    unsigned thread = blockIdx.x * THREADS + threadIdx.x;
    if (thread < SENDERS) {
        unsigned rank = flag % 2 ? thread : SENDERS - 1 - thread;
        delay_us(50);
        if (packs)
            shmemx_packet_pack_threads(packets, source, nbytes, flag, rank, SENDERS);
        else
            shmemx_packet_put_threads(packets, source, nbytes, flag, pe_after(1), rank, SENDERS);
    } else if (thread < SENDERS + RECEIVERS) {
        shmemx_packet_recv_threads(dest, packets, nbytes, flag, thread - SENDERS, RECEIVERS);
    }
}

void check_packet_threads()
{
    const size_t most = 300007, room = most + 2 * GUARD;
    shmemx_packet_t *packets = zeroed<shmemx_packet_t>(SHMEMX_PACKET_COUNT(most));
    byte *dest = gpu_array<byte>(room);
    uint32_t flag = 0;
    for (byte *source : {zeroed<byte>(room), gpu_array<byte>(room)}) {
        for (size_t nbytes : {most, (size_t)5, KIB - 3, 8 * KIB, most - 8}) {
            for (bool packs : {false, false, true}) {
                size_t shift = ++flag % 4;
                upload(source + shift, pattern(nbytes, 100 * shmem_my_pe() + flag));
                pass_on<<<(SENDERS + RECEIVERS) / THREADS + 1, THREADS>>>(
                    reset(dest, room, UNTOUCHED) + GUARD - shift, packets, source + shift, nbytes,
                    flag, packs);
                finish_everywhere();
                std::vector<byte> expected(room, UNTOUCHED);
                fill_pattern(&expected[GUARD - shift], nbytes, 100 * pe_before(!packs) + flag);
                CHECK(download(dest, room) == expected);
            }
        }
    }
}

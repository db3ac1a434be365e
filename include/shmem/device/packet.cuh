// Packets; extensions/packets.h gives the contract. The threads of a call take packets in turn.
#ifndef SHMEMI_PACKET_CUH
#define SHMEMI_PACKET_CUH

#include "rma.cuh"

namespace shmemi
{

// Each of the two words is stored and loaded atomically.

SHMEMI_FAST void store_packet(shmemi_packet *place, uint64_t data, uint32_t flag)
{
    shmemi_packet packet = shmemi_packet_of(data, flag);
    asm volatile("st.relaxed.sys.v2.u64 [%0], {%1, %2};" ::"l"(place), "l"(packet.words[0]),
                 "l"(packet.words[1])
                 : "memory");
}

// With no branch before it, which would delay a lone thread's store.
SHMEMI_FAST void store_packet_if(bool wanted, shmemi_packet *place, uint64_t data, uint32_t flag)
{
    shmemi_packet packet = shmemi_packet_of(data, flag);
    asm volatile("{\n.reg .pred p;\nsetp.ne.u32 p, %3, 0;\n"
                 "@p st.relaxed.sys.global.v2.u64 [%0], {%1, %2};\n}" ::"l"(place),
                 "l"(packet.words[0]), "l"(packet.words[1]), "r"((unsigned)wanted)
                 : "memory");
}

struct LoadedPacket {
    uint32_t low, low_flag, high, high_flag;

    __device__ __forceinline__ explicit LoadedPacket(const shmemi_packet *place)
    {
        asm volatile("{\n.reg .b64 a, b;\nld.relaxed.sys.v2.b64 {a, b}, [%4];\n"
                     "mov.b64 {%0, %1}, a;\nmov.b64 {%2, %3}, b;\n}"
                     : "=r"(low), "=r"(low_flag), "=r"(high), "=r"(high_flag)
                     : "l"(place)
                     : "memory");
    }
    __device__ __forceinline__ bool has(uint32_t flag) const
    {
        return (low_flag == flag) & (high_flag == flag);
    }
    __device__ __forceinline__ uint64_t data() const { return (uint64_t)high << 32 | low; }
};

SHMEMI_RARE uint64_t spin_for_packet(const char *call, const shmemi_packet *place, uint32_t flag)
{
    SHMEMI_USE_ABI(spin_for_packet);
    keep_in_memory(call, flag);
    for (Spin spin;;) {
        LoadedPacket packet(place);
        if (packet.has(flag))
            return packet.data();
        if (is_due(spin) && gives_up(call, SHMEMI_AWAITING_PACKET, (uintptr_t)place, flag,
                                     packet.low_flag != flag ? packet.low_flag : packet.high_flag))
            return 0;
    }
}

SHMEMI_FAST bool receive_quickly(const shmemi_packet *place, uint32_t flag, uint64_t &data)
{
    return comes_quickly([&] {
        LoadedPacket packet(place);
        data = packet.data();
        return packet.has(flag);
    });
}

SHMEMI_FAST uint64_t await_packet(const char *call, const shmemi_packet *place, uint32_t flag)
{
    uint64_t data;
    return receive_quickly(place, flag, data) ? data : spin_for_packet(call, place, flag);
}

// The data of one packet, where `left` bytes remain of the buffer.

SHMEMI_FAST uint64_t read_data(const char *source, size_t left)
{
    if (left >= 8 && (uintptr_t)source % 8 == 0)
        return *(const uint64_t *)source;
    uint64_t data = 0;
#pragma unroll
    for (unsigned i = 0; i < 8; i++)
        if (i < left)
            data |= (uint64_t)(uint8_t)source[i] << 8 * i;
    return data;
}

SHMEMI_FAST void write_data(char *dest, size_t left, uint64_t data)
{
    if (left >= 8 && (uintptr_t)dest % 8 == 0) {
        *(uint64_t *)dest = data;
        return;
    }
#pragma unroll
    for (unsigned i = 0; i < 8; i++)
        if (i < left)
            dest[i] = (char)(data >> 8 * i);
}

SHMEMI_FAST void write_packets(shmemi_packet *dest, const void *source, size_t nbytes,
                               uint32_t flag, Share share)
{
#pragma unroll 1
    for (size_t i = share.rank; i * 8 < nbytes; i += share.size)
        store_packet(dest + i, read_data((const char *)source + i * 8, nbytes - i * 8), flag);
}

SHMEMI_FAST Share checked_share(const char *call, const shmemi_packet *packets, const void *plain,
                                size_t nbytes, uint32_t flag, bool sends, unsigned rank,
                                unsigned size)
{
    require_binding(call);
    if (flag == 0)
        fault(call, SHMEMI_FAULT_PACKET_FLAG);
    if (rank >= size)
        fault(call, SHMEMI_FAULT_RANK, rank, size);
    check_alignment(call, packets, sizeof *packets);
    if (nbytes && (!packets || !plain))
        fault(call, SHMEMI_FAULT_NULL_BUFFER, nbytes);
    return share_of(plain, sends, rank, size);
}

SHMEMI_FAST size_t packet_bytes(const char *call, size_t nbytes)
{
    return checked_bytes(call, shmemi_packet_count(nbytes), sizeof(shmemi_packet));
}

// For the calls whose packets need not be symmetric.
SHMEMI_FAST void check_bounds(const char *call, const shmemi_packet *packets, const void *plain,
                              size_t nbytes)
{
    if (nbytes == 0)
        return;
    keep_in_memory(call, plain, nbytes);
    check_local(call, packets, packet_bytes(call, nbytes));
    check_local(call, plain, nbytes);
}

// Only the data travels, and the target makes the packets.
SHMEMI_RARE void far_packets(const char *call, shmemi_packet *dest, const void *source,
                             size_t nbytes, uint32_t flag, int pe, unsigned rank, unsigned size)
{
    SHMEMI_USE_ABI(far_packets);
    shmemi_ring_request request = request_for(SHMEMI_RING_PUT_PACKETS, dest, source, nbytes, pe);
    request.detail.flag = flag;
    keep_in_memory(call, dest, rank, size, request);
    check_pe(call, request.pe);
    if (request.nbytes == 0)
        return;
    check_local(call, request.local, request.nbytes);
    locate(call, request, packet_bytes(call, request.nbytes));
    if (request.segment != SHMEMI_DEVICE_HEAP)
        fault(call, SHMEMI_FAULT_PACKET_HEAP, (uintptr_t)dest);
    request.place = place_of(request, true);
    post_together(call, request, true, rank, size);
}

SHMEMI_RARE void write_share(shmemi_packet *dest, const void *source, size_t nbytes, uint32_t flag,
                             Share share)
{
    SHMEMI_USE_ABI(write_share);
    write_packets(dest, source, nbytes, flag, share);
}

SHMEMI_RARE void receive_word(const char *call, char *dest, size_t left, const shmemi_packet *place,
                              uint32_t flag)
{
    SHMEMI_USE_ABI(receive_word);
    keep_in_memory(dest, left);
    uint64_t data = await_packet(call, place, flag);
    write_data(dest, left, data);
}

// The next three take any arguments, and run between the scope's two syncs.

SHMEMI_RARE void pack_slowly(const char *call, shmemi_packet *dest, const void *source,
                             size_t nbytes, uint32_t flag, unsigned rank, unsigned size)
{
    SHMEMI_USE_ABI(pack_slowly);
    keep_in_memory(call, dest, source, nbytes, flag);
    Share share = checked_share(call, dest, source, nbytes, flag, true, rank, size);
    keep_in_memory(share);
    check_bounds(call, dest, source, nbytes);
    if (!share.idle)
        write_share(dest, source, nbytes, flag, share);
}

SHMEMI_RARE void put_packets_slowly(const char *call, shmemi_packet *dest, const void *source,
                                    size_t nbytes, uint32_t flag, int pe, unsigned rank,
                                    unsigned size)
{
    SHMEMI_USE_ABI(put_packets_slowly);
    keep_in_memory(call, dest, source, nbytes, flag, pe);
    Share share = checked_share(call, dest, source, nbytes, flag, true, rank, size);
    if (share.idle)
        return;
    keep_in_memory(share);
    if (char *remote = near_side(dest, packet_bytes(call, nbytes), source, nbytes, pe, SHMEMI_PUTS,
                                 share.rank))
        write_share((shmemi_packet *)remote, source, nbytes, flag, share);
    else
        far_packets(call, dest, source, nbytes, flag, pe, share.rank, share.size);
}

SHMEMI_RARE void receive_slowly(const char *call, void *dest, const shmemi_packet *source,
                                size_t nbytes, uint32_t flag, unsigned rank, unsigned size)
{
    SHMEMI_USE_ABI(receive_slowly);
    keep_in_memory(call, dest, source, nbytes, flag);
    Share share = checked_share(call, source, dest, nbytes, flag, false, rank, size);
    keep_in_memory(share);
    check_bounds(call, source, dest, nbytes);
    size_t at = share.rank * sizeof(uint64_t);
    keep_in_memory(at);
#pragma unroll 1
    for (; at < nbytes; at += share.size * sizeof(uint64_t))
        receive_word(call, (char *)dest + at, nbytes - at, source + at / 8, flag);
}

// The same for a lone thread's word, which travels in a register.

SHMEMI_RARE void put_word_slowly(const char *call, shmemi_packet *dest, uint64_t data,
                                 unsigned nbytes, uint32_t flag, int pe)
{
    SHMEMI_USE_ABI(put_word_slowly);
    put_packets_slowly(call, dest, &data, nbytes, flag, pe, 0, 1);
}

SHMEMI_RARE uint64_t receive_word_slowly(const char *call, const shmemi_packet *source,
                                         unsigned nbytes, uint32_t flag)
{
    SHMEMI_USE_ABI(receive_word_slowly);
    uint64_t data = 0;
    receive_slowly(call, &data, source, nbytes, flag, 0, 1);
    return data;
}

// Such data gets a path on which its address goes nowhere, so a variable can stay in a register.
template <class Scope> SHMEMI_FAST bool is_one_word(const void *plain, size_t nbytes)
{
    return Scope::is_lone && (nbytes == 8 || nbytes == 4) && plain &&
           ((uintptr_t)plain & (nbytes - 1)) == 0;
}

SHMEMI_FAST bool are_valid(const shmemi_packet *packets, uint32_t flag, unsigned rank,
                           unsigned size)
{
    return (state().n_pes != 0) & (flag != 0) & (rank < size) & (packets != nullptr) &
           ((uintptr_t)packets % sizeof *packets == 0);
}

// Whether the arguments are valid, and the data is whole words that all threads share, one each.
SHMEMI_FAST bool is_word_each(const shmemi_packet *packets, const void *plain, size_t nbytes,
                              uint32_t flag, unsigned rank, unsigned size)
{
    return are_valid(packets, flag, rank, size) & (((uintptr_t)plain | nbytes) % 8 == 0) &
           (nbytes / 8 <= size) & is_plainly_usable(plain, nbytes) &
           is_plainly_usable(packets, 2 * nbytes) & !__isLocal(plain);
}

template <class Scope>
SHMEMI_FAST void packet_pack(const char *call, shmemi_packet *dest, const void *source,
                             size_t nbytes, uint32_t flag, unsigned rank = Scope::rank(),
                             unsigned size = Scope::size())
{
    set_apart();
    Scope::sync();
    dest = pinned(dest), source = pinned(source), nbytes = pinned(nbytes);
    if (!is_word_each(dest, source, nbytes, flag, rank, size))
        pack_slowly(call, dest, source, nbytes, flag, rank, size);
    else if (rank < nbytes / 8)
        store_packet(dest + rank, ((const uint64_t *)source)[rank], flag);
    Scope::sync();
}

template <class Scope>
SHMEMI_FAST void packet_put(const char *call, shmemi_packet *dest, const void *source,
                            size_t nbytes, uint32_t flag, int pe, unsigned rank = Scope::rank(),
                            unsigned size = Scope::size())
{
    if (is_one_word<Scope>(source, nbytes)) {
        uint64_t data = read_data((const char *)source, nbytes);
        bool common = in_run(pe) & is_near_word(dest) & (flag != 0);
        store_packet_if(common, copy_in_run(dest, pe), data, flag);
        if (__builtin_expect(!common, false))
            put_word_slowly(call, dest, data, nbytes, flag, pe);
        return;
    }
    set_apart();
    Scope::sync();
    dest = pinned(dest), source = pinned(source), nbytes = pinned(nbytes), pe = pinned(pe);
    bool common =
        is_word_each(dest, source, nbytes, flag, rank, size) & in_run(pe) & starts_in_heap(dest);
    if (__builtin_expect(!common, false))
        put_packets_slowly(call, dest, source, nbytes, flag, pe, rank, size);
    else if (rank < nbytes / 8)
        store_packet(as_global(copy_in_run(dest, pe)) + rank, ((const uint64_t *)source)[rank],
                     flag);
    Scope::sync();
}

template <class Scope>
SHMEMI_FAST void packet_recv(const char *call, void *dest, const shmemi_packet *source,
                             size_t nbytes, uint32_t flag, unsigned rank = Scope::rank(),
                             unsigned size = Scope::size())
{
    uint64_t data;
    if (is_one_word<Scope>(dest, nbytes)) {
        if (!__builtin_expect(are_valid(source, flag, rank, 1), true) ||
            !receive_quickly(source, flag, data))
            data = receive_word_slowly(call, source, nbytes, flag);
        write_data((char *)dest, nbytes, data);
        return;
    }
    set_apart();
    Scope::sync();
    dest = pinned(dest), source = pinned(source), nbytes = pinned(nbytes);
    bool common = is_word_each(source, dest, nbytes, flag, rank, size), idle = rank >= nbytes / 8;
    if (common && !idle && receive_quickly(source + rank, flag, data))
        ((uint64_t *)dest)[rank] = data;
    else if (!common || !idle)
        receive_slowly(call, dest, source, nbytes, flag, rank, size);
    Scope::sync();
}

} // namespace shmemi

#endif

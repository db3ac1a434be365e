// Strided puts and gets; rma.h gives the contract.
#ifndef SHMEMI_STRIDED_CUH
#define SHMEMI_STRIDED_CUH

#include "order.cuh"
#include "rma.cuh"

namespace shmemi
{

// The word `at` bytes into each row, several in flight.
template <class Source, class Word> SHMEMI_RARE void copy_column(const shmemi_copy &rows, size_t at)
{
    SHMEMI_USE_ABI(copy_column<Source, Word>);
    char *dest = rows.dest + at;
    const char *source = rows.source + at;
    size_t count = rows.rows, dest_pitch = rows.dest_pitch, source_pitch = rows.source_pitch;
    const int depth = (SHMEMI_INTERNAL_UNIT ? 4 : 2) / (sizeof(Word) < 16 ? 1 : 2);
#pragma unroll 1
    for (; count >= depth; count -= depth) {
        Word values[depth];
#pragma unroll
        for (int k = 0; k < depth; k++, source += source_pitch)
            values[k] = Source::load((const Word *)source);
#pragma unroll
        for (int k = 0; k < depth; k++, dest += dest_pitch)
            *(Word *)dest = values[k];
    }
#pragma unroll 1
    for (; count > 0; count--, source += source_pitch, dest += dest_pitch)
        *(Word *)dest = Source::load((const Word *)source);
}

// A thread's part in a strided copy: every so many rows, and of those every so many words.
struct Columns {
    shmemi_copy rows;
    unsigned word, step;
};

// The threads form a tile of the widest words that fit, as wide as a row if they can. False if that
// leaves this one nothing.
SHMEMI_RARE bool share_rows(const shmemi_copy &rows, unsigned rank, unsigned size,
                            OnStack<Columns> own_at)
{
    SHMEMI_USE_ABI(share_rows);
    Columns &own = *own_at;
    unsigned bits = low_bits(rows.dest, rows.source, rows.width) | (unsigned)rows.dest_pitch |
                    (unsigned)rows.source_pitch;
    unsigned shift = __ffs(bits | 16) - 1;
    unsigned across = ::min(rows.width >> shift, (size_t)size), down = size / across;
    unsigned row = rank / across, start = rank % across << shift;
    if (row >= down || row >= rows.rows)
        return false;
    own.word = 1 << shift;
    own.step = across << shift;
    own.rows.width = rows.width - start;
    own.rows.dest = rows.dest + row * rows.dest_pitch + start;
    own.rows.source = rows.source + row * rows.source_pitch + start;
    own.rows.dest_pitch = down * rows.dest_pitch;
    own.rows.source_pitch = down * rows.source_pitch;
    own.rows.rows = (rows.rows - row - 1) / down + 1;
    return true;
}

template <class Source>
SHMEMI_RARE void copy_rows(const shmemi_copy &rows, unsigned rank, unsigned size)
{
    SHMEMI_USE_ABI(copy_rows<Source>);
    Columns own;
    if (!share_rows(rows, rank, size, own))
        return;
#pragma unroll 1
    for (size_t at = 0; at < own.rows.width; at += own.step) {
        if (own.word == 16)
            copy_column<Source, uint4>(own.rows, at);
        else if (own.word == 8)
            copy_column<Source, uint64_t>(own.rows, at);
        else if (own.word == 4)
            copy_column<Source, uint32_t>(own.rows, at);
        else if (own.word == 2)
            copy_column<Source, uint16_t>(own.rows, at);
        else
            copy_column<Source, uint8_t>(own.rows, at);
    }
}

// A layout for pack() and unpack().
struct Strided {
    unsigned width;
    size_t pitch;

    __device__ __forceinline__ bool has_vectors(const char *local) const
    {
        return ((uintptr_t)local | width | pitch) % 16 == 0;
    }
    __device__ __forceinline__ size_t place_of(unsigned byte) const
    {
        return byte / width * pitch + byte % width;
    }
};

SHMEMI_RARE void start_at_row(OnStack<shmemi_ring_request> request_at, const shmemi_ring_rows &rows,
                              size_t row)
{
    SHMEMI_USE_ABI(start_at_row);
    shmemi_ring_request &request = *request_at;
    shmemi_ring_copy_request(&request, &rows.first);
    compiler_barrier();
    request.offset += row * rows.remote_pitch;
    request.local = (char *)request.local + row * rows.local_pitch;
}

// As many rows as fit travel packed in each slot.
SHMEMI_RARE void post_narrow_rows(const char *call, const shmemi_ring_rows &rows, unsigned rank,
                                  unsigned size)
{
    SHMEMI_USE_ABI(post_narrow_rows);
    unsigned width = rows.first.nbytes, batch = SHMEMI_RING_BOUNCE / width;
    size_t row = (size_t)rank * batch;
    keep_in_memory(call, size, width, batch, row);
#pragma unroll 1
    for (; row < rows.count; row += (size_t)size * batch) {
        shmemi_ring_request request;
        start_at_row(request, rows, row);
        request.verb = shmemi_ring_fetches(&request) ? SHMEMI_RING_GET_ROWS : SHMEMI_RING_PUT_ROWS;
        request.nbytes = ::min((size_t)batch, rows.count - row) * width;
        request.detail.rows = {width, rows.remote_pitch};
        post(call, request, Strided{width, rows.local_pitch}, true);
    }
}

SHMEMI_RARE void post_each_row(const char *call, const shmemi_ring_rows &rows, unsigned rank,
                               unsigned size)
{
    SHMEMI_USE_ABI(post_each_row);
    size_t row = rank;
    keep_in_memory(call, rank, size, row);
#pragma unroll 1
    for (; row < rows.count; row += size) {
        shmemi_ring_request request;
        start_at_row(request, rows, row);
        if (request.place != SHMEMI_RING_ON_HOST)
            request.place = place_of(request, false);
        post_together(call, request, false, 0, 1);
    }
    if (rank >= rows.count)
        return;
    shmemi_ring_producers *producers = &state().control->producers;
    if (shmemi_ring_fetches(&rows.first))
        await_tickets(call, shmemi_load_relaxed(&producers->posted));
    else
        await_sources(call, shmemi_load_relaxed(&producers->registered));
}

// The local rows are done with once all threads have returned. Their place is the slot, unless only
// the host reaches them.
SHMEMI_FAST void post_rows(const char *call, const shmemi_ring_rows &rows, unsigned rank,
                           unsigned size)
{
    if (rows.first.nbytes <= SHMEMI_RING_BOUNCE && rows.first.place == SHMEMI_RING_IN_SLOT)
        post_narrow_rows(call, rows, rank, size);
    else
        post_each_row(call, rows, rank, size);
}

SHMEMI_RARE size_t pitch_of(const char *call, ptrdiff_t stride, size_t bsize, size_t nblocks,
                            size_t element)
{
    SHMEMI_USE_ABI(pitch_of);
    if (nblocks > 1 && (stride < 1 || (size_t)stride < bsize))
        fault(call, SHMEMI_FAULT_STRIDE, stride, bsize);
    return checked_bytes(call, nblocks > 1 ? stride : bsize, element);
}

SHMEMI_RARE size_t extent_of(const char *call, size_t pitch, size_t nblocks, size_t width)
{
    SHMEMI_USE_ABI(extent_of);
    size_t extent = checked_bytes(call, nblocks - 1, pitch) + width;
    if (extent < width)
        fault(call, SHMEMI_FAULT_COUNT, nblocks, pitch);
    return extent;
}

// A call's arguments. There are too many for registers.
struct StridedCall {
    const char *call;
    void *dest;
    const void *source;
    ptrdiff_t dst, sst;
    size_t bsize, nblocks, element;
    int pe;
};

SHMEMI_RARE void far_rows(const char *call, const shmemi_copy &rows, bool sends, int pe,
                          size_t extent, unsigned rank, unsigned size)
{
    SHMEMI_USE_ABI(far_rows);
    shmemi_ring_rows far = {request_for(sends ? SHMEMI_RING_PUT : SHMEMI_RING_GET,
                                        sends ? rows.dest : rows.source,
                                        sends ? rows.source : rows.dest, rows.width, pe),
                            rows.rows, sends ? rows.source_pitch : rows.dest_pitch,
                            sends ? rows.dest_pitch : rows.source_pitch};
    keep_in_memory(call, rank, size);
    locate(call, far.first, extent);
    post_rows(call, far, rank, size);
}

// Checks the arguments, but for the symmetric address. Returns the bytes that they span there.
SHMEMI_RARE size_t describe_rows(OnStack<const StridedCall> given_at, bool sends, shmemi_copy &rows)
{
    SHMEMI_USE_ABI(describe_rows);
    const StridedCall &given = *given_at;
    rows.dest = (char *)given.dest;
    rows.source = (const char *)given.source;
    rows.rows = given.nblocks;
    rows.width = checked_bytes(given.call, given.bsize, given.element);
    rows.dest_pitch = pitch_of(given.call, given.dst, given.bsize, given.nblocks, given.element);
    rows.source_pitch = pitch_of(given.call, given.sst, given.bsize, given.nblocks, given.element);
    check_local(
        given.call, sends ? rows.source : rows.dest,
        extent_of(given.call, sends ? rows.source_pitch : rows.dest_pitch, rows.rows, rows.width));
    return extent_of(given.call, sends ? rows.dest_pitch : rows.source_pitch, rows.rows,
                     rows.width);
}

// Between the scope's two syncs.
template <class Scope, bool Sends>
SHMEMI_RARE void transfer_rows(OnStack<const StridedCall> given_at)
{
    SHMEMI_USE_ABI(transfer_rows<Scope, Sends>);
    const StridedCall &given = *given_at;
    check_pe(given.call, given.pe);
    Share share = share_of(Sends ? given.source : given.dest, Sends, Scope::rank(), Scope::size());
    if (share.idle || given.bsize == 0 || given.nblocks == 0)
        return;
    shmemi_copy rows;
    keep_in_memory(share);
    size_t extent = describe_rows(given, Sends, rows);
    keep_in_memory(extent);
    count_traffic(Sends ? SHMEMI_PUTS : SHMEMI_GETS, share.rank, given.pe, rows.width * rows.rows);
    char *remote =
        look_up_mapping(Sends ? rows.dest : rows.source, extent, given.pe, SHMEMI_UNCOUNTED);
    if (!remote) {
        far_rows(given.call, rows, Sends, given.pe, extent, share.rank, share.size);
    } else if (Sends) {
        rows.dest = remote;
        copy_rows<OwnSource>(rows, share.rank, share.size);
    } else {
        rows.source = remote;
        copy_rows<PeerSource>(rows, share.rank, share.size);
    }
}

template <class Scope, bool Sends>
SHMEMI_FAST void strided(const char *call, void *dest, const void *source, ptrdiff_t dst,
                         ptrdiff_t sst, size_t bsize, size_t nblocks, size_t element, int pe)
{
    set_apart();
    const StridedCall given = {call, dest, source, dst, sst, bsize, nblocks, element, pe};
    Scope::sync();
    transfer_rows<Scope, Sends>(given);
    Scope::sync();
}

template <class Scope>
SHMEMI_FAST void ibput(const char *call, void *dest, const void *source, ptrdiff_t dst,
                       ptrdiff_t sst, size_t bsize, size_t nblocks, size_t element, int pe)
{
    strided<Scope, true>(call, dest, source, dst, sst, bsize, nblocks, element, pe);
}

template <class Scope>
SHMEMI_FAST void ibget(const char *call, void *dest, const void *source, ptrdiff_t dst,
                       ptrdiff_t sst, size_t bsize, size_t nblocks, size_t element, int pe)
{
    strided<Scope, false>(call, dest, source, dst, sst, bsize, nblocks, element, pe);
}

} // namespace shmemi

#endif

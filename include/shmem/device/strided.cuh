// Strided puts and gets; rma.h gives the contract.
#ifndef SHMEMI_STRIDED_CUH
#define SHMEMI_STRIDED_CUH

#include "order.cuh"
#include "rma.cuh"

namespace shmemi
{

// The threads form a tile, as wide as a row if they can, and each has several rows in flight.
template <class Source, class Word>
SHMEMI_FAST void copy_rows_in(const shmemi_copy &rows, unsigned rank, unsigned size)
{
    const int depth = sizeof(Word) < 16 ? 4 : 2;
    unsigned across = ::min(rows.width / sizeof(Word), (size_t)size), down = size / across;
    if (rank >= across * down)
        return;
#pragma unroll 1
    for (size_t row = rank / across; row < rows.rows; row += (size_t)depth * down) {
#pragma unroll 1
        for (size_t at = rank % across * sizeof(Word); at < rows.width;
             at += across * sizeof(Word)) {
            Word values[depth] = {};
#pragma unroll
            for (int k = 0; k < depth; k++)
                if (k * down < rows.rows - row)
                    values[k] = Source::load(
                        (const Word *)(rows.source + (row + k * down) * rows.source_pitch + at));
#pragma unroll
            for (int k = 0; k < depth; k++)
                if (k * down < rows.rows - row)
                    *(Word *)(rows.dest + (row + k * down) * rows.dest_pitch + at) = values[k];
        }
    }
}

template <class Source>
SHMEMI_RARE void copy_rows(const shmemi_copy &rows, unsigned rank, unsigned size)
{
    size_t bits = (uintptr_t)rows.dest | (uintptr_t)rows.source | rows.width | rows.dest_pitch |
                  rows.source_pitch;
    if (bits % 16 == 0)
        copy_rows_in<Source, uint4>(rows, rank, size);
    else if (bits % 8 == 0)
        copy_rows_in<Source, uint64_t>(rows, rank, size);
    else if (bits % 4 == 0)
        copy_rows_in<Source, uint32_t>(rows, rank, size);
    else if (bits % 2 == 0)
        copy_rows_in<Source, uint16_t>(rows, rank, size);
    else
        copy_rows_in<Source, uint8_t>(rows, rank, size);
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

SHMEMI_FAST shmemi_ring_request request_from(const shmemi_ring_rows &rows, size_t row)
{
    shmemi_ring_request request = rows.first;
    request.offset += row * rows.remote_pitch;
    request.local = (char *)request.local + row * rows.local_pitch;
    return request;
}

// As many rows as fit travel packed in each slot.
SHMEMI_RARE void post_narrow_rows(const char *call, const shmemi_ring_rows &rows, unsigned rank,
                                  unsigned size)
{
    unsigned width = rows.first.nbytes, batch = SHMEMI_RING_BOUNCE / width;
#pragma unroll 1
    for (size_t row = (size_t)rank * batch; row < rows.count; row += (size_t)size * batch) {
        shmemi_ring_request request = request_from(rows, row);
        request.verb = shmemi_ring_fetches(&request) ? SHMEMI_RING_GET_ROWS : SHMEMI_RING_PUT_ROWS;
        request.nbytes = ::min((size_t)batch, rows.count - row) * width;
        request.detail.rows = {width, rows.remote_pitch};
        Strided layout = {width, rows.local_pitch};
        keep_in_memory(request);
        keep_in_memory(layout);
        post(call, request, layout, true);
    }
}

SHMEMI_RARE void post_each_row(const char *call, const shmemi_ring_rows &rows, unsigned rank,
                               unsigned size)
{
    size_t row = rank;
    keep_in_memory(row);
#pragma unroll 1
    for (; row < rows.count; row += size) {
        shmemi_ring_request request = request_from(rows, row);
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
        await_sources(call, shmemi_load_relaxed(&producers->lent));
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

SHMEMI_FAST size_t pitch_of(const char *call, ptrdiff_t stride, size_t bsize, size_t nblocks,
                            size_t element)
{
    if (nblocks > 1 && (stride < 1 || (size_t)stride < bsize))
        fault(call, SHMEMI_FAULT_STRIDE, stride, bsize);
    return checked_bytes(call, nblocks > 1 ? stride : bsize, element);
}

SHMEMI_FAST size_t extent_of(const char *call, size_t pitch, size_t nblocks, size_t width)
{
    size_t extent = checked_bytes(call, nblocks - 1, pitch) + width;
    if (extent < width)
        fault(call, SHMEMI_FAULT_COUNT, nblocks, pitch);
    return extent;
}

// Checks the addresses. Returns true with the mapped side put into `rows`, or false with `far` set.
SHMEMI_RARE bool locate_rows(const char *call, shmemi_copy &rows, bool sends, int pe,
                             shmemi_ring_rows &far, unsigned rank)
{
    count_traffic(sends ? SHMEMI_PUTS : SHMEMI_GETS, rank, pe, rows.width * rows.rows);
    const char *symmetric = sends ? rows.dest : rows.source,
               *local = sends ? rows.source : rows.dest;
    far.count = rows.rows;
    far.local_pitch = sends ? rows.source_pitch : rows.dest_pitch;
    far.remote_pitch = sends ? rows.dest_pitch : rows.source_pitch;
    check_local(call, local, extent_of(call, far.local_pitch, rows.rows, rows.width));
    far.first = request_for(call, sends ? SHMEMI_RING_PUT : SHMEMI_RING_GET, symmetric,
                            extent_of(call, far.remote_pitch, rows.rows, rows.width), local,
                            rows.width, pe);
    if (far.first.segment != SHMEMI_DEVICE_HEAP || !is_mapped(pe))
        return false;
    ptrdiff_t distance = strides(state().peer_distances[pe]);
    if (sends)
        rows.dest += distance;
    else
        rows.source += distance;
    return true;
}

template <class Scope, class Source>
SHMEMI_FAST void strided(const char *call, bool sends, void *dest, const void *source,
                         ptrdiff_t dst, ptrdiff_t sst, size_t bsize, size_t nblocks, size_t element,
                         int pe)
{
    check_pe(call, pe);
    Share share = share_of(sends ? source : dest, sends, Scope::rank(), Scope::size());
    Scope::sync();
    if (!share.idle && bsize > 0 && nblocks > 0) {
        shmemi_copy rows = {(char *)dest,
                            (const char *)source,
                            checked_bytes(call, bsize, element),
                            nblocks,
                            pitch_of(call, dst, bsize, nblocks, element),
                            pitch_of(call, sst, bsize, nblocks, element)};
        shmemi_ring_rows far;
        if (locate_rows(call, rows, sends, pe, far, share.rank))
            copy_rows<Source>(rows, share.rank, share.size);
        else
            post_rows(call, far, share.rank, share.size);
    }
    Scope::sync();
}

template <class Scope>
SHMEMI_FAST void ibput(const char *call, void *dest, const void *source, ptrdiff_t dst,
                       ptrdiff_t sst, size_t bsize, size_t nblocks, size_t element, int pe)
{
    strided<Scope, OwnSource>(call, true, dest, source, dst, sst, bsize, nblocks, element, pe);
}

template <class Scope>
SHMEMI_FAST void ibget(const char *call, void *dest, const void *source, ptrdiff_t dst,
                       ptrdiff_t sst, size_t bsize, size_t nblocks, size_t element, int pe)
{
    strided<Scope, PeerSource>(call, false, dest, source, dst, sst, bsize, nblocks, element, pe);
}

} // namespace shmemi

#endif

// Transfers by the multiprocessor's bulk copy engine; extensions/bulk.h gives the contract.
#ifndef SHMEMI_BULK_CUH
#define SHMEMI_BULK_CUH

#include "rma.cuh"

namespace shmemi
{

const size_t LEAST_BULK_BUFFER = 1024;

#if __CUDA_ARCH__ >= 900

// Orders the engine's accesses against ordinary ones.
SHMEMI_FAST void fence_engine()
{
    asm volatile("fence.proxy.async;" ::: "memory");
}

// A ring of pieces in shared memory, each with a barrier that counts its bytes in. One thread
// drives it: all pieces but one are being loaded while that one is stored.
class BulkRing
{
  public:
    __device__ __forceinline__ BulkRing(void *buffer, unsigned buffer_bytes)
    {
        unsigned start = __cvta_generic_to_shared(buffer);
        barriers = (start + 7) & ~7u;
        pieces = (barriers + 8 * MOST_PIECES + LINE - 1) & ~(LINE - 1);
        count = ::max(LEAST_PIECES, ::min(2 + buffer_bytes / BYTES_PER_EXTRA_PIECE, MOST_PIECES));
        piece_bytes = (start + buffer_bytes - pieces) / count & ~(LINE - 1);
    }

    // All three are multiples of 16.
    __device__ __forceinline__ void copy(char *const &dest, const char *source, size_t nbytes) const
    {
#pragma unroll 1
        for (unsigned i = 0; i < count; i++)
            asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(barrier(i)) : "memory");
        fence_engine();

        size_t loaded = 0;
#pragma unroll 1
        for (unsigned i = 0; i + 1 < count && loaded < nbytes; i++, loaded += piece_bytes)
            load(i, source + loaded, nbytes - loaded);
        unsigned full = 0, free = count - 1, lap = 0;
#pragma unroll 1
        for (size_t stored = 0; stored < nbytes; stored += piece_bytes, loaded += piece_bytes) {
            store(full, lap, dest + stored, nbytes - stored);
            if (loaded < nbytes)
                load(free, source + loaded, nbytes - loaded);
            free = full++;
            lap ^= full == count;
            full = full == count ? 0 : full;
        }
        asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");

#pragma unroll 1
        for (unsigned i = 0; i < count; i++)
            asm volatile("mbarrier.inval.shared::cta.b64 [%0];" ::"r"(barrier(i)) : "memory");
        fence_engine();
    }

  private:
    // More pieces keep more of the buffer in flight, but each takes the thread about 0.2 us.
    static const unsigned BYTES_PER_EXTRA_PIECE = 16 * 1024;
    static const unsigned LEAST_PIECES = 3, MOST_PIECES = 8, LINE = 128;
    unsigned barriers, pieces, count, piece_bytes;

    __device__ __forceinline__ unsigned barrier(unsigned i) const
    {
        return barriers + 8 * i;
    }
    __device__ __forceinline__ unsigned piece(unsigned i) const
    {
        return pieces + piece_bytes * i;
    }
    __device__ __forceinline__ unsigned next_bytes(size_t left) const
    {
        return ::min(left, (size_t)piece_bytes);
    }

    __device__ __forceinline__ void load(unsigned i, const char *source, size_t left) const
    {
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%3], %2;\n"
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208
                     // On sm_120 the cluster's form is a call into the driver.
                     "cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes"
#else
                     "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
#endif
                     " [%0], [%1], %2, [%3];" ::"r"(piece(i)),
                     "l"(source), "r"(next_bytes(left)), "r"(barrier(i))
                     : "memory");
    }

    // On return, the piece before this one is free.
    __device__ __forceinline__ void store(unsigned i, unsigned lap, char *dest, size_t left) const
    {
        unsigned arrived;
        do
            asm volatile("{\n.reg .pred p;\nmbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2;\n"
                         "selp.u32 %0, 1, 0, p;\n}"
                         : "=r"(arrived)
                         : "r"(barrier(i)), "r"(lap)
                         : "memory");
        while (!arrived);
        asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;\n"
                     "cp.async.bulk.commit_group;\n"
                     "cp.async.bulk.wait_group.read 1;" ::"l"(dest),
                     "r"(piece(i)), "r"(next_bytes(left))
                     : "memory");
    }
};

SHMEMI_RARE void copy_by_engine(char *dest, const char *source, size_t nbytes, void *buffer,
                                unsigned buffer_bytes)
{
    SHMEMI_USE_ABI(copy_by_engine);
    BulkRing ring(buffer, buffer_bytes);
    keep_in_memory(dest);
    ring.copy(dest, source, nbytes);
    // The engine's stores pass this multiprocessor's cache by.
    fence_acquire();
}

#endif

struct BulkCopier {
    void *buffer;
    unsigned buffer_bytes;

    template <class Scope, class Source>
    __device__ __forceinline__ void run(char *dest, const char *source, size_t nbytes,
                                        Share share) const
    {
#if __CUDA_ARCH__ >= 900
        // Below this, plain loads and stores take less than the engine's fences.
        const size_t least_bytes = 512 * Scope::lanes;
        if (nbytes > least_bytes && ((uintptr_t)dest ^ (uintptr_t)source) % 16 == 0 &&
            __isGlobal(dest) && __isGlobal(source)) {
            unsigned head = -(uintptr_t)dest % 16;
            size_t middle = (nbytes - head) & ~(size_t)15, tail = head + middle;
            keep_in_memory(dest, source, nbytes, head, middle, tail, share);
            copy_ragged<Source>(dest, source, head, share.rank, share.size);
            copy_ragged<Source>(dest + tail, source + tail, nbytes - tail, share.rank, share.size);
            if (share.rank == 0)
                copy_by_engine(dest + head, source + head, middle, buffer, buffer_bytes);
            return;
        }
#endif
        copy_share<Scope, Source>(dest, source, nbytes, share);
    }
};

SHMEMI_FAST bool lies_in_shared(const void *buffer, size_t nbytes)
{
    if (!buffer || !__isShared(buffer))
        return false;
    unsigned end, start = 0;
#if __CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1201
    // Only this size counts what the system reserves. The upper bits name a cluster's block.
    asm("mov.u32 %0, %%aggr_smem_size;" : "=r"(end));
    start = __cvta_generic_to_shared(buffer) & 0xffffff;
#else
    asm("mov.u32 %0, %%total_smem_size;" : "=r"(end));
#endif
    return shmemi_fits(start, nbytes, end);
}

SHMEMI_FAST unsigned checked_buffer(const char *call, void *buffer, size_t buffer_bytes)
{
    if (buffer_bytes < LEAST_BULK_BUFFER || !lies_in_shared(buffer, buffer_bytes))
        fault(call, SHMEMI_FAULT_BULK_BUFFER, (uintptr_t)buffer, buffer_bytes, LEAST_BULK_BUFFER);
    return buffer_bytes;
}

template <class Scope, shmemi_ring_verb Verb>
SHMEMI_RARE void transfer_in_bulk(const char *call, const void *symmetric, const void *local,
                                  size_t nbytes, int pe, void *buffer, unsigned buffer_bytes)
{
    SHMEMI_USE_ABI(transfer_in_bulk<Scope, Verb>);
    BulkCopier copier = {buffer, buffer_bytes};
    keep_in_memory(copier);
    Scope::sync();
    transfer_by<Scope, Verb>(copier, call, symmetric, local, nbytes, pe, true);
    Scope::sync();
}

template <class Scope>
SHMEMI_FAST void put_bulk(const char *call, void *dest, const void *source, size_t nbytes, int pe,
                          void *buffer, size_t buffer_bytes)
{
    transfer_in_bulk<Scope, SHMEMI_RING_PUT>(call, dest, source, nbytes, pe, buffer,
                                             checked_buffer(call, buffer, buffer_bytes));
}

template <class Scope>
SHMEMI_FAST void get_bulk(const char *call, void *dest, const void *source, size_t nbytes, int pe,
                          void *buffer, size_t buffer_bytes)
{
    transfer_in_bulk<Scope, SHMEMI_RING_GET>(call, source, dest, nbytes, pe, buffer,
                                             checked_buffer(call, buffer, buffer_bytes));
}

} // namespace shmemi

#endif

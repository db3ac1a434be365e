// A buffer in each kind of memory that a collective may be given.
#ifndef TEST_BUFFERS_CUH
#define TEST_BUFFERS_CUH

#include "gpu/kernels/kernels.cuh"

enum Memory {
    SYMMETRIC,
    SHIFTED, // in the device heap, at an offset of the PE's own
    ORDINARY,
    PINNED,
    PAGEABLE,
    MEMORIES
};

class Buffers
{
  public:
    explicit Buffers(size_t nbytes)
        : pageable(nbytes),
          heap((byte *)symmetric(nbytes + shmem_n_pes() * SHIFT_BYTES, SHMEMX_MALLOC_DEVICE)),
          ordinary(gpu_array<byte>(nbytes))
    {
        CUDA(cudaMallocHost(&pinned, nbytes));
    }

    byte *in(Memory memory)
    {
        byte *starts[] = {heap, heap + shmem_my_pe() * SHIFT_BYTES, ordinary, pinned,
                          pageable.data()};
        return starts[memory];
    }

    // Kernels cannot reach pageable memory, so they use the same offset in ordinary memory.
    byte *for_kernels(byte *address)
    {
        size_t offset = (uintptr_t)address - (uintptr_t)pageable.data();
        return offset < pageable.size() ? ordinary + offset : address;
    }

  private:
    static const size_t SHIFT_BYTES = 48;
    std::vector<byte> pageable;
    byte *heap, *ordinary, *pinned;
};

// Half of the time, all PEs have the same kind.
static inline Memory draw_memory(uint64_t *random, Memory end)
{
    uint64_t salt = random_below(random, UINT32_MAX);
    return Memory(scramble(salt + (salt % 2 ? shmem_my_pe() : 0)) % end);
}

#endif

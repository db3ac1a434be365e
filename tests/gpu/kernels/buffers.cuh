// The kinds of memory that can be the local side of a kernel's transfer.
#ifndef TEST_BUFFERS_CUH
#define TEST_BUFFERS_CUH

#include "kernels.cuh"

const size_t GLOBAL_BYTES = 48 * KIB, SHARED_BYTES = 16 * KIB, LOCAL_BYTES = 2560;
const int MOST_BUFFER_BLOCKS = 16;

struct Buffer {
    enum {
        GLOBAL,
        SHARED,
        LOCAL
    } kind;
    size_t capacity;
    byte *global;

    // This block's bytes. `own` is the calling thread's array of LOCAL_BYTES.
    __device__ byte *bytes(byte *own) const
    {
        __shared__ __align__(16) byte shared[SHARED_BYTES];
        return kind == LOCAL ? own : kind == SHARED ? shared : global + blockIdx.x * capacity;
    }

    // A block's threads divide the work on a buffer, unless each has its own.
    __device__ unsigned first() const { return kind == LOCAL ? 0 : threadIdx.x; }
    __device__ unsigned step() const { return kind == LOCAL ? 1 : blockDim.x; }
};

static inline std::vector<Buffer> every_buffer()
{
    const size_t nbytes = MOST_BUFFER_BLOCKS * GLOBAL_BYTES;
    // Otherwise a launch would grow the stacks, while another PE's kernel waits for it.
    CUDA(cudaDeviceSetLimit(cudaLimitStackSize, LOCAL_BYTES + KIB));
    return {{Buffer::GLOBAL, GLOBAL_BYTES, gpu_array<byte>(nbytes)},
            {Buffer::GLOBAL, GLOBAL_BYTES, zeroed<byte>(nbytes)},
            {Buffer::SHARED, SHARED_BYTES, nullptr},
            {Buffer::LOCAL, LOCAL_BYTES, nullptr}};
}

#endif

#include "exchange.hpp"

#include <shmem/extensions/multisplit.hpp>

namespace
{

void check(cudaError_t error)
{
    if (error != cudaSuccess)
        fail(cudaGetErrorString(error));
}

struct Gpu : Backend {
    void *storage = nullptr;
    size_t storage_bytes = 0;

    Gpu() : Backend("GPU", SHMEMX_MALLOC_DEVICE)
    {
        shmemx_device_init();
        check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    }

    ~Gpu() override
    {
        cudaFree(storage);
        cudaStreamDestroy(stream);
    }

    void copy(void *dest, const void *source, size_t nbytes) override
    {
        finish();
        check(cudaMemcpyAsync(dest, source, nbytes, cudaMemcpyDefault, stream));
        finish();
    }

    int multisplit(Key *runs, size_t *counts, const Key *keys, size_t nelems, int *status) override
    {
        int pes = shmem_n_pes();
        // Only the untimed first run allocates.
        if (size_t needed = shmemx_multisplit_storage_size(nelems, pes); needed > storage_bytes) {
            check(cudaFree(storage));
            check(cudaMalloc(&storage, needed));
            storage_bytes = needed;
        }
        return shmemx_multisplit_on_stream(runs, counts, keys, nelems, pes, OwnerOf{uint64_t(pes)},
                                           storage, storage_bytes, status, stream);
    }

    void finish() override { check(cudaStreamSynchronize(stream)); }
};

} // namespace

bool gpu_is_present()
{
    int count = 0;
    return cudaGetDeviceCount(&count) == cudaSuccess && count > 0;
}

std::unique_ptr<Backend> gpu_backend()
{
    return std::make_unique<Gpu>();
}

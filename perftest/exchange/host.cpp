#include "exchange.hpp"

#include <shmem/extensions/multisplit.hpp>

namespace
{

struct Host : Backend {
    Host() : Backend("host", SHMEMX_MALLOC_HOST) {}

    void copy(void *dest, const void *source, size_t nbytes) override
    {
        std::copy_n(static_cast<const char *>(source), nbytes, static_cast<char *>(dest));
    }

    int multisplit(Key *runs, size_t *counts, const Key *keys, size_t nelems, int *) override
    {
        int pes = shmem_n_pes();
        return shmemx_multisplit(runs, counts, keys, nelems, pes, OwnerOf{uint64_t(pes)});
    }

    void finish() override {}
};

} // namespace

std::unique_ptr<Backend> host_backend()
{
    return std::make_unique<Host>();
}

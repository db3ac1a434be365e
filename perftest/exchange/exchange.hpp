// What the files of the exchange benchmark share.
#ifndef EXCHANGE_HPP
#define EXCHANGE_HPP

// No kernel here calls the library, and its device code is slow to compile.
#define SHMEM_NO_DEVICE_API
#include <shmemx.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#ifdef __CUDACC__
#define HOST_DEVICE __host__ __device__
#else
#define HOST_DEVICE
#endif

using Key = uint64_t;

struct OwnerOf {
    uint64_t pes;

    HOST_DEVICE int operator()(Key key) const { return static_cast<int>((key >> 32) * pes >> 32); }
};

enum class Pattern {
    all2all,
    all2all_async,
    broadcast,
    scatter_gather
};

struct Options {
    Pattern pattern;
    const char *name;
    std::vector<const char *> plans;
    size_t keys_per_pe = size_t(1) << 22;
    double memory_factor = 1.5;
    int repeats = 5;
    bool host_only = false;
};

// It exits after --help, or a mistake.
Options parse_options(int argc, char **argv);

// Ends the job.
[[noreturn]] void fail(const std::string &cause);

// Where the keys are, and what works on them. Calls may only enqueue their work, except for copy.
struct Backend {
    const char *name;
    long heap;                     // a hint for shmem_malloc_with_hints
    CUstream_st *stream = nullptr; // null on the host

    Backend(const char *its_name, long its_heap) : name(its_name), heap(its_heap) {}
    virtual ~Backend() = default;
    virtual void copy(void *dest, const void *source, size_t nbytes) = 0;
    virtual int multisplit(Key *runs, size_t *counts, const Key *keys, size_t nelems,
                           int *status) = 0;
    virtual void finish() = 0;
};

std::unique_ptr<Backend> host_backend();
bool gpu_is_present();
// Collective.
std::unique_ptr<Backend> gpu_backend();

void run_exchange(const Options &options, Backend &backend);

#endif

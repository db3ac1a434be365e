#include "exchange.hpp"

#include <shmem/extensions/allreduce.hpp>

#include <array>
#include <functional>

void fail(const std::string &cause)
{
    std::fprintf(stderr, "exchange: PE %d: %s\n", shmem_my_pe(), cause.c_str());
    shmem_global_exit(EXIT_FAILURE);
    std::abort();
}

int main(int argc, char **argv)
{
    Options options = parse_options(argc, argv);
    shmem_init();
    std::array<bool, 1> use_gpu = {!options.host_only && gpu_is_present()};
    shmemx_allreduce(SHMEM_TEAM_WORLD, use_gpu, std::logical_and<>(), shmemx_commutative);
    try {
        run_exchange(options, *(use_gpu[0] ? gpu_backend() : host_backend()));
    } catch (const std::bad_alloc &) {
        fail("there is not enough host memory; lower --size");
    }
    shmem_finalize();
}

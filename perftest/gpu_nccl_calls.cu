// Collectives on a stream, by NCCL. Causeway only starts the job and gathers the times.
#include "collective.h"
#include "gpu.cuh"

#include <map>
#include <nccl.h>

namespace gpu
{

static std::map<void *, ncclWindow_t> windows;

static void check(ncclResult_t result)
{
    if (result != ncclSuccess)
        bench_fail("NCCL: %s", ncclGetErrorString(result));
}

// Ranks that share a GPU hang unless all their blocks are resident.
static int most_blocks()
{
    int gpus, multiprocessors, blocks = 64;
    check(cudaGetDeviceCount(&gpus));
    check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
    while (blocks > 1 && blocks * shmem_n_pes() > gpus * multiprocessors)
        blocks /= 2;
    return blocks;
}

static ncclComm_t communicator()
{
    static ncclComm_t world;
    static ncclUniqueId id;
    if (world)
        return world;
    if (shmem_my_pe() == 0)
        check(ncclGetUniqueId(&id));
    shmem_broadcastmem(SHMEM_TEAM_WORLD, &id, &id, sizeof id, 0);
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.maxCTAs = most_blocks();
    check(ncclCommInitRankConfig(&world, shmem_n_pes(), id, shmem_my_pe(), &config));
    return world;
}

// Unless it is to be ordinary, it is a symmetric window.
void *new_buffer(const options *chosen, size_t nbytes)
{
    void *buffer;
    ncclComm_t world = communicator();
    if (chosen->ordinary) {
        check(cudaMalloc(&buffer, nbytes));
        return buffer;
    }
    check(ncclMemAlloc(&buffer, nbytes));
    check(ncclCommWindowRegister(world, buffer, nbytes, &windows[buffer], NCCL_WIN_COLL_SYMMETRIC));
    return buffer;
}

void free_buffer(const options *chosen, void *buffer)
{
    if (chosen->ordinary)
        return check(cudaFree(buffer));
    check(ncclCommWindowDeregister(communicator(), windows[buffer]));
    check(ncclMemFree(buffer));
}

static ncclResult_t enqueue(const collective *work)
{
    ncclComm_t world = communicator();
    float *dest = work->dest, *source = work->source;
    ncclDataType_t type = work->type == TYPE_float ? ncclFloat : ncclBfloat16;
    if (work->type != TYPE_float && work->type != TYPE_bfloat16)
        bench_fail("NCCL is measured on float and bfloat16 only");
    switch (work->kind) {
    case BROADCAST:
        return ncclBroadcast(source, dest, work->count, type, BENCH_ROOT, world, stream);
    case FIXED_COLLECT:
        return ncclAllGather(source, dest, work->count, type, world, stream);
    case ALL_TO_ALL:
        return ncclAlltoAll(source, dest, work->count, type, world, stream);
    case SUM:
        return ncclAllReduce(source, dest, work->count, type, ncclSum, world, stream);
    case REDUCE_SCATTER:
        return ncclReduceScatter(source, dest, work->count, type, ncclSum, world, stream);
    default:
        bench_fail("NCCL lacks %s", collective_names[work->kind]);
    }
}

double stream_collectives(const collective *work, size_t iterations)
{
    return time_calls(work->chosen, iterations, [&] { check(enqueue(work)); });
}

} // namespace gpu

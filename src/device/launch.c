/* Launching the library's kernels, and choosing their shapes. */
#include "device/bound.h"

#include "common/basics.h"

#include <stdlib.h>
#define TUNE(name, dflt) ({ static long v = -1; if (v < 0) v = getenv(name) ? atol(getenv(name)) : (dflt); (size_t)v; })

#define WARP 32
#define VECTOR_BYTES 16
#define COPY_THREADS TUNE("T_THREADS", 256)
#define LEAST_TILE TUNE("T_LEAST", 4096)
#define MOST_TILE TUNE("T_MOST", 32768)
/* Up to here, counting finished blocks costs a host call more than several blocks gain. */
#define MOST_FOR_ONE_BLOCK TUNE("T_ONE", 32768)
/* Beyond this the driver's copy is as fast, and between GPUs it leaves the multiprocessors free. */
#define MOST_FOR_STREAM_KERNEL TUNE("T_KERNEL", 4 << 20)

typedef struct {
    unsigned blocks, threads;
} shape;

static shape spread(shmemi_tiled_copy *copy)
{
    size_t share = shmemi_round_up(copy->nbytes / shmemi_bound.multiprocessors, LEAST_TILE);
    copy->tile = shmemi_max(LEAST_TILE, shmemi_min(share, MOST_TILE));
    return (shape){(copy->nbytes + copy->tile - 1) / copy->tile, COPY_THREADS};
}

static shape one_block(shmemi_tiled_copy *copy)
{
    const size_t most_threads = 1024;
    copy->tile = copy->nbytes;
    return (shape){1, shmemi_min(shmemi_round_up(copy->nbytes / VECTOR_BYTES / TUNE("T_PER", 2) + 1, WARP), most_threads)};
}

static shmemi_status launch(CUfunction kernel, shape grid, void **arguments, CUstream stream,
                            bool overlap)
{
    CUlaunchAttribute early = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                               .value.programmaticStreamSerializationAllowed = 1};
    CUlaunchConfig config = {grid.blocks, 1, 1, grid.threads, 1, 1, 0, stream, &early, overlap};
    return CU_FAILS(cuLaunchKernelEx, &config, kernel, arguments, NULL) ? SHMEMI_FAILED : SHMEMI_OK;
}

/* A graph gains nothing from overlap, and older drivers cannot capture it. */
static shmemi_status launch_on_users_stream(CUfunction kernel, shape grid, void **arguments,
                                            CUstream stream)
{
    CUstreamCaptureStatus capture;
    gpu_visit visit = shmemi_enter_gpu();
    shmemi_status status =
        CU_FAILS(cuStreamIsCapturing, stream, &capture)
            ? SHMEMI_FAILED
            : launch(kernel, grid, arguments, stream,
                     TUNE("T_PDL", 1) && shmemi_bound.kernels.overlap && capture == CU_STREAM_CAPTURE_STATUS_NONE);
    shmemi_leave_context(visit);
    return status;
}

shmemi_status shmemi_launch_claimed_copy(shmemi_claimed_copy job, CUstream stream)
{
    shape grid = job.copy.nbytes <= MOST_FOR_ONE_BLOCK ? one_block(&job.copy) : spread(&job.copy);
    return launch(shmemi_bound.kernels.claimed_copy, grid, (void *[]){&job}, stream, false);
}

shmemi_status shmemi_launch_copy(void *dest, const void *source, size_t nbytes, void *stream)
{
    if (nbytes <= MOST_FOR_STREAM_KERNEL) {
        shmemi_tiled_copy copy = {dest, source, nbytes, 0};
        shape grid = nbytes <= LEAST_TILE ? one_block(&copy) : spread(&copy);
        return launch_on_users_stream(shmemi_bound.kernels.copy, grid, (void *[]){&copy}, stream);
    }
    gpu_visit visit = shmemi_enter_gpu();
    bool failed = CU_FAILS(cuMemcpyAsync, CU_ADDRESS(dest), CU_ADDRESS(source), nbytes, stream);
    shmemi_leave_context(visit);
    return failed ? SHMEMI_FAILED : SHMEMI_OK;
}

shmemi_status shmemi_launch_post(const shmemi_transfer *transfer, bool blocking, void *stream)
{
    shmemi_ring_request request = {
        .offset = transfer->offset,
        .nbytes = transfer->nbytes,
        .local = transfer->local,
        .pe = transfer->pe,
        .verb = transfer->verb == SHMEMI_PUT ? SHMEMI_RING_PUT : SHMEMI_RING_GET,
        .place = transfer->local_on_gpu ? SHMEMI_RING_ON_GPU : SHMEMI_RING_ON_HOST,
        .segment = transfer->segment,
    };
    return launch_on_users_stream(shmemi_bound.kernels.post, (shape){1, WARP},
                                  (void *[]){&request, &blocking}, stream);
}

shmemi_status shmemi_launch_sync(shmemi_stream_sync kind, void *stream)
{
    const shmemi_kernels *kernels = &shmemi_bound.kernels;
    const CUfunction by_kind[] = {[SHMEMI_STREAM_QUIET] = kernels->quiet,
                                  [SHMEMI_STREAM_SYNC] = kernels->sync,
                                  [SHMEMI_STREAM_BARRIER] = kernels->barrier};
    return launch_on_users_stream(by_kind[kind], (shape){1, WARP}, NULL, stream);
}

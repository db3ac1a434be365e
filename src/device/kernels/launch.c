#include "device/kernels/launch.h"

#include "common/basics.h"
#include "common/plan_layout.h"
#include "device/cuda/context.h"
#include "device/kernels/load.h"
#include "device/kernels/turns.h"

#define COPY_THREADS 256
#define LEAST_BYTES_PER_THREAD 32
#define LEAST_TILE (4 * SHMEMI_KIB)
#define MOST_TILE (32 * SHMEMI_KIB)
/* Each block of a host call claims the work and counts itself out, so larger ones pay. They
 * also need twice the room beside a running kernel. */
#define MOST_CLAIMED_TILE (128 * SHMEMI_KIB)
/* Up to here, counting finished blocks costs a host call more than several blocks gain. */
#define MOST_FOR_ONE_BLOCK (32 * SHMEMI_KIB)
/* Beyond this the driver's copy is as fast, and between GPUs it leaves the multiprocessors free. */
#define MOST_FOR_STREAM_KERNEL (4 * SHMEMI_MIB)

/* Before CUDA 12.3, a graph cannot hold a launch that overlaps the kernel before it. */
#define FIRST_TO_CAPTURE_OVERLAP 12030

static size_t bytes_in(const shmemi_copy_args *args)
{
    return args->copy.width * args->copy.rows;
}

static shape spread(shmemi_copy_args *args, size_t most_tile)
{
    size_t share = shmemi_round_up(bytes_in(args) / shmemi_cuda.multiprocessors, LEAST_TILE);
    args->tile = shmemi_max(LEAST_TILE, shmemi_min(share, most_tile));
    return (shape){(bytes_in(args) + args->tile - 1) / args->tile,
                   args->tile > MOST_TILE ? 2 * COPY_THREADS : COPY_THREADS, 0};
}

shape shmemi_block_for(size_t nbytes, size_t per_thread)
{
    return (shape){
        1, shmemi_min(shmemi_round_up((nbytes - 1) / per_thread + 1, WARP), MOST_THREADS), 0};
}

static shape one_block(shmemi_copy_args *args)
{
    args->tile = bytes_in(args);
    return shmemi_block_for(args->tile, LEAST_BYTES_PER_THREAD);
}

static shape copy_shape(void *args)
{
    return bytes_in(args) <= LEAST_TILE ? one_block(args) : spread(args, MOST_TILE);
}

static shape claimed_copy_shape(void *args)
{
    shmemi_copy_args *tiled = &((shmemi_claimed_copy_args *)args)->tiled;
    return bytes_in(tiled) <= MOST_FOR_ONE_BLOCK
               ? one_block(tiled)
               : spread(tiled, tiled->copy.rows == 1 ? MOST_CLAIMED_TILE : MOST_TILE);
}

static shape post_shape(void *args)
{
    const shmemi_ring_rows *rows = &((shmemi_post_args *)args)->rows;
    return rows->first.place == SHMEMI_RING_ON_HOST
               ? shmemi_block_for(rows->count, 1)
               : shmemi_block_for(rows->count * rows->first.nbytes, SHMEMI_RING_BOUNCE);
}

static shape put_signal_shape(void *args)
{
    return shmemi_block_for(shmemi_max(((shmemi_put_signal_args *)args)->nbytes, 1),
                            LEAST_BYTES_PER_THREAD);
}

/* It may stay long, so it takes little room. */
static shape wait_shape(void *args)
{
    return (shape){1, shmemi_min(((shmemi_wait_args *)args)->nelems, 4 * WARP), 0};
}

static const struct {
    shape fixed;
    shape (*shape_for)(void *args);
    bool overlaps; /* it awaits the kernel before it by itself */
} table[] = {
    [SHMEMI_KERNEL_COPY] = {.shape_for = copy_shape, true},
    [SHMEMI_KERNEL_COPY_ROWS] = {.shape_for = copy_shape, true},
    [SHMEMI_KERNEL_CLAIMED_COPY] = {.shape_for = claimed_copy_shape},
    [SHMEMI_KERNEL_POST] = {.shape_for = post_shape, true},
    [SHMEMI_KERNEL_P] = {{1, 1, 0}, .overlaps = true},
    [SHMEMI_KERNEL_SIGNAL] = {{1, 1, 0}, .overlaps = true},
    [SHMEMI_KERNEL_ATOMIC] = {{1, 1, 0}, .overlaps = true},
    [SHMEMI_KERNEL_PUT_SIGNAL] = {.shape_for = put_signal_shape, true},
    [SHMEMI_KERNEL_WAIT] = {.shape_for = wait_shape, true},
    [SHMEMI_KERNEL_FLUSH] = {{1, WARP, 0}, .overlaps = true},
    [SHMEMI_KERNEL_QUIET] = {{1, WARP, 0}, .overlaps = true},
    [SHMEMI_KERNEL_SYNC_ALL] = {{1, WARP, 0}, .overlaps = true},
    [SHMEMI_KERNEL_BARRIER_ALL] = {{1, WARP, 0}, .overlaps = true},
    [SHMEMI_KERNEL_PLAN_ANNOUNCE] = {.fixed = {1, SHMEMI_PLAN_THREADS, 0}},
    [SHMEMI_KERNEL_PLAN_LAY_OUT] = {.fixed = {1, SHMEMI_PLAN_THREADS, 0}},
    [SHMEMI_KERNEL_PLAN_MOVE] = {.fixed = {SHMEMI_PLAN_BLOCKS, SHMEMI_PLAN_THREADS, 0}},
};

static shmemi_loaded_kernel loaded[SHMEMI_KERNELS];
static bool may_overlap;

shmemi_status shmemi_launch_open(void)
{
    int version = 0;
    shmemi_status status = CU_CALL(cuDriverGetVersion, &version);
    for (shmemi_kernel kernel = 0; kernel < SHMEMI_KERNELS && status == SHMEMI_OK; kernel++)
        status = shmemi_load_kernel(kernel, &loaded[kernel]);
    may_overlap = loaded[SHMEMI_KERNEL_COPY].can_overlap && version >= FIRST_TO_CAPTURE_OVERLAP;
    return status;
}

CUfunction shmemi_kernel_function(shmemi_kernel kernel)
{
    return loaded[kernel].function;
}

shmemi_status shmemi_launch_here(CUfunction function, shape grid, void **arguments, CUstream stream,
                                 bool overlap)
{
    CUlaunchAttribute early = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                               .value.programmaticStreamSerializationAllowed = 1};
    CUlaunchConfig config = {grid.blocks,       1,      1,      grid.threads, 1, 1,
                             grid.shared_bytes, stream, &early, overlap};
    return CU_CALL(cuLaunchKernelEx, &config, function, arguments, NULL);
}

shmemi_status shmemi_launch_shaped(CUfunction function, shape grid, void **arguments,
                                   CUstream stream, bool overlap)
{
    shmemi_context_guard guard = shmemi_enter_gpu();
    shmemi_status status =
        shmemi_launch_here(function, grid, arguments, stream, overlap && may_overlap);
    shmemi_leave_context(guard);
    return status;
}

static shmemi_status launch_by_table(shmemi_kernel kernel, void *args, CUstream stream)
{
    shape grid = table[kernel].shape_for ? table[kernel].shape_for(args) : table[kernel].fixed;
    return shmemi_launch_shaped(loaded[kernel].function, grid, args ? &args : NULL, stream,
                                table[kernel].overlaps);
}

static shmemi_status launch_copy(shmemi_copy_args *args, CUstream stream)
{
    if (args->copy.rows > 1)
        return launch_by_table(SHMEMI_KERNEL_COPY_ROWS, args, stream);
    if (args->copy.width <= MOST_FOR_STREAM_KERNEL)
        return launch_by_table(SHMEMI_KERNEL_COPY, args, stream);
    shmemi_context_guard guard = shmemi_enter_gpu();
    shmemi_status status = shmemi_engine_copy(args->copy, stream);
    shmemi_leave_context(guard);
    return status;
}

shmemi_status shmemi_launch(shmemi_kernel kernel, void *args, void *stream)
{
    if (kernel == SHMEMI_KERNEL_COPY)
        return launch_copy(args, stream);
    if (kernel != SHMEMI_KERNEL_SYNC_ALL && kernel != SHMEMI_KERNEL_BARRIER_ALL)
        return launch_by_table(kernel, args, stream);
    shmemi_turn turn;
    return shmemi_turn_begin(SHMEMI_BARRIER_QUEUE, 0, stream, &turn) ||
           launch_by_table(kernel, &turn, stream) ||
           shmemi_turn_end(SHMEMI_BARRIER_QUEUE, &turn, stream);
}

#include "host/coll/stream_reduce.h"

#include "host/coll/cut.h"
#include "host/coll/reduce.h"
#include "host/coll/reducers.h"
#include "host/coll/stream_call.h"
#include "host/job/check.h"
#include "host/job/profile.h"
#include "host/rma/stream.h"

typedef struct {
    shmemi_reduce_args args;
    shmemi_flat_call flat;
    bool by_packets;
} described_reduction;

/* False if it has no elements, and so has been launched. */
static bool describe(const shmemi_stream_call *begun, void *dest, const void *source, size_t nelems,
                     size_t item_size, shmemi_reduce_mode mode, int root, bool commutative,
                     described_reduction *described)
{
    const char *call = begun->set.call;
    const shmemi_team_desc *desc = begun->team.desc;
    const shmemi_tuning *tuning = &begun->gpu->stream_tuning;
    shmemi_reduce_args args = shmemi_reduce_args_for(desc, tuning, dest, source, nelems, item_size,
                                                     mode, root, commutative);
    size_t source_bytes = shmemi_check_reduction(&begun->set, &args, item_size);
    if (nelems == 0) {
        shmemi_launch_empty(begun);
        return false;
    }
    *described = (described_reduction){
        args,
        {.dest = dest,
         .source = source,
         .nbytes = nelems * item_size,
         .kind = shmemi_kind_of(mode),
         .mode = mode,
         .root = root,
         .is_sliced = mode != SHMEMI_SCATTERED,
         .reaches = {shmemi_reach_on_stream(call, source, source_bytes),
                     shmemi_reach_on_stream(call, dest, args.kept.count * item_size)},
         .desc = *desc},
        shmemi_reduces_by_packets(desc, tuning, mode, nelems * item_size, item_size)};
    return true;
}

static bool goes_by_lanes(const described_reduction *described)
{
    return described->flat.desc.flat && described->args.algorithm == SHMEMI_ALGO_FLAT;
}

/* An element's alignment divides its size. */
static shmemi_reach reach_by_items(shmemi_reach reach, const void *buffer, size_t item_size)
{
    return reach == SHMEMI_USABLE && (uintptr_t)buffer % (item_size & -item_size)
               ? SHMEMI_MISALIGNED
               : reach;
}

static void launch(const shmemi_stream_call *begun, described_reduction *described,
                   const shmemi_reduce_kernels *kernels)
{
    shmemi_flat_call *flat = &described->flat;
    if (described->by_packets || goes_by_lanes(described)) {
        shmemi_launch_flat(begun, flat, kernels, described->by_packets);
        return;
    }
    shmemi_reaches reaches = {
        reach_by_items(flat->reaches.source, flat->source, kernels->item_size),
        reach_by_items(flat->reaches.dest, flat->dest, kernels->item_size)};
    shmemi_require(begun->set.call, begun->launch->steps(begun->team, &described->args, reaches,
                                                         kernels, begun->stream));
}

static shmemi_reduce_kernels standard_kernels(const shmemi_stream_call *begun, int family,
                                              int dtype, void *reducer)
{
    shmemi_reduce_kernels kernels = begun->launch->kernels_of(family);
    shmemi_reducer on_host = shmemi_standard_reducer((shmemi_operation){.dtype = dtype});
    kernels.reducer = reducer;
    kernels.item_size = on_host.item_size;
    kernels.accumulator_size = on_host.accumulator_size;
    return kernels;
}

int shmemi_reduce_scaled_on_stream(const char *call, void *stream, shmem_team_t team, void *dest,
                                   const void *source, size_t nelems, int dtype, shmemi_operator op,
                                   shmemi_reduce_mode mode, shmemi_scaling scaling, double scale,
                                   int root)
{
    shmemi_stream_call begun;
    described_reduction described;
    if (!shmemi_begin_on_stream(call, stream, team, &begun))
        return -1;
    shmemi_operation operation = shmemi_operation_for(&begun.set, dtype, op, scaling, scale);
    shmemi_reduce_kernels kernels =
        standard_kernels(&begun, SHMEMI_REDUCING(dtype), dtype, &operation);
    shmemi_sign_on_stream(&begun, nelems, shmemi_reduction_detail(&operation, root));
    if (describe(&begun, dest, source, nelems, kernels.item_size, mode, root, true, &described))
        launch(&begun, &described, &kernels);
    return 0;
}

static void check_loaded(const char *call, bool are_loaded)
{
    if (!are_loaded)
        shmemi_die(call, "cannot load the functor's kernels; compile them for this GPU");
}

int shmemi_reduce_with_on_stream(shmem_team_t team, void *dest, const void *source, size_t nelems,
                                 const shmemi_reduce_kernels *kernels, bool commutative,
                                 void *stream)
{
    const char *call = "shmemx_reduce_with_on_stream";
    SHMEMI_PROFILE(call, false);
    shmemi_stream_call begun;
    described_reduction described;
    if (!shmemi_begin_on_stream(call, stream, team, &begun))
        return -1;
    check_loaded(call, kernels->packets && kernels->lanes && kernels->grid && kernels->steps);
    shmemi_sign_on_stream(&begun, nelems, 2 * kernels->item_size + commutative);
    if (describe(&begun, dest, source, nelems, kernels->item_size, SHMEMI_TO_ALL, 0, commutative,
                 &described))
        launch(&begun, &described, kernels);
    return 0;
}

/* Where the epilogue cannot run in the sum's own kernel, it follows a plain sum. */
static void sum_rows(shmemi_stream_call *begun, void *dest, const void *source, size_t rows,
                     size_t width, int dtype, const shmemi_reduce_kernels *kernels)
{
    const char *call = begun->set.call;
    size_t nelems = shmemi_checked_bytes(call, rows, width);
    described_reduction described;
    if (width > UINT32_MAX / kernels->item_size)
        shmemi_die(call, "a row of %zu elements is too long; it has less than 4 GiB", width);
    shmemi_sign_on_stream(begun, rows, (uint64_t)dtype << 32 | width);
    if (!describe(begun, dest, source, nelems, kernels->item_size, SHMEMI_TO_ALL, 0, true,
                  &described))
        return;
    shmemi_check_gpu_reaches(call, dest, "dest");
    shmemi_flat_call fused = described.flat;
    fused.row_bytes = width * kernels->item_size;
    bool by_packets =
        described.by_packets && shmemi_packets_take_rows(&fused, &begun->gpu->lane_tuning);
    if (by_packets || (goes_by_lanes(&described) && shmemi_lanes_take_rows(&fused))) {
        shmemi_launch_flat(begun, &fused, kernels, by_packets);
        return;
    }
    shmemi_operation sum = {dtype, .op = SHMEMI_SUM};
    shmemi_reduce_kernels plain = standard_kernels(begun, SHMEMI_REDUCING(dtype), dtype, &sum);
    launch(begun, &described, &plain);
    shmemi_require(call, begun->launch->rows(begun->team, &fused, kernels, begun->stream));
}

int shmemi_sum_rows_on_stream(shmem_team_t team, void *dest, const void *source, size_t rows,
                              size_t width, int dtype, const shmemi_reduce_kernels *kernels,
                              void *stream)
{
    const char *call = "shmemx_sum_rows_on_stream";
    SHMEMI_PROFILE(call, false);
    shmemi_stream_call begun;
    if (!shmemi_begin_on_stream(call, stream, team, &begun))
        return -1;
    check_loaded(call, kernels->packets && kernels->lanes && kernels->rows);
    sum_rows(&begun, dest, source, rows, width, dtype, kernels);
    return 0;
}

static void check_operand(const char *call, const void *buffer, size_t nbytes, size_t item_size,
                          const char *what)
{
    if (nbytes == 0)
        return;
    shmemi_reach_on_stream(call, buffer, nbytes);
    shmemi_check_gpu_reaches(call, buffer, what);
    if ((uintptr_t)buffer % item_size)
        shmemi_misuse_alignment(call, buffer, item_size);
}

int shmemi_sum_rmsnorm_on_stream(const char *call, void *stream, shmem_team_t team, void *dest,
                                 void *new_residual, const void *source, const void *residual,
                                 const void *weight, size_t rows, size_t width, float epsilon,
                                 int dtype)
{
    shmemi_stream_call begun;
    if (!shmemi_begin_on_stream(call, stream, team, &begun))
        return -1;
    shmemi_rmsnorm norm = {dest, new_residual, residual, weight, (uint32_t)width, epsilon};
    shmemi_reduce_kernels kernels = standard_kernels(&begun, SHMEMI_NORMING(dtype), dtype, &norm);
    size_t size = kernels.item_size, row_bytes = shmemi_checked_bytes(call, width, size);
    size_t nbytes = shmemi_checked_bytes(call, rows, row_bytes);
    check_operand(call, dest, nbytes, size, "dest");
    check_operand(call, residual, nbytes, size, "the residual");
    check_operand(call, new_residual, nbytes, size, "the new residual");
    check_operand(call, weight, rows ? row_bytes : 0, size, "the weights");
    if (shmemi_overlap(residual, nbytes, dest, nbytes))
        shmemi_die(call, "the residual at %p overlaps dest; give it a buffer of its own", residual);
    if (shmemi_overlap(new_residual, nbytes, dest, nbytes) ||
        shmemi_overlap(new_residual, nbytes, source, nbytes) ||
        (new_residual != residual && shmemi_overlap(new_residual, nbytes, residual, nbytes)))
        shmemi_die(call,
                   "the new residual at %p overlaps another buffer; pass the residual itself, or a "
                   "buffer of its own",
                   new_residual);
    sum_rows(&begun, dest, source, rows, width, dtype, &kernels);
    return 0;
}

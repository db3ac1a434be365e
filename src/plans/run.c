/* Running a bound plan, from the host and on a stream.
 *
 * Each rank clears its signals and announces its counts. Having everyone's counts also shows that
 * everyone has left the last run. All then draw the same layout from them, and the pieces move. A
 * rank waits for all that is sent to it, so no signal is late for the next run.
 */
#include "host/coll/exchange.h"
#include "host/coll/stream_call.h"
#include "host/coll/stream_exchange.h"
#include "host/job/check.h"
#include "host/job/profile.h"
#include "host/rma/atomic.h"
#include "host/rma/order.h"
#include "host/rma/rma.h"
#include "host/rma/stream.h"
#include "host/rma/wait_until.h"
#include "host/team/barrier.h"
#include "plans/bind.h"

#include <stdlib.h>

static shmemi_plan_args args_for(const char *call, const shmemx_plan_t *plan, void *dest,
                                 size_t capacity, const void *source, size_t element_size)
{
    shmemi_check_initialized(call);
    if (!plan->binding.hops)
        shmemi_die(call, "the plan is not bound; call shmemx_plan_bind first");
    if (element_size == 0)
        shmemi_die(call, "the element size is 0");
    shmemi_plan_args args = plan->binding.args;
    args.dest = dest;
    args.source = source;
    args.capacity = shmemi_plan_includes(args.receiver, args.rank) ? capacity : 0;
    args.element_size = element_size;
    args.most_elements = shmemi_plan_most_elements(plan, element_size);
    if (args.capacity > 0)
        shmemi_checked_segment(call, dest, shmemi_checked_bytes(call, capacity, element_size));
    return args;
}

static shmemi_plan_args alltoallv_args(const char *call, const shmemx_plan_t *plan,
                                       shmemx_plan_type_t type, void *dest, size_t capacity,
                                       size_t *recv_counts, const void *source,
                                       const size_t *send_counts, size_t element_size)
{
    shmemi_plan_require(call, "plan", plan);
    if (plan->info.type != type)
        shmemi_die(call, "the plan's type is %s, and this call needs %s",
                   shmemi_plan_type_names[plan->info.type], shmemi_plan_type_names[type]);
    shmemi_plan_args args = args_for(call, plan, dest, capacity, source, element_size);
    if (shmemi_plan_includes(args.sender, args.rank)) {
        shmemi_plan_require(call, "send_counts", send_counts);
        args.send_counts = send_counts;
    }
    args.recv_counts = shmemi_plan_includes(args.receiver, args.rank) ? recv_counts : NULL;
    return args;
}

static shmemi_plan_args even_args(const char *call, const shmemx_plan_t *plan, void *dest,
                                  const void *source, size_t nelems, size_t element_size)
{
    shmemi_plan_require(call, "plan", plan);
    size_t senders = shmemi_plan_sender(&plan->info) == SHMEMI_EVERY_RANK ? plan->info.n_pes : 1;
    shmemi_plan_args args = args_for(call, plan, dest, shmemi_checked_bytes(call, nelems, senders),
                                     source, element_size);
    args.nelems = nelems;
    return args;
}

static shmemi_status check_workspace(const shmemi_plan_args *args, size_t longest)
{
    if (longest <= args->most_elements)
        return SHMEMI_OK;
    return shmemi_fail(
        "a message has %zu elements, but the workspace can relay only those of up to "
        "%zu; see shmemx_plan_workspace_size",
        longest, args->most_elements);
}

/* How many steps pass between meetings of the team. */
static int stretch_of(const shmemx_plan_t *plan)
{
    return plan->binding.mode == SHMEMX_PLAN_ASYNC ? plan->info.steps : 1;
}

static size_t row_bytes(const shmemi_plan_args *args)
{
    return shmemi_plan_row_length(args->n_pes) * sizeof(size_t);
}

/* The host. Its workspace may be on the GPU, so it goes through puts and gets. */

static void check_host_counts(const char *call, const char *name, const size_t *counts)
{
    if (counts && shmemi_local_kind(call, counts, sizeof *counts) >= SHMEMI_ON_GPU)
        shmemi_die(call, "%s is in GPU memory; use host memory, or make the call on a stream",
                   name);
}

static size_t *share_rows(const char *call, shmem_team_t team, const shmemi_plan_args *args)
{
    int me = shmemi_state.job.my_pe;
    size_t *rows = shmemi_new(args->n_pes, row_bytes(args));
    uint64_t *zeros = shmemi_new(args->signal_count, sizeof *zeros);
    for (int column = 0; column < shmemi_plan_row_length(args->n_pes); column++)
        rows[column] = shmemi_plan_row_entry(args, column);
    shmemi_put(call, SHMEMI_DEFAULT_CTX, args->signals, zeros, args->signal_count, sizeof *zeros,
               me);
    shmemi_put(call, SHMEMI_DEFAULT_CTX, args->own_row, rows, 1, row_bytes(args), me);
    shmemi_quiet(call, SHMEMI_DEFAULT_CTX);
    free(zeros);
    shmemi_fcollect(call, team, args->rows, args->own_row, row_bytes(args), 1);
    shmemi_get(call, SHMEMI_DEFAULT_CTX, rows, args->rows, args->n_pes, row_bytes(args), me);
    return rows;
}

static void move_pieces(const char *call, const shmemi_plan_args *args, const size_t *rows,
                        size_t longest, const shmemi_hop *first, const shmemi_hop *end)
{
    for (const shmemi_hop *hop = first; hop < end; hop++) {
        shmemi_move move = shmemi_plan_move_of(args, rows, longest, hop);
        if (hop->from != args->rank || move.nbytes == 0)
            continue;
        if (hop->awaited != SHMEMI_NO_SIGNAL)
            shmemi_signal_wait_until(call, &args->signals[hop->awaited], SHMEM_CMP_NE, 0);
        shmemi_put_signal(call, SHMEMI_DEFAULT_CTX, move.to, move.from, move.nbytes, 1,
                          &args->signals[hop->signal], 1, SHMEM_SIGNAL_SET, hop->to_pe, false);
    }
    for (const shmemi_hop *hop = first; hop < end; hop++)
        if (hop->to == args->rank && shmemi_plan_move_of(args, rows, longest, hop).nbytes > 0)
            shmemi_signal_wait_until(call, &args->signals[hop->signal], SHMEM_CMP_NE, 0);
}

static void check_source(const char *call, const shmemi_plan_args *args, const size_t *rows)
{
    size_t count = shmemi_plan_sent(args, rows);
    if (count == 0)
        return;
    shmemi_checked_segment(call, args->source,
                           shmemi_checked_bytes(call, count, args->element_size));
    if (shmemi_plan_overlaps(args, count))
        shmemi_die(call, SHMEMI_OVERLAPPING_BUFFERS, (uintptr_t)args->dest);
}

static shmemi_status run_with_rows(const char *call, const shmemx_plan_t *plan,
                                   const shmemi_plan_args *args, const size_t *rows)
{
    const shmemi_plan_binding *binding = &plan->binding;
    for (int source = 0; source < args->n_pes; source++)
        shmemi_plan_report_count(args, rows, source);
    shmemi_plan_demand demand = shmemi_plan_demand_of(args, rows);
    if (demand.other_element_size)
        return shmemi_fail(SHMEMI_UNEQUAL_ELEMENTS, args->element_size, demand.other_element_size);
    if (demand.short_rank >= 0)
        return shmemi_fail("rank %d would receive %zu elements, but its dest has room for %zu",
                           demand.short_rank, demand.arriving, demand.capacity);
    if (check_workspace(args, demand.longest))
        return SHMEMI_FAILED;
    check_source(call, args, rows);

    for (int step = 0; step < plan->info.steps; step += stretch_of(plan)) {
        if (step > 0)
            shmemi_team_sync(call, binding->team);
        move_pieces(call, args, rows, demand.longest, binding->hops + binding->step_starts[step],
                    binding->hops + binding->step_starts[step + stretch_of(plan)]);
    }
    shmemi_quiet(call, SHMEMI_DEFAULT_CTX);
    return SHMEMI_OK;
}

static int run_on_host(const char *call, const shmemx_plan_t *plan, shmemi_plan_args args)
{
    SHMEMI_PROFILE(call, false);
    check_host_counts(call, "send_counts", args.send_counts);
    check_host_counts(call, "recv_counts", args.recv_counts);
    size_t *rows = share_rows(call, plan->binding.team, &args);
    shmemi_status status = !shmemi_job_status() && run_with_rows(call, plan, &args, rows);
    free(rows);
    return status ? shmemi_result_of(call, status) : shmemi_collective_ends(call);
}

/* A stream. The phases are plan.cu's. */

static void check_in_device_heap(const char *call, const char *name, const void *address)
{
    if (shmemi_segment_of(address, 1) != SHMEMI_DEVICE_HEAP)
        shmemi_die(call, "%s, %p, is not in the device heap; allocate it with SHMEMX_MALLOC_DEVICE",
                   name, address);
}

/* An empty collective. Those of other streams cannot pass it, so two runs never share the
 * workspace.
 */
static void take_turn(const char *call, const shmemi_plan_binding *binding, void *stream)
{
    shmemi_fcollect_on_stream(call, stream, binding->team, NULL, NULL, 0, 1);
}

static int run_on_stream(const char *call, const shmemx_plan_t *plan, shmemi_plan_args args,
                         int *status, void *stream)
{
    SHMEMI_PROFILE(call, false);
    const shmemi_plan_binding *binding = &plan->binding;
    const shmemi_gpu *gpu = shmemi_checked_gpu(call);
    args.status = status;
    check_in_device_heap(call, "the workspace", args.own_row);
    if (args.capacity > 0)
        check_in_device_heap(call, "dest", args.dest);
    if (args.send_counts || (args.nelems > 0 && shmemi_plan_includes(args.sender, args.rank)))
        check_in_device_heap(call, "source", args.source);
    shmemi_check_gpu_reaches(call, args.send_counts, "send_counts");
    shmemi_check_gpu_reaches(call, args.recv_counts, "recv_counts");
    shmemi_check_gpu_reaches(call, status, "status");
    if (check_workspace(&args, args.nelems))
        return shmemi_result_of(call, SHMEMI_FAILED);

    take_turn(call, binding, stream);
    shmemi_require(call, gpu->launch(SHMEMI_KERNEL_PLAN_ANNOUNCE, &args, stream));
    shmemi_fcollect_on_stream(call, stream, binding->team, args.rows, args.own_row,
                              row_bytes(&args), 1);
    shmemi_require(call, gpu->launch(SHMEMI_KERNEL_PLAN_LAY_OUT, &args, stream));
    for (int step = 0; step < plan->info.steps; step += stretch_of(plan)) {
        args.first_hop = binding->step_starts[step];
        args.end_hop = binding->step_starts[step + stretch_of(plan)];
        if (step > 0)
            shmemi_team_sync_on_stream(call, stream, binding->team);
        shmemi_require(call, gpu->launch(SHMEMI_KERNEL_PLAN_MOVE, &args, stream));
    }
    take_turn(call, binding, stream);
    return 0;
}

int shmemx_plan_run(shmemx_plan_t *plan, void *dest, const void *source, size_t nelems,
                    size_t element_size)
{
    return run_on_host(__func__, plan,
                       even_args(__func__, plan, dest, source, nelems, element_size));
}

int shmemx_plan_run_on_stream(shmemx_plan_t *plan, void *dest, const void *source, size_t nelems,
                              size_t element_size, struct CUstream_st *stream)
{
    shmemi_plan_args args = even_args(__func__, plan, dest, source, nelems, element_size);
    return run_on_stream(__func__, plan, args, NULL, stream);
}

int shmemx_plan_alltoallv(shmemx_plan_t *plan, void *dest, size_t capacity, size_t *recv_counts,
                          const void *source, const size_t *send_counts, size_t element_size)
{
    shmemi_plan_args args = alltoallv_args(__func__, plan, SHMEMX_PLAN_ALL2ALL, dest, capacity,
                                           recv_counts, source, send_counts, element_size);
    return run_on_host(__func__, plan, args);
}

int shmemx_plan_alltoallv_on_stream(shmemx_plan_t *plan, void *dest, size_t capacity,
                                    size_t *recv_counts, const void *source,
                                    const size_t *send_counts, size_t element_size, int *status,
                                    struct CUstream_st *stream)
{
    shmemi_plan_args args = alltoallv_args(__func__, plan, SHMEMX_PLAN_ALL2ALL, dest, capacity,
                                           recv_counts, source, send_counts, element_size);
    return run_on_stream(__func__, plan, args, status, stream);
}

int shmemx_plan_scatterv(shmemx_plan_t *plan, void *dest, size_t capacity, size_t *recv_count,
                         const void *source, const size_t *send_counts, size_t element_size)
{
    shmemi_plan_args args = alltoallv_args(__func__, plan, SHMEMX_PLAN_SCATTER, dest, capacity,
                                           recv_count, source, send_counts, element_size);
    return run_on_host(__func__, plan, args);
}

int shmemx_plan_scatterv_on_stream(shmemx_plan_t *plan, void *dest, size_t capacity,
                                   size_t *recv_count, const void *source,
                                   const size_t *send_counts, size_t element_size, int *status,
                                   struct CUstream_st *stream)
{
    shmemi_plan_args args = alltoallv_args(__func__, plan, SHMEMX_PLAN_SCATTER, dest, capacity,
                                           recv_count, source, send_counts, element_size);
    return run_on_stream(__func__, plan, args, status, stream);
}

int shmemx_plan_gatherv(shmemx_plan_t *plan, void *dest, size_t capacity, size_t *recv_counts,
                        const void *source, const size_t *send_count, size_t element_size)
{
    shmemi_plan_args args = alltoallv_args(__func__, plan, SHMEMX_PLAN_GATHER, dest, capacity,
                                           recv_counts, source, send_count, element_size);
    return run_on_host(__func__, plan, args);
}

int shmemx_plan_gatherv_on_stream(shmemx_plan_t *plan, void *dest, size_t capacity,
                                  size_t *recv_counts, const void *source, const size_t *send_count,
                                  size_t element_size, int *status, struct CUstream_st *stream)
{
    shmemi_plan_args args = alltoallv_args(__func__, plan, SHMEMX_PLAN_GATHER, dest, capacity,
                                           recv_counts, source, send_count, element_size);
    return run_on_stream(__func__, plan, args, status, stream);
}

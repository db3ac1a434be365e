#include "host/job/check.h"

#include "host/progress/wait.h"

#include <stdlib.h>

void shmemi_misuse_uninitialized(const char *call)
{
    if (shmemi_state.forked)
        shmemi_die(call, "this process was forked from a PE, and is no part of the job; make the "
                         "call in the parent");
    shmemi_die(call, "the library is not initialized; make this call after shmem_init and before "
                     "shmem_finalize");
}

void shmemi_misuse_unbound(const char *call)
{
    shmemi_check_initialized(call);
    shmemi_die(call,
               "no GPU is bound; allocate from the device heap or call shmemx_device_init first");
}

void shmemi_misuse_pe(const char *call, int pe)
{
    shmemi_check_initialized(call);
    shmemi_die(call, "PE %d is out of range; this job has PEs 0 to %d", pe,
               shmemi_state.job.n_pes - 1);
}

void shmemi_misuse_address(const char *call, const void *address, size_t nbytes)
{
    static const char *const names[] = {[SHMEMI_HOST_HEAP] = "the host heap",
                                        [SHMEMI_DEVICE_HEAP] = "the device heap",
                                        [SHMEMI_STATICS] = "the global variables"};
    shmemi_check_initialized(call);
    shmemi_segment_id segment = shmemi_segment_of(address, 1);
    if (segment == SHMEMI_SEGMENTS)
        shmemi_die(call,
                   "address %p is not symmetric; allocate it with shmem_malloc or make it a "
                   "non-const global of the executable",
                   address);
    shmemi_die(call,
               "%zu bytes at %p run past the end of %s, which is %lu bytes away; check the "
               "element count",
               nbytes, address, names[segment],
               shmemi_segment_size(&shmemi_state.segments[segment]) -
                   shmemi_offset_in(segment, address));
}

void shmemi_misuse_count(const char *call, size_t nelems, size_t element)
{
    shmemi_die(call, "%zu elements of %zu bytes overflow size_t; check the element count", nelems,
               element);
}

void shmemi_misuse_null_buffer(const char *call, size_t nbytes)
{
    shmemi_die(call, "the local buffer for %zu bytes is NULL; check its allocation", nbytes);
}

void shmemi_misuse_alignment(const char *call, const void *address, size_t width)
{
    shmemi_die(call,
               "address %p is not aligned to its %zu bytes; check casts and packed structures",
               address, width);
}

void shmemi_misuse_stride(const char *call, ptrdiff_t stride, size_t bsize)
{
    shmemi_die(call, "stride %td is below the block size; pass at least %zu", stride, bsize);
}

void shmemi_misuse_comparison(const char *call, int cmp)
{
    shmemi_die(call, "%d is not a comparison; pass one of the SHMEM_CMP_ constants", cmp);
}

void shmemi_misuse_signal_op(const char *call, int sig_op)
{
    shmemi_die(call, "%d is not a signal operation; pass SHMEM_SIGNAL_SET or SHMEM_SIGNAL_ADD",
               sig_op);
}

void shmemi_misuse_collective_heap(const char *call, const void *buffer)
{
    shmemi_die(call,
               "the buffer at %p is in host memory; on a stream or in a kernel, a collective needs "
               "the device heap",
               buffer);
}

void shmemi_misuse_team(const char *call, shmem_team_t handle)
{
    shmemi_die(call, "%p is not the handle of a live team; it was destroyed or never created",
               (void *)handle);
}

void shmemi_misuse_team_pe(const char *call, int pe, int size)
{
    shmemi_die(call, "PE %d is out of range; this team has PEs 0 to %d", pe, size - 1);
}

void shmemi_misuse_ctx(const char *call, shmem_ctx_t handle)
{
    shmemi_check_initialized(call);
    shmemi_die(call,
               "%p is not the handle of a live context; it or its team was destroyed, or it was "
               "never created",
               (void *)handle);
}

void shmemi_misuse_ctx_pe(const char *call, const shmemi_ctx *ctx, int pe)
{
    shmemi_check_initialized(call);
    if (ctx->handle == SHMEM_CTX_INVALID)
        shmemi_die(call, "the context is SHMEM_CTX_INVALID; check that its creation succeeded");
    if (ctx->team)
        shmemi_misuse_team_pe(call, pe, ctx->size);
    shmemi_misuse_pe(call, pe);
}

static _Noreturn void report_unchanged_word(const char *call, const shmemi_fault *fault)
{
    bool is_packet = fault->kind == SHMEMI_FAULT_PACKET_TIMEOUT;
    shmemi_wait wait = {call,
                        is_packet ? SHMEMI_AWAITING_PACKET : SHMEMI_AWAITING_VALUE,
                        -1,
                        .address = (const void *)fault->values[0],
                        .seen = fault->values[2],
                        .wanted = fault->values[1],
                        .cmp = is_packet ? SHMEM_CMP_EQ : abs(fault->cmp),
                        .is_signed = fault->cmp < 0};
    shmemi_wait_expired(&wait);
}

void shmemi_report_fault(const shmemi_fault *fault)
{
    char call[sizeof fault->call + 64];
    snprintf(call, sizeof call, "%s (GPU block %u, thread %u)", fault->call, fault->block,
             fault->thread);
    uint64_t first = fault->values[0], second = fault->values[1];
    switch ((shmemi_fault_kind)fault->kind) {
    case SHMEMI_FAULT_PE:
        shmemi_misuse_pe(call, (int)first);
    case SHMEMI_FAULT_ADDRESS:
        shmemi_misuse_address(call, (const void *)first, second);
    case SHMEMI_FAULT_ALIGNMENT:
        shmemi_misuse_alignment(call, (const void *)first, second);
    case SHMEMI_FAULT_COUNT:
        shmemi_misuse_count(call, first, second);
    case SHMEMI_FAULT_STRIDE:
        shmemi_misuse_stride(call, (ptrdiff_t)first, second);
    case SHMEMI_FAULT_NULL_BUFFER:
        shmemi_misuse_null_buffer(call, first);
    case SHMEMI_FAULT_TEAM:
        shmemi_misuse_team(call, (shmem_team_t)first);
    case SHMEMI_FAULT_TEAM_PE:
        shmemi_misuse_team_pe(call, (int)first, (int)second);
    case SHMEMI_FAULT_COMPARISON:
        shmemi_misuse_comparison(call, (int)first);
    case SHMEMI_FAULT_SIGNAL_OP:
        shmemi_misuse_signal_op(call, (int)first);
    case SHMEMI_FAULT_PACKET_FLAG:
        shmemi_die(call, "the flag is 0, which fresh memory holds; count from 1");
    case SHMEMI_FAULT_PACKET_HEAP:
        shmemi_die(
            call, "the packets at %#lx are in host memory; allocate them with SHMEMX_MALLOC_DEVICE",
            first);
    case SHMEMI_FAULT_COLLECTIVE_HEAP:
        shmemi_misuse_collective_heap(call, (const void *)first);
    case SHMEMI_FAULT_CAPACITY:
        shmemi_die(call, SHMEMI_TOO_SMALL_A_DEST, first, second);
    case SHMEMI_FAULT_DISAGREEMENT:
        shmemi_die(call,
                   "PE %d is in another collective of this team, or has passed another operator, "
                   "type, size, root or buffer; all PEs must make the same calls in the same order",
                   (int)first);
    case SHMEMI_FAULT_BUSY_TEAM:
        shmemi_die(call,
                   "another collective of this team is running on this PE; a team runs one at "
                   "a time, so order the graphs, kernels or blocks, or give each its own team");
    case SHMEMI_FAULT_OVERLAP:
        shmemi_die(call, SHMEMI_OVERLAPPING_BUFFERS, first);
    case SHMEMI_FAULT_ELEMENT_SIZE:
        shmemi_die(call, SHMEMI_UNEQUAL_ELEMENTS, first, second);
    case SHMEMI_FAULT_RANK:
        shmemi_die(call, "rank %lu is not below the number of threads, %lu", first, second);
    case SHMEMI_FAULT_BULK_BUFFER:
        shmemi_die(call,
                   "the buffer of %lu bytes at %#lx is not valid; pass %lu bytes or more of this "
                   "block's shared memory",
                   second, first, fault->values[2]);
    case SHMEMI_FAULT_BARRIER_TIMEOUT:
        shmemi_wait_expired(&(shmemi_wait){call, SHMEMI_AWAITING_ARRIVAL, .pe = (int)first});
    case SHMEMI_FAULT_RING_TIMEOUT:
        shmemi_wait_expired(&(shmemi_wait){call, SHMEMI_AWAITING_KERNELS, .pe = -1});
    case SHMEMI_FAULT_GRID_TIMEOUT:
        shmemi_wait_expired(&(shmemi_wait){call, SHMEMI_AWAITING_GRID, .pe = -1});
    case SHMEMI_FAULT_PACKET_TIMEOUT:
    case SHMEMI_FAULT_VALUE_TIMEOUT:
        report_unchanged_word(call, fault);
    case SHMEMI_FAULT_GLOBAL_EXIT:
        break;
    }
    shmemi_die(call, "the kernel reports an unknown fault, %lu", fault->kind);
}

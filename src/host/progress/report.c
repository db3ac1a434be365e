#include "host/progress/report.h"

#include "common/deadline.h"
#include "host/job/check.h"

#include <stdlib.h>

shmemi_description shmemi_describe_wait(const shmemi_wait *wait)
{
    static const char *const events[] = {
        [SHMEMI_AWAITING_ARRIVAL] = "the matching call",
        [SHMEMI_AWAITING_NETWORK] = "transfers over the network",
        [SHMEMI_AWAITING_KERNELS] = "transfers that kernels or streams handed to the network",
        [SHMEMI_AWAITING_COPY] =
            ("a copy on the GPU; if streams that wait hold all its queues, raise "
             "CUDA_DEVICE_MAX_CONNECTIONS"),
        [SHMEMI_AWAITING_VALUE] = "a change",
        [SHMEMI_AWAITING_PACKET] = "a packet's flag",
        [SHMEMI_AWAITING_GRID] = "the grid's other blocks, which must all be resident",
        [SHMEMI_AWAITING_LOCK] = "a lock held by another thread",
    };
    static const char *const operators[] = {
        [SHMEM_CMP_EQ] = "==", [SHMEM_CMP_NE] = "!=", [SHMEM_CMP_GT] = ">",
        [SHMEM_CMP_GE] = ">=", [SHMEM_CMP_LT] = "<",  [SHMEM_CMP_LE] = "<="};
    char peer[128] = "";
    if (wait->cmp)
        snprintf(peer, sizeof peer,
                 wait->is_signed ? " at %p, which holds %ld and should be %s %ld"
                                 : " at %p, which holds %lu and should be %s %lu",
                 wait->address, wait->seen, operators[wait->cmp], wait->wanted);
    else if (wait->address)
        snprintf(peer, sizeof peer, " at %p, which holds %#lx", wait->address, wait->seen);
    if (wait->pe >= 0)
        snprintf(peer, sizeof peer, " of PE %d", wait->pe);
    shmemi_description awaited;
    snprintf(awaited.text, sizeof awaited.text, "%s%s", events[wait->what], peer);
    return awaited;
}

void shmemi_wait_expired(const shmemi_wait *wait)
{
    shmemi_time_out(shmemi_describe_wait(wait).text);
    shmemi_die(wait->call, "%s", shmemi_failure());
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

static _Noreturn void report_timeout(const char *call, const shmemi_fault *fault)
{
    if (fault->kind == SHMEMI_FAULT_BARRIER_TIMEOUT)
        shmemi_wait_expired(
            &(shmemi_wait){call, SHMEMI_AWAITING_ARRIVAL, .pe = (int)fault->values[0]});
    if (fault->kind == SHMEMI_FAULT_RING_TIMEOUT)
        shmemi_wait_expired(&(shmemi_wait){call, SHMEMI_AWAITING_KERNELS, .pe = -1});
    if (fault->kind == SHMEMI_FAULT_GRID_TIMEOUT)
        shmemi_wait_expired(&(shmemi_wait){call, SHMEMI_AWAITING_GRID, .pe = -1});
    report_unchanged_word(call, fault);
}

#define DISAGREEMENT                                                                            \
    "PE %d is in another collective of this team, or has passed another operator, type, size, " \
    "root or buffer; all PEs must make the same calls in the same order"
#define BUSY_TEAM                                                                                 \
    "another collective of this team is running on this PE; a team runs one at a time, so order " \
    "the graphs, kernels or blocks, or give each its own team"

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
        shmemi_die(call, DISAGREEMENT, (int)first);
    case SHMEMI_FAULT_BUSY_TEAM:
        shmemi_die(call, BUSY_TEAM);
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
    case SHMEMI_FAULT_MESSAGE_SIZE:
        shmemi_misuse_message_size(call, (int)first, second, fault->values[2]);
    case SHMEMI_FAULT_SMALL_AREA:
        shmemi_misuse_small_area(call, (int)first);
    case SHMEMI_FAULT_BARRIER_TIMEOUT:
    case SHMEMI_FAULT_RING_TIMEOUT:
    case SHMEMI_FAULT_GRID_TIMEOUT:
    case SHMEMI_FAULT_PACKET_TIMEOUT:
    case SHMEMI_FAULT_VALUE_TIMEOUT:
        report_timeout(call, fault);
    case SHMEMI_FAULT_GLOBAL_EXIT:
        break;
    }
    shmemi_die(call, "the kernel reports an unknown fault, %lu", fault->kind);
}

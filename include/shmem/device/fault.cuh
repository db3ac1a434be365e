// Ending the job from a kernel, and the one spin, which can explain a hang and give up.
#ifndef SHMEMI_FAULT_CUH
#define SHMEMI_FAULT_CUH

#include "amo_queue.cuh"

// <assert.h> hides this under NDEBUG, and our checks stay on.
extern "C" __device__ void __assertfail(const char *message, const char *file, unsigned line,
                                        const char *function, size_t char_size);

namespace shmemi
{

// Ticks wrap, and are never 0.
SHMEMI_FAST unsigned now_ticks()
{
    uint64_t ns;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
    return (unsigned)(ns / SHMEMI_TICK_NS) | 1;
}

// A peer that has given up may have written anything to this PE, but only after this has changed.
SHMEMI_FAST int current_job_status()
{
    return state().job_status ? (int)shmemi_load_acquire(state().job_status) : 0;
}

const uint64_t abandoned_by_host = 1, orphaned = 2;

SHMEMI_FAST bool has_given_up()
{
    return state().job_status && shmemi_load_relaxed(&state().control->abandoned);
}

// By every thread of a block.
SHMEMI_FAST bool block_has_given_up()
{
    return state().job_status && __syncthreads_or(has_given_up());
}

SHMEMI_FAST void tell_host(shmemi_fault *report, const char *call, unsigned kind, uint64_t first,
                           uint64_t second, uint64_t third, int cmp)
{
    report->values[0] = first;
    report->values[1] = second;
    report->values[2] = third;
    report->cmp = cmp;
    report->block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
    report->thread = Block::rank();
#pragma unroll 1
    for (unsigned i = 0; i < sizeof report->call - 1 && (report->call[i] = call[i]); i++)
        continue;
    shmemi_store_release(&report->kind, kind);
}

// In a job that has failed, a fault may come from what is incomplete, and a trap would ruin the
// context. So the thread just ends, and lets go of the streams that would wait for its collective.
SHMEMI_FAST void end_thread()
{
#pragma unroll 1
    for (int slot = 0; slot <= SHMEMI_TEAM_SLOTS; slot++)
        shmemi_store_relaxed(&state().control->turns_ended[slot], 1ull << 62);
    asm volatile("exit;");
}

// The progress thread words the message and ends the job; trapping first would let
// the program report a bare launch failure instead.
SHMEMI_RARE void report_fault(const char *call, shmemi_fault_kind kind, uint64_t first,
                              uint64_t second, uint64_t third, int cmp)
{
    SHMEMI_USE_ABI(report_fault);
    // CUDA takes GPU memory for a module that can assert, and ours never run unbound.
    if (!SHMEMI_INTERNAL_UNIT && state().n_pes == 0) {
        __assertfail(
            "no GPU is bound: before launching kernels, call shmem_init, then allocate from "
            "the device heap or call shmemx_device_init",
            "shmem", 0, call, 1);
        return;
    }
    if (kind != SHMEMI_FAULT_GLOBAL_EXIT && current_job_status())
        end_thread();
    if (shmemi_fetch_add_relaxed(&state().control->faulted, 1) == 0)
        tell_host(&state().mailbox->fault, call, kind, first, second, third, cmp);
    const unsigned patience_ticks = 2000;
    for (unsigned start = now_ticks(); now_ticks() - start < patience_ticks;)
        __nanosleep(100000);
}

// ptxas 13.0 cannot parse an out-of-line function that both has a limit and does not return.
SHMEMI_FAST __attribute__((noreturn)) void fault(const char *call, shmemi_fault_kind kind,
                                                 uint64_t first = 0, uint64_t second = 0,
                                                 uint64_t third = 0, int cmp = 0)
{
    report_fault(call, kind, first, second, third, cmp);
    __trap();
    __builtin_unreachable();
}

SHMEMI_FAST void require_binding(const char *call)
{
    if (state().n_pes == 0)
        fault(call, SHMEMI_FAULT_PE);
}

// A wait looks inline for some microseconds before it spins out of line. The loop has one exit, so
// that a look that succeeds is followed by no jump.
template <class Look> SHMEMI_FAST bool comes_quickly(Look look, int most_looks = 32)
{
    bool came;
    int looks = 0;
#pragma unroll 1
    do
        came = look();
    while (!came & (++looks < most_looks));
    return __builtin_expect(came, true);
}

// The AMO queue and the clock are looked at only now and then, so short waits never pay for them.
struct Spin {
    unsigned turns = 0;
    unsigned looked = 0, since = 0; // in ticks
};

const unsigned ticks_per_check_in = 64;

// The mailbox is across the bus, so only one thread goes there for all: the one that has waited
// longest, or any once that has ceased to come. It clears the wait that is shown there.
SHMEMI_FAST bool is_chosen_to_check_in(unsigned since, unsigned now)
{
    uint64_t *shown = &state().control->long_wait_ticks, before = shmemi_load_relaxed(shown);
    const uint64_t ticks = (uint64_t)now << 32 | since;
    bool is_oldest = (int)(since - (unsigned)before) <= 0;
    unsigned pause = now - (unsigned)(before >> 32);
    if (pause < (is_oldest ? ticks_per_check_in / 2 : 3 * ticks_per_check_in) ||
        atomicCAS((unsigned long long *)shown, before, ticks) != before)
        return false;
    shmemi_store_relaxed(&state().mailbox->long_wait.kind, 0);
    shmemi_store_release(&state().mailbox->long_wait_ticks, ticks);
    fence_release();
    return true;
}

SHMEMI_RARE bool serve_and_check_time(OnStack<Spin> spin_at)
{
    SHMEMI_USE_ABI(serve_and_check_time);
    Spin &spin = *spin_at;
    serve_amo_queue();
    if (has_given_up())
        return true;
    if (spin.turns % 256 != 0)
        return false;
    unsigned now = now_ticks();
    if (spin.since == 0)
        spin.looked = spin.since = now;
    if (now - spin.looked < ticks_per_check_in)
        return false;
    spin.looked = now;
    return is_chosen_to_check_in(spin.since, now);
}

// One turn. If this is true, which is rare, gives_up() must follow.
SHMEMI_FAST bool is_due(Spin &spin)
{
    return ++spin.turns % 16 == 0 && serve_and_check_time(spin);
}

// The kernels of a PE that is stopped run on, and would keep their room on a shared GPU. They tell
// by a job that has failed for seconds, with no word from their host.
SHMEMI_FAST bool is_orphan()
{
    const unsigned patience = 2000 / ticks_per_check_in;
    return current_job_status() &&
           shmemi_fetch_add_relaxed(&state().control->check_ins_since_failure, 1) >= patience;
}

// Shows the wait to the host; fault.h says what the values are. True once the job has failed, and
// no wait goes on.
SHMEMI_RARE bool gives_up(const char *call, shmemi_awaited what, uint64_t first = 0,
                          uint64_t second = 0, uint64_t third = 0, int cmp = 0)
{
    SHMEMI_USE_ABI(gives_up);
    if (has_given_up())
        return true;
    tell_host(&state().mailbox->long_wait, call, what, first, second, third, cmp);
    uint64_t abandoned = shmemi_load_acquire(&state().mailbox->is_abandoned) ? abandoned_by_host
                         : is_orphan()                                       ? orphaned
                                                                             : 0;
    if (abandoned)
        shmemi_store_release(&state().control->abandoned, abandoned);
    return abandoned;
}

} // namespace shmemi

#endif

// Ending the job from a kernel, and the one spin, which can explain a hang.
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
    if (shmemi_fetch_add_relaxed(&state().control->faulted, 1) == 0) {
        shmemi_fault *report = &state().mailbox->fault;
        report->values[0] = first;
        report->values[1] = second;
        report->values[2] = third;
        report->cmp = cmp;
        report->block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
        report->thread = Block::rank();
#pragma unroll 1
        for (unsigned i = 0; i < sizeof report->call - 1 && call[i]; i++)
            report->call[i] = call[i];
        shmemi_store_release(&report->kind, kind);
    }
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
    unsigned looked = 0; // at the host's clock, by the GPU's
    unsigned since = 0;  // by the host's
};

// That clock is across the bus, so it is read only a few times per timeout, or once a second.
SHMEMI_RARE bool serve_and_check_time(OnStack<Spin> spin_at)
{
    SHMEMI_USE_ABI(serve_and_check_time);
    const unsigned longest_pause = 1024;
    Spin &spin = *spin_at;
    serve_amo_queue();
    if (spin.turns % 256 != 0)
        return false;
    unsigned timeout = state().timeout_ticks, now = now_ticks();
    if (spin.looked == 0)
        spin.looked = now;
    if (now - spin.looked <= ::min((timeout - 1) / 8, longest_pause))
        return false;
    spin.looked = now;
    shmemi_store_relaxed(&state().mailbox->still_waiting, 1);
    if (timeout == 0)
        return false;
    now = shmemi_load_relaxed(&state().mailbox->awake_ticks) | 1;
    if (spin.since != 0 && now - spin.since <= timeout)
        return false;
    bool overdue = spin.since != 0;
    spin.since = now;
    return overdue;
}

// One turn. True once per SHMEM_TIMEOUT.
SHMEMI_FAST bool is_overdue(Spin &spin)
{
    return ++spin.turns % 16 == 0 && serve_and_check_time(spin);
}

} // namespace shmemi

#endif

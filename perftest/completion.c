/* One repeat of the threads benchmark, in each of its completion modes. */
#include "threads.h"

#include <sched.h>
#include <time.h>

/* A barrier of the origin's threads. They stay awake, as waking would be part of the time. */
static void meet(crew *all)
{
    size_t count = all->chosen->threads;
    size_t goal = (atomic_fetch_add(&all->arrivals, 1) / count + 1) * count;
    while (atomic_load(&all->arrivals) < goal)
        sched_yield();
}

static void issue(const worker *self, size_t iterations)
{
    const crew *all = self->all;
    void (*transfer_one)(shmem_ctx_t, void *, const void *, size_t, int) =
        all->way == PUT ? shmem_ctx_putmem_nbi : shmem_ctx_getmem_nbi;
    if (all->mode == BY_LOCAL)
        transfer_one = all->way == PUT ? shmem_ctx_putmem : shmem_ctx_getmem;

    /* Copies, so that the loop reads nothing that other threads write beside. */
    const worker mine = *self;
    size_t nbytes = all->nbytes;
    int pe = all->partner;
    for (size_t i = 0; i < iterations; i++)
        transfer_one(mine.ctx, mine.dest, mine.source, nbytes, pe);
}

static void complete_own(const worker *self)
{
    const crew *all = self->all;
    switch (all->mode) {
    case BY_EVERY_QUIET:
        shmem_ctx_quiet(self->ctx);
        break;
    case BY_PE_QUIET:
        shmem_ctx_pe_quiet(self->ctx, &all->partner, 1);
        break;
    case BY_BARRIER:
    case BY_LOCK:
        /* These complete only the default context. */
        if (!all->chosen->shared_context)
            shmem_ctx_quiet(self->ctx);
        break;
    case BY_SIGNAL:
        /* A fence does not order gets. */
        if (all->way == PUT)
            shmem_ctx_fence(self->ctx);
        else
            shmem_ctx_quiet(self->ctx);
        shmem_ctx_signal_add(self->ctx, all->signal, 1, all->partner);
        /* Not every library sends from a context that nobody calls. */
        shmem_ctx_quiet(self->ctx);
        break;
    default:
        break;
    }
}

/* By the first thread, while the others leave their contexts alone. */
static void complete_all(crew *all)
{
    size_t contexts = all->chosen->shared_context ? 1 : all->chosen->threads;
    for (size_t i = 0; all->mode == BY_ONE_QUIET && i < contexts; i++)
        shmem_ctx_quiet(all->workers[i].ctx);
    if (all->mode == BY_BARRIER)
        shmem_barrier_all();
    if (all->mode == BY_SIGNAL)
        shmem_ulong_wait_until(all->signal, SHMEM_CMP_EQ, ++all->rounds);
    if (all->mode == BY_LOCK)
        shmem_clear_lock(all->lock);
}

double bench_origin_batch(const void *a_worker, size_t iterations)
{
    const worker *self = a_worker;
    crew *all = self->all;
    bool first = self->index == 0;
    meet(all);
    if (first)
        shmem_barrier_all();

    double start = bench_seconds();
    if (first && all->mode == BY_LOCK)
        shmem_set_lock(all->lock);
    meet(all);
    issue(self, iterations);
    complete_own(self);
    meet(all);
    if (first)
        complete_all(all);
    double seconds = bench_seconds() - start;

    meet(all);
    if (all->mode == BY_LOCAL)
        shmem_ctx_quiet(self->ctx);
    return seconds;
}

double bench_target_batch(const void *a_worker, size_t iterations)
{
    (void)iterations;
    crew *all = ((const worker *)a_worker)->all;
    size_t sleep_us = all->chosen->sleep_us;
    shmem_barrier_all();
    if (sleep_us)
        nanosleep(
            &(struct timespec){(time_t)(sleep_us / 1000000), (long)(sleep_us % 1000000 * 1000)},
            NULL);
    if (all->mode == BY_BARRIER)
        shmem_barrier_all();
    if (all->mode == BY_SIGNAL) {
        shmem_ulong_wait_until(all->signal, SHMEM_CMP_EQ, ++all->rounds * all->chosen->threads);
        shmem_ctx_signal_add(SHMEM_CTX_DEFAULT, all->signal, 1, all->partner);
    }
    return 0;
}

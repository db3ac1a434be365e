// Atomics and small stores that come from a host or the network for this PE's device heap. Only the
// GPU can apply them atomically. A helper kernel does, or a spinning thread if the GPU is too full.
#ifndef SHMEMI_AMO_QUEUE_CUH
#define SHMEMI_AMO_QUEUE_CUH

#include "scope.cuh"

namespace shmemi
{

SHMEMI_FAST uint64_t *claim_word(shmemi_amo_queue *queue)
{
    return (uint64_t *)&queue->claimed;
}

// Whether there are entries and nobody is at them. It only loads, since a whole grid may ask.
SHMEMI_FAST bool needs_serving(shmemi_amo_queue *queue)
{
    return (shmemi_load_relaxed(&queue->posted) != shmemi_load_relaxed(&queue->applied)) &
           (shmemi_load_relaxed(claim_word(queue)) == 0);
}

// On success, `count` entries from `next` on are the caller's, until apply_entries().
SHMEMI_FAST bool claim_entries(shmemi_amo_queue *queue, uint64_t &next, unsigned &count)
{
    if (atomicCAS_system((unsigned long long *)claim_word(queue), 0, 1) != 0)
        return false;
    fence_acquire();
    next = shmemi_load_relaxed(&queue->applied);
    // Acquire: the entries, and the puts before them, were copied in before this count.
    count = shmemi_load_acquire(&queue->posted) - next;
    return true;
}

SHMEMI_FAST void store_word(void *word, uint64_t value, unsigned width)
{
    __builtin_assume(__isGlobal(word));
    if (width == 8)
        *(volatile uint64_t *)word = value;
    else if (width == 4)
        *(volatile uint32_t *)word = value;
    else if (width == 2)
        *(volatile uint16_t *)word = value;
    else
        *(volatile uint8_t *)word = value;
}

// By one thread, which keeps the operations on a word in order.
SHMEMI_FAST void apply_entries(shmemi_amo_queue *queue, shmemi_amo_replies *replies, uint64_t next,
                               unsigned count)
{
#pragma unroll 1
    for (; count > 0; count--, next++) {
        const shmemi_amo_entry entry = queue->entries[next % SHMEMI_AMO_QUEUE_ENTRIES];
        if (entry.fenced)
            fence_release();
        if (entry.stores) {
            store_word(entry.word, entry.operand, entry.width);
            continue;
        }
        __builtin_assume(__isGlobal(entry.word));
        uint64_t old =
            shmemi_atomic_apply(entry.word, {entry.operand, entry.compare, entry.op, entry.width});
        if (entry.fetches)
            replies->values[next % SHMEMI_AMO_QUEUE_ENTRIES] = old;
    }
    shmemi_store_relaxed(&queue->applied, next);
    shmemi_store_release(&replies->applied, next);
    // The host, once it has barred us, takes the count above as final.
    fence_release();
    *(volatile uint32_t *)&queue->claimed = 0;
}

SHMEMI_RARE void try_serving_amo_queue()
{
    SHMEMI_USE_ABI(try_serving_amo_queue);
    shmemi_amo_queue *queue = &state().control->amo_queue;
    uint64_t next;
    unsigned count;
    if (Warp::rank() + 1 == __ffs(__activemask()) && claim_entries(queue, next, count))
        apply_entries(queue, &state().mailbox->replies, next, count);
}

SHMEMI_FAST void serve_amo_queue()
{
    if (needs_serving(&state().control->amo_queue))
        try_serving_amo_queue();
}

} // namespace shmemi

#endif

// Atomics that come from a host or the network for this PE's device heap. Only the GPU can apply
// them atomically. A helper kernel does, or a spinning thread if the GPU is too full for that.
#ifndef SHMEMI_INBOX_CUH
#define SHMEMI_INBOX_CUH

#include "scope.cuh"

namespace shmemi
{

// Applies the next entry, if there is one and no other thread is at it.
SHMEMI_FAST void serve_inbox(shmemi_inbox *inbox, shmemi_inbox_replies *replies)
{
    if (shmemi_load_relaxed(&inbox->posted) == shmemi_load_relaxed(&inbox->applied) ||
        shmemi_swap_relaxed(&inbox->claimed, 1) != 0)
        return;
    fence_acq_rel();
    uint64_t next = shmemi_load_relaxed(&inbox->applied);
    // Acquire: the entry, and the puts before it, were copied in before this count.
    if (next < shmemi_load_acquire(&inbox->posted)) {
        const shmemi_inbox_entry *entry = &inbox->entries[next % SHMEMI_INBOX_ENTRIES];
        fence_release();
        replies->values[next % SHMEMI_INBOX_ENTRIES] =
            shmemi_atomic_apply(entry->word, entry->request);
        shmemi_store_relaxed(&inbox->applied, next + 1);
        shmemi_store_release(&replies->applied, next + 1);
    }
    shmemi_store_release(&inbox->claimed, 0);
}

SHMEMI_FAST void serve_own_inbox()
{
    serve_inbox(&state.control->inbox, &state.mailbox->replies);
}

} // namespace shmemi

#endif

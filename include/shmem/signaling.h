/* Signals, on the host and from one thread of a kernel.
 *
 *     void shmem_putmem_signal(void *dest, const void *source, size_t nelems, uint64_t *sig_addr,
 *                              uint64_t signal, int sig_op, int pe);
 *     its _nbi, sized and typed forms
 *     void shmem_signal_set(uint64_t *sig_addr, uint64_t signal, int pe);    and shmem_signal_add
 *     uint64_t shmem_signal_fetch(const uint64_t *sig_addr);
 *     uint64_t shmem_signal_wait_until(uint64_t *sig_addr, int cmp, uint64_t cmp_value);
 *
 * Caller: any one thread. On the host, those with a target PE have a shmem_ctx_ form.
 * Buffer: as for a put.
 * Order: the thread that fetches or waits for the signal of a put then sees that put's data, and so
 *     do threads that synchronise with it. Other puts, and a set or add alone, need a fence.
 *
 * The signal is sent even if there is no data, and the two may be in different kinds of symmetric
 * memory.
 */
#ifndef SHMEM_SIGNALING_H
#define SHMEM_SIGNALING_H

#include "rma.h"

SHMEMI_SIGNAL_ROWS(SHMEMI_HOST_AND_THREAD)
SHMEMI_SIGNAL_ROWS(SHMEMI_ON_CTX)
SHMEMI_OWN_SIGNAL_ROWS(SHMEMI_HOST_AND_THREAD)

#endif

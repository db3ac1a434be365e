/* Puts, gets and atomics on other PEs' control words. */
#ifndef SHMEMI_RMA_CONTROL_RMA_H
#define SHMEMI_RMA_CONTROL_RMA_H

#include <stddef.h>
#include <stdint.h>

/* Queues a small put to that PE's copy of a control word, in order with others to it. No quiet
 * waits for it, and the source is done with on return. */
void shmemi_control_send(const char *call, const void *word, const void *source, size_t nbytes,
                         int pe);

/* These two work on any PE, mapped or not. With `old`, the addition is complete on return. */
void shmemi_control_get(const char *call, void *dest, const void *words, size_t nbytes, int pe);
void shmemi_control_add(const char *call, uint64_t *word, uint64_t value, int pe, uint64_t *old);

#endif

/* Puts, gets and atomics on other PEs' control words. */
#ifndef SHMEMI_RMA_CONTROL_RMA_H
#define SHMEMI_RMA_CONTROL_RMA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Puts data, if any, and then sets a flag among that PE's control words. Whoever acquires the flag
 * sees the data. The source is done with on return, and no quiet waits for the flag. Returns
 * whether it is queued for the network, which the caller should then drive. */
bool shmemi_control_put(const char *call, void *dest, const void *source, size_t nbytes,
                        uint64_t *flag, uint64_t value, int pe);

/* These two work on any PE, mapped or not. The get reads aligned words each whole, so their owner
 * may be changing them. With `old`, the addition is complete on return. */
void shmemi_control_get(const char *call, void *dest, const void *words, size_t nbytes, int pe);
void shmemi_control_add(const char *call, uint64_t *word, uint64_t value, int pe, uint64_t *old);

#endif

/* The wait and test calls. */
#ifndef SHMEMI_RMA_WAIT_UNTIL_H
#define SHMEMI_RMA_WAIT_UNTIL_H

#include "host/job/state.h"

/* `dtype` is a SHMEMI_DTYPE, and `step` is 1 if `values` has one per element, else 0. */
int shmemi_wait_until(const char *call, bool blocking, int dtype, const void *ivar, int cmp,
                      const void *value);
int shmemi_wait_until_all(const char *call, bool blocking, int dtype, const void *ivars,
                          size_t nelems, const int *status, int cmp, const void *values,
                          size_t step);
size_t shmemi_wait_until_any(const char *call, bool blocking, int dtype, const void *ivars,
                             size_t nelems, const int *status, int cmp, const void *values,
                             size_t step);
size_t shmemi_wait_until_some(const char *call, bool blocking, int dtype, const void *ivars,
                              size_t nelems, const int *status, int cmp, const void *values,
                              size_t step, size_t *indices);
uint64_t shmemi_signal_wait_until(const char *call, uint64_t *sig_addr, int cmp,
                                  uint64_t cmp_value);
/* A wait for that word, which a report shows as one for the lock, behind that PE. */
void shmemi_await_lock(const char *call, const long *lock, int pe, const int32_t *word, int cmp,
                       int32_t value);

#endif

/* The deprecated collectives over an active set. */
#ifndef SHMEMI_COLL_ACTIVE_SET_H
#define SHMEMI_COLL_ACTIVE_SET_H

#include "host/job/state.h"

void shmemi_active_set_sync(const char *call, int start, int log_stride, int size, long *sync);
void shmemi_active_set_barrier(const char *call, int start, int log_stride, int size, long *sync);
void shmemi_active_set_broadcast(const char *call, void *dest, const void *source, size_t nelems,
                                 size_t element, int root, int start, int log_stride, int size,
                                 long *sync);

typedef void shmemi_active_set_fn(const char *call, void *dest, const void *source, size_t nelems,
                                  size_t element, int start, int log_stride, int size, long *sync);
shmemi_active_set_fn shmemi_active_set_collect, shmemi_active_set_fcollect;
void shmemi_active_set_alltoalls(const char *call, void *dest, const void *source, ptrdiff_t dst,
                                 ptrdiff_t sst, size_t nelems, size_t element, int start,
                                 int log_stride, int size, long *sync);
void shmemi_active_set_reduce(const char *call, void *dest, const void *source, int nreduce,
                              int dtype, shmemi_operator op, int start, int log_stride, int size,
                              void *work, long *sync);

#endif

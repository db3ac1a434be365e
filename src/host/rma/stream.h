/* One-sided calls on a stream. */
#ifndef SHMEMI_RMA_STREAM_H
#define SHMEMI_RMA_STREAM_H

#include "host/job/state.h"

typedef void shmemi_bulk_stream_fn(const char *call, void *stream, void *dest, const void *source,
                                   size_t nelems, size_t element, int pe);
shmemi_bulk_stream_fn shmemi_put_on_stream, shmemi_put_nbi_on_stream, shmemi_get_on_stream,
    shmemi_get_nbi_on_stream;

typedef void shmemi_strided_stream_fn(const char *call, void *stream, void *dest,
                                      const void *source, ptrdiff_t dst, ptrdiff_t sst,
                                      size_t bsize, size_t nblocks, size_t element, int pe);
shmemi_strided_stream_fn shmemi_ibput_on_stream, shmemi_ibget_on_stream;
void shmemi_p_on_stream(const char *call, void *stream, void *dest, const void *value,
                        size_t element, int pe);
void shmemi_put_signal_on_stream(const char *call, void *stream, void *dest, const void *source,
                                 size_t nelems, size_t element, uint64_t *sig_addr, uint64_t signal,
                                 int sig_op, int pe, bool blocking);
void shmemi_signal_op_on_stream(const char *call, void *stream, uint64_t *sig_addr, uint64_t signal,
                                int sig_op, int pe);
void shmemi_atomic_on_stream(const char *call, void *stream, shmemi_atomic_op op, void *dest,
                             const void *value, size_t width, int pe);
void shmemi_fetch_nbi_on_stream(const char *call, void *stream, shmemi_atomic_op op,
                                const void *dest, const void *value, const void *cond, size_t width,
                                int pe, void *fetch);
void shmemi_wait_until_on_stream(const char *call, void *stream, bool blocking, int dtype,
                                 const void *ivar, int cmp, const void *value);
void shmemi_wait_until_all_on_stream(const char *call, void *stream, bool blocking, int dtype,
                                     const void *ivars, size_t nelems, const int *status, int cmp,
                                     const void *values, size_t step);
void shmemi_signal_wait_until_on_stream(const char *call, void *stream, uint64_t *sig_addr, int cmp,
                                        uint64_t cmp_value);
void shmemi_flush_on_stream(const char *call, void *stream);
void shmemi_quiet_on_stream(const char *call, void *stream);
void shmemi_barrier_all_on_stream(const char *call, void *stream);
void shmemi_sync_all_on_stream(const char *call, void *stream);

/* Ends the job if a buffer of that kind is on another GPU. */
void shmemi_check_own_gpu(const char *call, const void *local, shmemi_memory_kind kind);
/* For memory that kernels use as it is. It may be NULL. */
void shmemi_check_gpu_reaches(const char *call, const void *buffer, const char *what);

#endif

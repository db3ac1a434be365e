/* The untyped functions behind the rows of signatures.h. `call` is the name that the user called.
 */
#ifndef SHMEMI_CORES_H
#define SHMEMI_CORES_H

#include "host/job/state.h"

#include <shmem/constants.h>

/* init.c, exit.c */
void shmemi_init(const char *call);
int shmemi_init_thread(const char *call, int requested, int *provided);
void shmemi_start_pes(const char *call, int npes);
void shmemi_finalize(const char *call);
void shmemi_query_initialized(const char *call, int *initialized);
_Noreturn void shmemi_global_exit(const char *call, int status);

/* query.c */
int shmemi_my_pe(const char *call);
int shmemi_n_pes(const char *call);
int shmemi_pe_accessible(const char *call, int pe);
int shmemi_addr_accessible(const char *call, const void *addr, int pe);
void *shmemi_ptr(const char *call, const void *dest, int pe);
void shmemi_query_thread(const char *call, int *provided);
void shmemi_info_get_version(const char *call, int *major, int *minor);
void shmemi_info_get_name(const char *call, char *name);

/* malloc.c */
void *shmemi_malloc_with_hints(const char *call, size_t size, long hints);
void *shmemi_calloc(const char *call, size_t count, size_t size);
void *shmemi_align(const char *call, size_t alignment, size_t size);
void *shmemi_realloc(const char *call, void *ptr, size_t size);
void shmemi_free(const char *call, void *ptr);
void shmemi_device_init(const char *call);

/* team.c */
int shmemi_team_split_strided(const char *call, shmem_team_t parent_team, int start, int stride,
                              int size, const shmem_team_config_t *config, long config_mask,
                              shmem_team_t *new_team);
int shmemi_team_split_2d(const char *call, shmem_team_t parent_team, int xrange,
                         const shmem_team_config_t *xaxis_config, long xaxis_mask,
                         shmem_team_t *xaxis_team, const shmem_team_config_t *yaxis_config,
                         long yaxis_mask, shmem_team_t *yaxis_team);
void shmemi_team_destroy(const char *call, shmem_team_t handle);
int shmemi_team_my_pe(const char *call, shmem_team_t handle);
int shmemi_team_n_pes(const char *call, shmem_team_t handle);
int shmemi_team_translate_pe(const char *call, shmem_team_t src_team, int src_pe,
                             shmem_team_t dest_team);
int shmemi_team_get_config(const char *call, shmem_team_t handle, long config_mask,
                           shmem_team_config_t *config);
void *shmemi_team_ptr(const char *call, shmem_team_t handle, const void *dest, int pe);

/* context.c */
int shmemi_team_create_ctx(const char *call, shmem_team_t handle, long options, shmem_ctx_t *ctx);
void shmemi_ctx_destroy(const char *call, shmem_ctx_t handle);
int shmemi_ctx_get_team(const char *call, shmem_ctx_t handle, shmem_team_t *team);
void shmemi_ctx_session_start(const char *call, shmem_ctx_t handle, long options,
                              const shmem_ctx_session_config_t *config, long config_mask);
void shmemi_ctx_session_stop(const char *call, shmem_ctx_t handle);

/* order.c */
void shmemi_fence(const char *call, shmemi_ctx *ctx);
void shmemi_quiet(const char *call, shmemi_ctx *ctx);
void shmemi_pe_quiet(const char *call, shmemi_ctx *ctx, const int *target_pes, size_t npes);

/* barrier.c, active_set.c */
int shmemi_team_sync(const char *call, shmem_team_t handle);
void shmemi_active_set_sync(const char *call, int start, int log_stride, int size, long *sync);
void shmemi_active_set_barrier(const char *call, int start, int log_stride, int size, long *sync);
void shmemi_barrier_all(const char *call);
void shmemi_sync_all(const char *call);
int shmemi_team_barrier(const char *call, shmem_team_t handle);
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

/* exchange.c, uneven.c, reduce.c */
typedef int shmemi_exchange_fn(const char *call, shmem_team_t team, void *dest, const void *source,
                               size_t nelems, size_t element);
shmemi_exchange_fn shmemi_collect, shmemi_fcollect, shmemi_alltoall;
typedef int shmemi_rooted_fn(const char *call, shmem_team_t team, void *dest, const void *source,
                             size_t nelems, size_t element, int root);
shmemi_rooted_fn shmemi_broadcast, shmemi_scatter, shmemi_gather;
int shmemi_alltoalls(const char *call, shmem_team_t team, void *dest, const void *source,
                     ptrdiff_t dst, ptrdiff_t sst, size_t nelems, size_t element);
int shmemi_reduce(const char *call, shmem_team_t team, void *dest, const void *source,
                  size_t nelems, int dtype, shmemi_operator op, shmemi_reduce_mode mode);

/* stream_collectives.c */
int shmemi_team_sync_on_stream(const char *call, void *stream, shmem_team_t team);
int shmemi_team_barrier_on_stream(const char *call, void *stream, shmem_team_t team);
typedef int shmemi_exchange_stream_fn(const char *call, void *stream, shmem_team_t team, void *dest,
                                      const void *source, size_t nelems, size_t element);
shmemi_exchange_stream_fn shmemi_collect_on_stream, shmemi_fcollect_on_stream,
    shmemi_alltoall_on_stream;
typedef int shmemi_rooted_stream_fn(const char *call, void *stream, shmem_team_t team, void *dest,
                                    const void *source, size_t nelems, size_t element, int root);
shmemi_rooted_stream_fn shmemi_broadcast_on_stream, shmemi_scatter_on_stream,
    shmemi_gather_on_stream;
int shmemi_alltoalls_on_stream(const char *call, void *stream, shmem_team_t team, void *dest,
                               const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems,
                               size_t element);
int shmemi_reduce_on_stream(const char *call, void *stream, shmem_team_t team, void *dest,
                            const void *source, size_t nelems, int dtype, shmemi_operator op,
                            shmemi_reduce_mode mode);

/* rma.c */
typedef void shmemi_bulk_fn(const char *call, shmemi_ctx *ctx, void *dest, const void *source,
                            size_t nelems, size_t element, int pe);
shmemi_bulk_fn shmemi_put, shmemi_put_nbi, shmemi_get, shmemi_get_nbi;
void shmemi_p(const char *call, shmemi_ctx *ctx, void *dest, const void *value, size_t element,
              int pe);
void shmemi_g(const char *call, shmemi_ctx *ctx, const void *source, size_t element, int pe,
              void *result);

/* strided.c */
typedef void shmemi_strided_fn(const char *call, shmemi_ctx *ctx, void *dest, const void *source,
                               ptrdiff_t dst, ptrdiff_t sst, size_t bsize, size_t nblocks,
                               size_t element, int pe);
shmemi_strided_fn shmemi_ibput, shmemi_ibget;

/* atomic.c. `value` and `cond` may be NULL where the operation has none. */
void shmemi_atomic(const char *call, shmemi_ctx *ctx, shmemi_atomic_op op, void *dest,
                   const void *value, size_t width, int pe);
void shmemi_fetch(const char *call, shmemi_ctx *ctx, shmemi_atomic_op op, const void *dest,
                  const void *value, const void *cond, size_t width, int pe, void *result);
void shmemi_fetch_nbi(const char *call, shmemi_ctx *ctx, shmemi_atomic_op op, const void *dest,
                      const void *value, const void *cond, size_t width, int pe, void *fetch);
uint64_t shmemi_signal_fetch(const char *call, const uint64_t *sig_addr);
void shmemi_signal_op(const char *call, shmemi_ctx *ctx, uint64_t *sig_addr, uint64_t signal,
                      int sig_op, int pe);
void shmemi_put_signal(const char *call, shmemi_ctx *ctx, void *dest, const void *source,
                       size_t nelems, size_t element, uint64_t *sig_addr, uint64_t signal,
                       int sig_op, int pe, bool blocking);

/* watch.c. `dtype` is a SHMEMI_DTYPE, and `step` is 1 if `values` has one per element, else 0. */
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

/* lock.c */
void shmemi_set_lock(const char *call, long *lock);
int shmemi_test_lock(const char *call, long *lock);
void shmemi_clear_lock(const char *call, long *lock);

/* stream.c */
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
/* Only for a signal's set and add. */
void shmemi_atomic_on_stream(const char *call, void *stream, shmemi_atomic_op op,
                             uint64_t *sig_addr, const uint64_t *signal, size_t width, int pe);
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

#endif

/* The untyped functions behind the rows of signatures.h. `call` is the name that the user called.
 */
#ifndef SHMEMI_CORES_H
#define SHMEMI_CORES_H

#include "host/state.h"

#include <shmem/constants.h>

/* query.c */
int shmemi_my_pe(const char *call);
int shmemi_n_pes(const char *call);
int shmemi_team_my_pe(const char *call, shmem_team_t team);
int shmemi_team_n_pes(const char *call, shmem_team_t team);
void *shmemi_ptr(const char *call, const void *dest, int pe);

/* order.c */
void shmemi_fence(const char *call, shmemi_ctx *ctx);
void shmemi_quiet(const char *call, shmemi_ctx *ctx);

/* barrier.c */
void shmemi_barrier_all(const char *call);
void shmemi_sync_all(const char *call);

/* rma.c */
typedef void shmemi_bulk_core(const char *call, shmemi_ctx *ctx, void *dest, const void *source,
                              size_t nelems, size_t element, int pe);
shmemi_bulk_core shmemi_put, shmemi_put_nbi, shmemi_get, shmemi_get_nbi;
void shmemi_p(const char *call, shmemi_ctx *ctx, void *dest, const void *value, size_t element,
              int pe);
void shmemi_g(const char *call, shmemi_ctx *ctx, const void *source, size_t element, int pe,
              void *result);

/* stream.c */
typedef void shmemi_bulk_stream_core(const char *call, void *stream, void *dest, const void *source,
                                     size_t nelems, size_t element, int pe);
shmemi_bulk_stream_core shmemi_put_on_stream, shmemi_put_nbi_on_stream, shmemi_get_on_stream,
    shmemi_get_nbi_on_stream;
void shmemi_quiet_on_stream(const char *call, void *stream);
void shmemi_barrier_all_on_stream(const char *call, void *stream);
void shmemi_sync_all_on_stream(const char *call, void *stream);

#endif

/* Uneven and rooted exchanges, from the host and on a stream. The contract is collectives.h's.
 *
 *     int shmemx_scattermem(shmem_team_t team, void *dest, const void *source, size_t nelems,
 *                           int PE_root);        block i of the root's source goes to rank i
 *     int shmemx_gathermem, likewise             rank i's source becomes block i of the root's dest
 *
 * The calls below take runs of elements, packed in rank order in both buffers. Only the senders
 * need know the counts. The source is symmetric, even on a PE that sends nothing. dest may be any
 * memory that the caller could get into, and has room for `capacity` elements. The counts need not
 * be symmetric, and recv_counts may be NULL.
 *
 * A run that does not fit is left out, and so are those after it. The counts are still filled in,
 * and that PE's call prints the cause and returns -1.
 *
 * On a stream the counts are in GPU or pinned memory, and are read and written only when the stream
 * gets there. `*status`, in such memory too, then becomes 0, or -1 if dest was too small. With a
 * NULL status, that ends the job.
 */
#ifndef SHMEMX_EXCHANGES_H
#define SHMEMX_EXCHANGES_H

#include "../detail/emit.h"

SHMEMI_SCATTER_ROWS(SHMEMI_HOST_EXTENSION)

#ifndef __CUDACC_RTC__
/* Both arrays have a count for each rank. The symbol has another name, because configure scripts
 * take a library that exports this one for another vendor's, whose arguments differ. */
SHMEMI_EXTERN_C int shmemx_alltoallv(shmem_team_t team, void *dest, size_t capacity,
                                     size_t *recv_counts, const void *source,
                                     const size_t *send_counts,
                                     size_t element_size) __asm__("shmemx_uneven_alltoall");
SHMEMI_EXTERN_C int shmemx_alltoallv_on_stream(shmem_team_t team, void *dest, size_t capacity,
                                               size_t *recv_counts, const void *source,
                                               const size_t *send_counts, size_t element_size,
                                               int *status, struct CUstream_st *stream);

/* Only the root's send_counts are read. Every rank receives one count. */
SHMEMI_EXTERN_C int shmemx_scatterv(shmem_team_t team, void *dest, size_t capacity,
                                    size_t *recv_count, const void *source,
                                    const size_t *send_counts, size_t element_size, int PE_root);
SHMEMI_EXTERN_C int shmemx_scatterv_on_stream(shmem_team_t team, void *dest, size_t capacity,
                                              size_t *recv_count, const void *source,
                                              const size_t *send_counts, size_t element_size,
                                              int PE_root, int *status, struct CUstream_st *stream);

/* Every rank sends one count. Only the root's dest and recv_counts are written. */
SHMEMI_EXTERN_C int shmemx_gatherv(shmem_team_t team, void *dest, size_t capacity,
                                   size_t *recv_counts, const void *source,
                                   const size_t *send_count, size_t element_size, int PE_root);
SHMEMI_EXTERN_C int shmemx_gatherv_on_stream(shmem_team_t team, void *dest, size_t capacity,
                                             size_t *recv_counts, const void *source,
                                             const size_t *send_count, size_t element_size,
                                             int PE_root, int *status, struct CUstream_st *stream);
#endif

#endif

/* Starting, the heap, teams and barriers: the calls that differ from ours in more than the name. */
#ifndef SHMEMI_NV_JOB_H
#define SHMEMI_NV_JOB_H

#include "../../detail/words.h"
#include "emit.h"

/* clang-format off */

/* Each start binds the GPU if no PE has still to choose one. */
SHMEMI_NV_OWN(void, nvshmem_init, (void))
SHMEMI_NV_OWN(int, nvshmem_init_thread, (int requested, int *provided))
SHMEMI_NV_ALIAS(int, nvshmemx_init_attr, (unsigned flags, nvshmemx_init_attr_t *attributes),
                shmemi_nvshmem_init_attr)
SHMEMI_NV_ALIAS(int, nvshmemx_hostlib_init_attr, (unsigned flags, nvshmemx_init_attr_t *attributes),
                shmemi_nvshmem_init_attr)
SHMEMI_NV_OWN(int, nvshmemx_init_status, (void))
SHMEMI_NV_ALIAS(void, nvshmem_query_thread, (int *provided), shmem_query_thread)
SHMEMI_NV_ALIAS(void, nvshmem_finalize, (void), shmem_finalize)
SHMEMI_NV_ALIAS(void, nvshmemx_hostlib_finalize, (void), shmem_finalize)
SHMEMI_NV_PLAIN(VOID, __attribute__((__noreturn__)) void, global_exit, (, int status),
                global_exit, (, status))
SHMEMI_JOB_ROWS(SHMEMI_NV_PLAIN)

/* Always the device heap. */
SHMEMI_NV_OWN(void *, nvshmem_malloc, (size_t size))
SHMEMI_NV_OWN(void *, nvshmem_calloc, (size_t count, size_t size))
SHMEMI_NV_OWN(void *, nvshmem_align, (size_t alignment, size_t size))
SHMEMI_NV_ALIAS(void, nvshmem_free, (void *ptr), shmem_free)

SHMEMI_NV_OWN(int, nvshmem_team_split_strided,
              (nvshmem_team_t parent_team, int start, int stride, int size,
               const nvshmem_team_config_t *config, long config_mask, nvshmem_team_t *new_team))
SHMEMI_NV_OWN(int, nvshmem_team_split_2d,
              (nvshmem_team_t parent_team, int xrange, const nvshmem_team_config_t *xaxis_config,
               long xaxis_mask, nvshmem_team_t *xaxis_team,
               const nvshmem_team_config_t *yaxis_config, long yaxis_mask,
               nvshmem_team_t *yaxis_team))
SHMEMI_NV_OWN(void, nvshmem_team_get_config, (nvshmem_team_t team, nvshmem_team_config_t *config))
SHMEMI_NV_OWN(void, nvshmem_team_destroy, (nvshmem_team_t team))
SHMEMI_NV_TEAM_ON_BOTH(shmem_team_my_pe, nvshmem_team_my_pe, (, shmem_team_t team),
                       team_my_pe, (, team))
SHMEMI_NV_TEAM_ON_BOTH(shmem_team_n_pes, nvshmem_team_n_pes, (, shmem_team_t team),
                       team_n_pes, (, team))
SHMEMI_NV_ON_BOTH(shmemi_nvshmem_team_translate_pe, RETURN, int, nvshmem_team_translate_pe,
                  (, nvshmem_team_t src_team, int src_pe, nvshmem_team_t dest_team),
                  numbered_translate_pe, (, src_team, src_pe, dest_team))

/* A barrier or sync of all PEs binds the GPU: on the host as a start does, and on a stream always. */
#define SHMEMI_NV_BARRIER(shape, ret, name, ...)                                         \
    SHMEMI_NV_ON_BOTH(shmemi_nvshmem_##name, shape, ret, nvshmem_##name, __VA_ARGS__)    \
    SHMEMI_NV_OWN(void, nvshmemx_##name##_on_stream, (struct CUstream_st *stream))       \
    SHMEMI_NV_SCOPES(shape, ret, name, __VA_ARGS__)

#define SHMEMI_NV_TEAM_BARRIER(name, fn)                                                        \
    SHMEMI_NV_TEAM_OWN(nvshmem_##name, (, shmem_team_t team), fn, (, team))                     \
    SHMEMI_NV_OWN(int, nvshmemx_##name##_on_stream,                                               \
                  (nvshmem_team_t team, struct CUstream_st *stream))                              \
    SHMEMI_NV_TEAM_SCOPES(name, (, shmem_team_t team), fn, (, team))

SHMEMI_BARRIER_ROWS(SHMEMI_NV_BARRIER)
SHMEMI_NV_TEAM_BARRIER(barrier, team_barrier)
SHMEMI_NV_TEAM_BARRIER(team_sync, team_sync)
#define nvshmem_sync nvshmem_team_sync

/* clang-format on */

/* For runtime.h. The last is collective, unless a GPU is bound. */
SHMEMI_DECLARE(__attribute__((__noreturn__)) void shmemi_nvshmem_stream_failed(const char *call,
                                                                               const char *reason))
SHMEMI_DECLARE(void shmemi_nvshmem_bind(const char *call))

/* The answer for a team that has no multicast, as none has. */
SHMEMI_INLINE void *nvshmemx_mc_ptr(nvshmem_team_t team, const void *ptr)
{
    (void)team, (void)ptr;
    return NULL;
}

SHMEMI_INLINE void nvshmem_info_get_version(int *major, int *minor)
{
    *major = NVSHMEM_MAJOR_VERSION;
    *minor = NVSHMEM_MINOR_VERSION;
}

SHMEMI_INLINE void nvshmem_info_get_name(char *name)
{
    for (size_t i = 0; i < sizeof NVSHMEM_VENDOR_STRING; i++)
        name[i] = NVSHMEM_VENDOR_STRING[i];
}

SHMEMI_INLINE void nvshmemx_vendor_get_version_info(int *major, int *minor, int *patch)
{
    *major = NVSHMEM_VENDOR_MAJOR_VERSION;
    *minor = NVSHMEM_VENDOR_MINOR_VERSION;
    *patch = NVSHMEM_VENDOR_PATCH_VERSION;
}

#endif

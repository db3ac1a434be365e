/* Signatures: the job, its heaps, teams and contexts. */
#ifndef SHMEMI_JOB_ROWS_H
#define SHMEMI_JOB_ROWS_H

#include "types.h"

/* clang-format off */

/* shmem_init, shmem_init_thread, shmem_finalize, shmem_global_exit, shmem_query_initialized,
 * shmem_query_thread, shmem_info_get_version, shmem_info_get_name, shmem_pe_accessible,
 * shmem_addr_accessible */
#define SHMEMI_SETUP_ROWS(ROW)                                                   \
    ROW(VOID, void, init, (), init, ())                                          \
    ROW(RETURN, int, init_thread, (, int requested, int *provided),              \
        init_thread, (, requested, provided))                                    \
    ROW(VOID, void, finalize, (), finalize, ())                                  \
    ROW(VOID, __attribute__((__noreturn__)) void, global_exit, (, int status),   \
        global_exit, (, status))                                                 \
    ROW(VOID, void, query_initialized, (, int *initialized),                     \
        query_initialized, (, initialized))                                      \
    ROW(VOID, void, query_thread, (, int *provided), query_thread, (, provided)) \
    ROW(VOID, void, info_get_version, (, int *major, int *minor),                \
        info_get_version, (, major, minor))                                      \
    ROW(VOID, void, info_get_name, (, char *name), info_get_name, (, name))      \
    ROW(RETURN, int, pe_accessible, (, int pe), pe_accessible, (, pe))           \
    ROW(RETURN, int, addr_accessible, (, const void *addr, int pe),              \
        addr_accessible, (, addr, pe))

/* shmem_my_pe, shmem_n_pes */
#define SHMEMI_JOB_ROWS(ROW)               \
    ROW(RETURN, int, my_pe, (), my_pe, ()) \
    ROW(RETURN, int, n_pes, (), n_pes, ())

/* shmem_malloc, shmem_malloc_with_hints, shmem_calloc, shmem_align, shmem_realloc, shmem_free */
#define SHMEMI_HEAP_ROWS(ROW)                                                                 \
    ROW(RETURN, void *, malloc, (, size_t size), malloc_with_hints, (, size, 0))              \
    ROW(RETURN, void *, malloc_with_hints, (, size_t size, long hints),                       \
        malloc_with_hints, (, size, hints))                                                   \
    ROW(RETURN, void *, calloc, (, size_t count, size_t size), calloc, (, count, size))       \
    ROW(RETURN, void *, align, (, size_t alignment, size_t size), align, (, alignment, size)) \
    ROW(RETURN, void *, realloc, (, void *ptr, size_t size), realloc, (, ptr, size))          \
    ROW(VOID, void, free, (, void *ptr), free, (, ptr))

/* shmem_ptr */
#define SHMEMI_POINTER_ROWS(ROW) \
    ROW(RETURN, void *, ptr, (, const void *dest, int pe), ptr, (, dest, pe))

/* shmem_team_my_pe, shmem_team_n_pes, shmem_team_translate_pe, shmem_team_ptr */
#define SHMEMI_TEAM_QUERY_ROWS(ROW)                                                \
    ROW(RETURN, int, team_my_pe, (, shmem_team_t team), team_my_pe, (, team))      \
    ROW(RETURN, int, team_n_pes, (, shmem_team_t team), team_n_pes, (, team))      \
    ROW(RETURN, int, team_translate_pe,                                            \
        (, shmem_team_t src_team, int src_pe, shmem_team_t dest_team),             \
        team_translate_pe, (, src_team, src_pe, dest_team))                        \
    ROW(RETURN, void *, team_ptr, (, shmem_team_t team, const void *dest, int pe), \
        team_ptr, (, team, dest, pe))

/* shmem_team_split_strided, shmem_team_split_2d, shmem_team_destroy, shmem_team_get_config */
#define SHMEMI_TEAM_ROWS(ROW)                                                             \
    ROW(RETURN, int, team_split_strided,                                                  \
        (, shmem_team_t parent_team, int start, int stride, int size,                     \
           const shmem_team_config_t *config, long config_mask, shmem_team_t *new_team),  \
        team_split_strided, (, parent_team, start, stride, size, config, config_mask,     \
           new_team))                                                                     \
    ROW(RETURN, int, team_split_2d,                                                       \
        (, shmem_team_t parent_team, int xrange, const shmem_team_config_t *xaxis_config, \
           long xaxis_mask, shmem_team_t *xaxis_team,                                     \
           const shmem_team_config_t *yaxis_config, long yaxis_mask,                      \
           shmem_team_t *yaxis_team),                                                     \
        team_split_2d, (, parent_team, xrange, xaxis_config, xaxis_mask, xaxis_team,      \
           yaxis_config, yaxis_mask, yaxis_team))                                         \
    ROW(VOID, void, team_destroy, (, shmem_team_t team), team_destroy, (, team))          \
    ROW(RETURN, int, team_get_config,                                                     \
        (, shmem_team_t team, long config_mask, shmem_team_config_t *config),             \
        team_get_config, (, team, config_mask, config))

/* shmem_ctx_create, shmem_team_create_ctx, shmem_ctx_destroy, shmem_ctx_get_team,
 * shmem_ctx_session_start, shmem_ctx_session_stop */
#define SHMEMI_CONTEXT_ROWS(ROW)                                                             \
    ROW(RETURN, int, ctx_create, (, long options, shmem_ctx_t *ctx),                         \
        team_create_ctx, (, SHMEM_TEAM_WORLD, options, ctx))                                 \
    ROW(RETURN, int, team_create_ctx, (, shmem_team_t team, long options, shmem_ctx_t *ctx), \
        team_create_ctx, (, team, options, ctx))                                             \
    ROW(VOID, void, ctx_destroy, (, shmem_ctx_t ctx), ctx_destroy, (, ctx))                  \
    ROW(RETURN, int, ctx_get_team, (, shmem_ctx_t ctx, shmem_team_t *team),                  \
        ctx_get_team, (, ctx, team))                                                         \
    ROW(VOID, void, ctx_session_start,                                                       \
        (, shmem_ctx_t ctx, long options, const shmem_ctx_session_config_t *config,          \
           long config_mask),                                                                \
        ctx_session_start, (, ctx, options, config, config_mask))                            \
    ROW(VOID, void, ctx_session_stop, (, shmem_ctx_t ctx), ctx_session_stop, (, ctx))

/* Deprecated, and without the prefix. */
#define SHMEMI_UNPREFIXED_ROWS(ROW)                                                    \
    ROW(VOID, void, start_pes, (, int npes), start_pes, (, npes))                      \
    ROW(RETURN, int, _my_pe, (), my_pe, ())                                            \
    ROW(RETURN, int, _num_pes, (), n_pes, ())                                          \
    ROW(RETURN, void *, shmalloc, (, size_t size), malloc_with_hints, (, size, 0))     \
    ROW(RETURN, void *, shmemalign, (, size_t alignment, size_t size),                 \
        align, (, alignment, size))                                                    \
    ROW(RETURN, void *, shrealloc, (, void *ptr, size_t size), realloc, (, ptr, size)) \
    ROW(VOID, void, shfree, (, void *ptr), free, (, ptr))

/* clang-format on */

#endif

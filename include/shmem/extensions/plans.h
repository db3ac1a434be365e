/* Transfer plans: exchanges that cut each message into pieces and route them over several hops, to
 * use links that direct transfers leave idle. docs/plans.md has the file format.
 *
 * Load or generate a plan, bind it to a team and a workspace, and run it any number of times. Calls
 * that return int give 0, or print the cause and give -1.
 */
#ifndef SHMEMX_PLANS_H
#define SHMEMX_PLANS_H

#include "../constants.h"
#include "../detail/emit.h"

#ifndef __CUDACC_RTC__
#define SHMEMX_PLAN_MAX_BYTES (4 << 20)
#define SHMEMX_PLAN_MAX_PES 64
#define SHMEMX_PLAN_MAX_ROUTES 32768
#define SHMEMX_PLAN_MAX_STEPS 64
#define SHMEMX_PLAN_MAX_CHUNKS 4096

typedef struct shmemx_plan shmemx_plan_t;

typedef enum {
    SHMEMX_PLAN_ALL2ALL,
    SHMEMX_PLAN_SCATTER,
    SHMEMX_PLAN_GATHER,
    SHMEMX_PLAN_BROADCAST
} shmemx_plan_type_t;

typedef enum {
    SHMEMX_PLAN_STEPWISE, /* the team meets after every step */
    SHMEMX_PLAN_ASYNC     /* a piece moves on as soon as its signal arrives */
} shmemx_plan_mode_t;

typedef enum {
    SHMEMX_PLAN_DIRECT,  /* one hop */
    SHMEMX_PLAN_RING,    /* between neighbouring ranks, the shorter way round */
    SHMEMX_PLAN_BALANCED /* spread over the links in proportion to their bandwidths */
} shmemx_plan_routing_t;

typedef struct {
    shmemx_plan_type_t type;
    int n_pes, root; /* all2all has root 0 */
    int steps, chunks, routes;
} shmemx_plan_info_t;

typedef struct {
    shmemx_plan_type_t type;
    shmemx_plan_routing_t routing;
    int n_pes, root;
    int chunks; /* pieces per message; 0 picks a number that suits the routing */
    /* Only for a balanced plan. From rank i to j it is [i * n_pes + j], and 0 if there is no link.
     */
    const double *bandwidths;
} shmemx_plan_recipe_t;

/* These are local, and need no shmem_init. A failure sets *plan to NULL. */
SHMEMI_EXTERN_C int shmemx_plan_load(const char *path, shmemx_plan_t **plan);
SHMEMI_EXTERN_C int shmemx_plan_parse(const char *json, size_t nbytes, shmemx_plan_t **plan);
SHMEMI_EXTERN_C int shmemx_plan_generate(const shmemx_plan_recipe_t *recipe, shmemx_plan_t **plan);
SHMEMI_EXTERN_C int shmemx_plan_save(const shmemx_plan_t *plan, const char *path);
SHMEMI_EXTERN_C void shmemx_plan_get_info(const shmemx_plan_t *plan, shmemx_plan_info_t *info);
SHMEMI_EXTERN_C void shmemx_plan_destroy(shmemx_plan_t *plan);

/* Enough bytes for runs in which no PE sends another more than `most_elements`. It is the same on
 * all PEs, and SIZE_MAX if it would overflow. */
SHMEMI_EXTERN_C size_t shmemx_plan_workspace_size(const shmemx_plan_t *plan, size_t most_elements,
                                                  size_t element_size);

/* Collective. It fails on all PEs if the plan is for another team size, or if their plans or modes
 * differ. The workspace is symmetric, aligned to 16 bytes, and in the device heap if streams will
 * use it. It is the plan's until the last run has ended. Binding again replaces all three. */
SHMEMI_EXTERN_C int shmemx_plan_bind(shmemx_plan_t *plan, shmem_team_t team,
                                     shmemx_plan_mode_t mode, void *workspace, size_t nbytes);

/* The runs are collectives of that team, one at a time, and the plan must be of the call's type.
 * The arguments are those of exchanges.h, and the root is the plan's. Two things differ:
 *
 *   - dest is symmetric too, and does not overlap the source. On a stream both are in the device
 *     heap.
 *   - If any PE's dest or workspace is too small, nothing moves and all PEs get -1, from the call
 * or in `*status`. The counts are still filled in.
 *
 * The source stays intact. A broadcast also writes the root's dest.
 */
SHMEMI_EXTERN_C int shmemx_plan_alltoallv(shmemx_plan_t *plan, void *dest, size_t capacity,
                                          size_t *recv_counts, const void *source,
                                          const size_t *send_counts, size_t element_size);
SHMEMI_EXTERN_C int shmemx_plan_scatterv(shmemx_plan_t *plan, void *dest, size_t capacity,
                                         size_t *recv_count, const void *source,
                                         const size_t *send_counts, size_t element_size);
SHMEMI_EXTERN_C int shmemx_plan_gatherv(shmemx_plan_t *plan, void *dest, size_t capacity,
                                        size_t *recv_counts, const void *source,
                                        const size_t *send_count, size_t element_size);

/* A plan of any type, with `nelems` in every message: an alltoall, scatter, gather or broadcast. */
SHMEMI_EXTERN_C int shmemx_plan_run(shmemx_plan_t *plan, void *dest, const void *source,
                                    size_t nelems, size_t element_size);

SHMEMI_EXTERN_C int shmemx_plan_alltoallv_on_stream(shmemx_plan_t *plan, void *dest,
                                                    size_t capacity, size_t *recv_counts,
                                                    const void *source, const size_t *send_counts,
                                                    size_t element_size, int *status,
                                                    struct CUstream_st *stream);
SHMEMI_EXTERN_C int shmemx_plan_scatterv_on_stream(shmemx_plan_t *plan, void *dest, size_t capacity,
                                                   size_t *recv_count, const void *source,
                                                   const size_t *send_counts, size_t element_size,
                                                   int *status, struct CUstream_st *stream);
SHMEMI_EXTERN_C int shmemx_plan_gatherv_on_stream(shmemx_plan_t *plan, void *dest, size_t capacity,
                                                  size_t *recv_counts, const void *source,
                                                  const size_t *send_count, size_t element_size,
                                                  int *status, struct CUstream_st *stream);
/* The host knows these counts, so the call itself reports a workspace that is too small. */
SHMEMI_EXTERN_C int shmemx_plan_run_on_stream(shmemx_plan_t *plan, void *dest, const void *source,
                                              size_t nelems, size_t element_size,
                                              struct CUstream_st *stream);
#endif

#endif

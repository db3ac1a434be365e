/* The host's side of compat/nvshmem/job.h, which gives these functions their exported names. */
#include "host/api/embedding.h"
#include "host/api/init.h"
#include "host/heap/malloc.h"
#include "host/job/check.h"
#include "host/job/query.h"
#include "host/rma/registration.h"
#include "host/team/barrier.h"
#include "host/team/matching.h"

#include <shmem/compat/nvshmem/job.h>
#include <shmem/compat/nvshmem/registration.h>
#include <shmem/shmemx.h>

void shmemi_nvshmem_bind(const char *call)
{
    if (!shmemi_state.gpu)
        shmemi_device_init(call);
}

/* Collective. A kernel's launch cannot bind, so this happens as soon as it takes no choice away. */
static void bind_if_chosen(const char *call)
{
    if (shmemi_state.gpu)
        return;
    shmemi_check_initialized(call);
    int count;
    bool chosen = shmemi_gpu_count(&count) == SHMEMI_OK && (count == 1 || shmemi_gpu_has_current());
    shmemi_call_signature signature = shmemi_signature_of(call, 0, 0);
    if (shmemi_agree(&signature, chosen))
        shmemi_device_init(call);
}

static void start(const char *call, unsigned flags, const nvshmemx_init_attr_t *attributes)
{
    shmemi_init_attr(call, flags, attributes, true);
    bind_if_chosen(call);
}

void nvshmem_init(void)
{
    start(__func__, 0, NULL);
}

int nvshmem_init_thread(int requested, int *provided)
{
    if (!shmemi_is_thread_level(requested))
        return -1;
    start(__func__, 0, NULL);
    if (provided)
        shmemi_query_thread(__func__, provided);
    return NVSHMEMX_SUCCESS;
}

int nvshmemx_init_attr(unsigned flags, nvshmemx_init_attr_t *attributes)
{
    start(__func__, flags == NVSHMEMX_INIT_WITH_SHMEM ? 0 : flags, attributes);
    return NVSHMEMX_SUCCESS;
}

int nvshmemx_init_status(void)
{
    int initialized;
    shmem_query_initialized(&initialized);
    if (!initialized)
        return NVSHMEM_STATUS_NOT_INITIALIZED;
    return shmemi_state.gpu ? NVSHMEM_STATUS_IS_INITIALIZED : NVSHMEM_STATUS_IS_BOOTSTRAPPED;
}

void *nvshmem_malloc(size_t size)
{
    return shmemi_malloc_with_hints(__func__, size, SHMEMX_MALLOC_DEVICE);
}

void *nvshmem_calloc(size_t count, size_t size)
{
    return shmemi_calloc_in(__func__, SHMEMI_DEVICE_HEAP, count, size);
}

void *nvshmem_align(size_t alignment, size_t size)
{
    return shmemi_align_in(__func__, SHMEMI_DEVICE_HEAP, alignment, size);
}

void nvshmemx_buffer_unregister_all(void)
{
    shmemi_buffers_remove_all(__func__);
}

void shmemi_nvshmem_stream_failed(const char *call, const char *reason)
{
    shmemi_die(call, "waiting for the stream failed: %s", reason);
}

shmem_team_t shmemi_nvshmem_team(const char *call, nvshmem_team_t team)
{
    shmemi_check_initialized(call);
    shmem_team_t handle = shmemi_team_in_slot(team);
    if (handle == SHMEM_TEAM_INVALID && team != NVSHMEM_TEAM_INVALID)
        shmemi_die(call, "%d is no team of this PE; it was destroyed, or no split returned it",
                   team);
    return handle;
}

static nvshmem_team_t number_of(const char *call, shmem_team_t handle)
{
    const shmemi_team *team = shmemi_team_of(call, handle);
    return team ? team->slot : NVSHMEM_TEAM_INVALID;
}

int nvshmem_team_split_strided(nvshmem_team_t parent_team, int start, int stride, int size,
                               const nvshmem_team_config_t *config, long config_mask,
                               nvshmem_team_t *new_team)
{
    shmem_team_t made;
    int result = shmem_team_split_strided(shmemi_nvshmem_team(__func__, parent_team), start, stride,
                                          size, config, config_mask, &made);
    *new_team = number_of(__func__, made);
    return result;
}

int nvshmem_team_split_2d(nvshmem_team_t parent_team, int xrange,
                          const nvshmem_team_config_t *xaxis_config, long xaxis_mask,
                          nvshmem_team_t *xaxis_team, const nvshmem_team_config_t *yaxis_config,
                          long yaxis_mask, nvshmem_team_t *yaxis_team)
{
    shmem_team_t row, column;
    int result =
        shmem_team_split_2d(shmemi_nvshmem_team(__func__, parent_team), xrange, xaxis_config,
                            xaxis_mask, &row, yaxis_config, yaxis_mask, &column);
    *xaxis_team = number_of(__func__, row);
    *yaxis_team = number_of(__func__, column);
    return result;
}

void nvshmem_team_get_config(nvshmem_team_t team, nvshmem_team_config_t *config)
{
    shmem_team_get_config(shmemi_nvshmem_team(__func__, team), SHMEM_TEAM_NUM_CONTEXTS, config);
}

void nvshmem_team_destroy(nvshmem_team_t team)
{
    shmem_team_destroy(shmemi_nvshmem_team(__func__, team));
}

int nvshmem_team_translate_pe(nvshmem_team_t src_team, int src_pe, nvshmem_team_t dest_team)
{
    return shmem_team_translate_pe(shmemi_nvshmem_team(__func__, src_team), src_pe,
                                   shmemi_nvshmem_team(__func__, dest_team));
}

void nvshmem_barrier_all(void)
{
    bind_if_chosen(__func__);
    shmem_barrier_all();
}

void nvshmem_sync_all(void)
{
    bind_if_chosen(__func__);
    shmem_sync_all();
}

void nvshmemx_barrier_all_on_stream(struct CUstream_st *stream)
{
    shmemi_nvshmem_bind(__func__);
    shmemx_barrier_all_on_stream(stream);
}

void nvshmemx_sync_all_on_stream(struct CUstream_st *stream)
{
    shmemi_nvshmem_bind(__func__);
    shmemx_sync_all_on_stream(stream);
}

/* Binding takes all PEs, so only the world's barriers can do it. */
static shmem_team_t meeting_of(const char *call, nvshmem_team_t team, void (*bind)(const char *))
{
    if (team == NVSHMEM_TEAM_WORLD)
        bind(call);
    return shmemi_nvshmem_team(call, team);
}

int nvshmem_barrier(nvshmem_team_t team)
{
    return shmemx_team_barrier(meeting_of(__func__, team, bind_if_chosen));
}

int nvshmem_team_sync(nvshmem_team_t team)
{
    return shmem_team_sync(meeting_of(__func__, team, bind_if_chosen));
}

int nvshmemx_barrier_on_stream(nvshmem_team_t team, struct CUstream_st *stream)
{
    return shmemx_team_barrier_on_stream(meeting_of(__func__, team, shmemi_nvshmem_bind), stream);
}

int nvshmemx_team_sync_on_stream(nvshmem_team_t team, struct CUstream_st *stream)
{
    return shmemx_team_sync_on_stream(meeting_of(__func__, team, shmemi_nvshmem_bind), stream);
}

/* Makes a card seem to reach the mock's GPU memory, which is host memory. TEST_CARD lists:
 *
 *   direct       UCX has CUDA, and the card registers GPU memory
 *   no-peermem   but the card says that it cannot
 *   refusing     or registering fails, on PE 1
 *   small-bar    or fails from 16 MiB
 *   lossy        or PE 1's puts arrive cut short
 */
#include "pretend.h"

#include "host/job/state.h"

#include <ucp/api/ucp.h>
#include <uct/api/uct.h>

static bool card_is(const char *word)
{
    return is_listed_in("TEST_CARD", word);
}

static ucp_request_param_t on_host(const ucp_request_param_t *params)
{
    ucp_request_param_t changed = *params;
    changed.memory_type = UCS_MEMORY_TYPE_HOST;
    return changed;
}

/* NOLINTBEGIN: the linker's names. */
__typeof__(ucp_context_query) __real_ucp_context_query, __wrap_ucp_context_query;
__typeof__(uct_md_query) __real_uct_md_query, __wrap_uct_md_query;
__typeof__(ucp_mem_map) __real_ucp_mem_map, __wrap_ucp_mem_map;
__typeof__(ucp_put_nbx) __real_ucp_put_nbx, __wrap_ucp_put_nbx;
__typeof__(ucp_get_nbx) __real_ucp_get_nbx, __wrap_ucp_get_nbx;

ucs_status_t __wrap_ucp_context_query(ucp_context_h context, ucp_context_attr_t *attributes)
{
    ucs_status_t status = __real_ucp_context_query(context, attributes);
    if (card_is("direct"))
        attributes->memory_types |= UCS_BIT(UCS_MEMORY_TYPE_CUDA);
    return status;
}

ucs_status_t __wrap_uct_md_query(uct_md_h domain, uct_md_attr_t *attributes)
{
    ucs_status_t status = __real_uct_md_query(domain, attributes);
    if (card_is("direct") && !card_is("no-peermem"))
        attributes->cap.reg_mem_types |= UCS_BIT(UCS_MEMORY_TYPE_CUDA);
    return status;
}

ucs_status_t __wrap_ucp_mem_map(ucp_context_h context, const ucp_mem_map_params_t *params,
                                ucp_mem_h *handle)
{
    ucp_mem_map_params_t changed = *params;
    changed.memory_type = UCS_MEMORY_TYPE_HOST;
    if (params->memory_type == UCS_MEMORY_TYPE_CUDA &&
        ((card_is("refusing") && shmemi_state.job.my_pe == 1) ||
         (card_is("small-bar") && params->length >= 16 << 20)))
        return UCS_ERR_IO_ERROR;
    return __real_ucp_mem_map(context, &changed, handle);
}

ucs_status_ptr_t __wrap_ucp_put_nbx(ucp_ep_h ep, const void *source, size_t nbytes, uint64_t dest,
                                    ucp_rkey_h key, const ucp_request_param_t *params)
{
    ucp_request_param_t changed = on_host(params);
    bool loses = params->memory_type == UCS_MEMORY_TYPE_CUDA && card_is("lossy") &&
                 shmemi_state.job.my_pe == 1;
    return __real_ucp_put_nbx(ep, source, nbytes - loses, dest, key, &changed);
}

ucs_status_ptr_t __wrap_ucp_get_nbx(ucp_ep_h ep, void *dest, size_t nbytes, uint64_t source,
                                    ucp_rkey_h key, const ucp_request_param_t *params)
{
    ucp_request_param_t changed = on_host(params);
    return __real_ucp_get_nbx(ep, dest, nbytes, source, key, &changed);
}
/* NOLINTEND */

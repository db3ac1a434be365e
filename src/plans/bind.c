/* Giving a plan its team, and dividing its workspace. */
#include "plans/bind.h"

#include "common/digest.h"
#include "host/job/check.h"
#include "host/job/profile.h"
#include "host/rma/order.h"
#include "host/rma/rma.h"
#include "host/team/barrier.h"
#include "host/team/matching.h"

#include <stdlib.h>
#include <string.h>

#define WORKSPACE_ALIGNMENT 16

/* Where the parts of a workspace start. The own row comes first. */
typedef struct {
    size_t rows, signals, hops, moves, relay;
} workspace_map;

static workspace_map map_of(const shmemx_plan_t *plan)
{
    size_t row = shmemi_plan_row_length(plan->info.n_pes) * sizeof(size_t);
    workspace_map map = {.rows = shmemi_plan_aligned(row)};
    map.signals = shmemi_plan_aligned(map.rows + plan->info.n_pes * row);
    map.hops = map.signals + plan->most_signals * sizeof(uint64_t[SHMEMI_PLAN_BLOCKS]);
    map.moves = shmemi_plan_aligned(map.hops + plan->most_hops * sizeof(shmemi_hop));
    map.relay = shmemi_plan_aligned(map.moves + plan->most_hops * sizeof(shmemi_move));
    return map;
}

size_t shmemx_plan_workspace_size(const shmemx_plan_t *plan, size_t most_elements,
                                  size_t element_size)
{
    shmemi_plan_require(__func__, "plan", plan);
    size_t nbytes = shmemi_plan_piece_length(most_elements, plan->info.chunks);
    if (__builtin_mul_overflow(nbytes, element_size, &nbytes) ||
        nbytes > SIZE_MAX - SHMEMI_PLAN_ALIGNMENT ||
        __builtin_mul_overflow(shmemi_plan_aligned(nbytes), plan->most_relayed, &nbytes) ||
        __builtin_add_overflow(nbytes, map_of(plan).relay, &nbytes))
        return SIZE_MAX;
    return nbytes;
}

size_t shmemi_plan_most_elements(const shmemx_plan_t *plan, size_t element_size)
{
    if (plan->most_relayed == 0)
        return SIZE_MAX;
    size_t pitch = plan->binding.relay_bytes / plan->most_relayed;
    return (pitch - pitch % SHMEMI_PLAN_ALIGNMENT) / element_size * plan->info.chunks;
}

static uint64_t fingerprint_of(const shmemx_plan_t *plan, shmemx_plan_mode_t mode)
{
    const shmemx_plan_info_t *info = &plan->info;
    uint64_t hash = shmemi_digest(shmemi_mix(0, mode), info, sizeof *info);
    hash = shmemi_digest(hash, plan->ranks, info->routes * (info->steps + 1));
    return shmemi_digest(hash, plan->shares, info->routes * sizeof *plan->shares);
}

static void write_own(const char *call, void *dest, const void *source, size_t nbytes)
{
    shmemi_put(call, SHMEMI_DEFAULT_CTX, dest, source, nbytes, 1, shmemi_state.job.my_pe);
    shmemi_quiet(call, SHMEMI_DEFAULT_CTX);
}

/* Lowers *nbytes to the team's smallest. */
static shmemi_status agree(const char *call, shmemi_team *team, uint64_t fingerprint,
                           size_t *nbytes)
{
    shmemi_call_signature signature = shmemi_signature_of(call, 0, 0);
    *nbytes = shmemi_team_min(team, &signature, *nbytes);
    uint64_t least = shmemi_team_min(team, &signature, fingerprint);
    uint64_t greatest = ~shmemi_team_min(team, &signature, ~fingerprint);
    if (least != greatest)
        return shmemi_fail("the PEs' plans or modes differ; give all the same");
    return SHMEMI_OK;
}

static void keep_own_hops(shmemx_plan_t *plan, const shmemi_team *team)
{
    shmemi_plan_binding *binding = &plan->binding;
    binding->hops = shmemi_new(plan->most_hops, sizeof *binding->hops);
    int count = 0;
    for (int step = 0, i = 0; step < plan->info.steps; step++) {
        for (; i < plan->hop_count && plan->hops[i].step == step; i++) {
            shmemi_hop hop = plan->hops[i];
            hop.to_pe = shmemi_world_pe(team, hop.to);
            if (hop.from == team->my_pe || hop.to == team->my_pe)
                binding->hops[count++] = hop;
        }
        binding->step_starts[step + 1] = count;
    }
}

static shmemi_plan_args args_in(char *workspace, const shmemx_plan_t *plan, int rank)
{
    const shmemx_plan_info_t *info = &plan->info;
    workspace_map map = map_of(plan);
    return (shmemi_plan_args){.n_pes = info->n_pes,
                              .rank = rank,
                              .chunks = info->chunks,
                              .broadcast = info->type == SHMEMX_PLAN_BROADCAST,
                              .sender = shmemi_plan_sender(info),
                              .receiver = shmemi_plan_receiver(info),
                              .own_row = (size_t *)workspace,
                              .rows = (size_t *)(workspace + map.rows),
                              .signals = (uint64_t *)(workspace + map.signals),
                              .signal_count = plan->most_signals,
                              .hops = (shmemi_hop *)(workspace + map.hops),
                              .moves = (shmemi_move *)(workspace + map.moves),
                              .hop_count = plan->binding.step_starts[info->steps],
                              .relay = workspace + map.relay};
}

static shmemi_status bind_plan(const char *call, shmemx_plan_t *plan, void *workspace,
                               size_t nbytes)
{
    shmemi_plan_binding *binding = &plan->binding;
    shmemi_team *team = shmemi_team_of(call, binding->team);
    if (!team)
        return shmemi_fail("the team is SHMEM_TEAM_INVALID");
    bool on_gpu = shmemi_checked_segment(call, workspace, nbytes) == SHMEMI_DEVICE_HEAP;
    if ((uintptr_t)workspace % WORKSPACE_ALIGNMENT != 0)
        shmemi_misuse_alignment(call, workspace, WORKSPACE_ALIGNMENT);

    if (agree(call, team, fingerprint_of(plan, binding->mode), &nbytes))
        return SHMEMI_FAILED;
    if (team->size != plan->info.n_pes)
        return shmemi_fail("the plan's \"num_gpus\" is %d, but the team has %d PEs",
                           plan->info.n_pes, team->size);
    if (nbytes < map_of(plan).relay)
        return shmemi_fail("a workspace of %zu bytes is too small for this plan, which needs at "
                           "least %zu; see shmemx_plan_workspace_size",
                           nbytes, map_of(plan).relay);

    keep_own_hops(plan, team);
    binding->args = args_in(workspace, plan, team->my_pe);
    binding->relay_bytes = nbytes - map_of(plan).relay;
    if (on_gpu)
        write_own(call, binding->args.hops, binding->hops,
                  binding->args.hop_count * sizeof *binding->hops);
    return SHMEMI_OK;
}

int shmemx_plan_bind(shmemx_plan_t *plan, shmem_team_t team, shmemx_plan_mode_t mode,
                     void *workspace, size_t nbytes)
{
    SHMEMI_PROFILE(__func__, false);
    shmemi_check_initialized(__func__);
    shmemi_plan_require(__func__, "plan", plan);
    if (mode != SHMEMX_PLAN_STEPWISE && mode != SHMEMX_PLAN_ASYNC)
        shmemi_die(__func__, "%d is not a mode; use SHMEMX_PLAN_STEPWISE or SHMEMX_PLAN_ASYNC",
                   mode);
    free(plan->binding.hops);
    plan->binding = (shmemi_plan_binding){.team = team, .mode = mode};
    return shmemi_result_of(__func__, bind_plan(__func__, plan, workspace, nbytes));
}

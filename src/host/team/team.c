/* The table of teams, splitting, and questions about them. */
#include "host/team/team.h"

#include "host/job/check.h"
#include "host/job/profile.h"
#include "host/job/query.h"
#include "host/node/peers.h"
#include "host/progress/exit.h"
#include "host/rma/copy.h"
#include "host/team/barrier.h"
#include "host/team/context.h"
#include "host/team/matching.h"
#include "host/team/work_area.h"

#include <pthread.h>
#include <shmem/shmemx.h>
#include <stdlib.h>

static atomic_uintptr_t created;
/* One thread may bind the GPU while another splits a team. */
static pthread_mutex_t showing = PTHREAD_MUTEX_INITIALIZER;
static bool shown;

static void predefine(shmem_team_t handle, int size, int my_pe, const int *pes)
{
    int slot = (int)(uintptr_t)handle - 1;
    shmemi_state.teams[slot] =
        (shmemi_team){handle, SHMEMI_SLOT_TAKEN, slot, size, my_pe, .stride = 1, .pes = pes};
}

void shmemi_teams_open(void)
{
    const shmemi_job *job = &shmemi_state.job;
    shown = false;
    predefine(SHMEM_TEAM_WORLD, job->n_pes, job->my_pe, NULL);
    predefine(SHMEM_TEAM_SHARED, shmemi_peers.size, shmemi_peers.my_rank, shmemi_peers.pes);
    predefine(SHMEMI_TEAM_NODE, job->node_size, job->node_pe, job->node_pes);
}

/* The two lists of PEs that teams can share, as kernels see them. */
static int *list_on_gpu(const int *pes)
{
    int *lists = (int *)(shmemi_state.gpu_control + 1);
    return !pes ? NULL : pes == shmemi_peers.pes ? lists + shmemi_state.job.node_size : lists;
}

static void show_to_kernels(const char *call, shmemi_team *team)
{
    if (team->handle != SHMEM_TEAM_INVALID)
        shmemi_lay_out_on_gpu(call, team, list_on_gpu(team->pes));
    shmemi_device_team entry = {(uintptr_t)team->handle, team->gpu.desc};
    shmemi_write_to_gpu(call, &shmemi_state.gpu_control->teams[team->slot], &entry, sizeof entry);
}

static void set_handle(const char *call, shmemi_team *team, shmem_team_t handle)
{
    pthread_mutex_lock(&showing);
    team->handle = handle;
    if (handle == SHMEM_TEAM_INVALID)
        shmemi_clear_work_areas(call, team);
    if (shown)
        show_to_kernels(call, team);
    pthread_mutex_unlock(&showing);
}

void shmemi_teams_show_to_kernels(const char *call)
{
    const shmemi_job *job = &shmemi_state.job;
    shmemi_write_to_gpu(call, list_on_gpu(job->node_pes), job->node_pes,
                        job->node_size * sizeof(int));
    shmemi_write_to_gpu(call, list_on_gpu(shmemi_peers.pes), shmemi_peers.pes,
                        shmemi_peers.size * sizeof(int));
    pthread_mutex_lock(&showing);
    shown = true;
    for (int slot = 0; slot < SHMEMI_TEAM_SLOTS; slot++)
        if (shmemi_state.teams[slot].handle != SHMEM_TEAM_INVALID)
            show_to_kernels(call, &shmemi_state.teams[slot]);
    pthread_mutex_unlock(&showing);
}

static void release_slot(uint64_t slot)
{
    if (slot < SHMEMI_TEAM_SLOTS)
        shmemi_state.teams[slot].use = SHMEMI_SLOT_FREE;
}

/* Collective over the parent: the lowest slot from `floor` on that no member has taken, or
 * SHMEMI_TEAM_SLOTS. */
static uint64_t find_slot(shmemi_team *parent, const shmemi_call_signature *signature, bool member,
                          uint64_t floor)
{
    for (;;) {
        uint64_t mine = floor;
        while (member && mine < SHMEMI_TEAM_SLOTS &&
               shmemi_state.teams[mine].use == SHMEMI_SLOT_TAKEN)
            mine++;
        uint64_t highest = ~shmemi_team_min(parent, signature, ~mine);
        if (highest == floor)
            return floor;
        floor = highest;
    }
}

/* Collective over the parent: a slot that every member has now taken, if possible from `floor` on,
 * or SHMEMI_TEAM_SLOTS. Other threads may be splitting other teams. After a clash with one, each
 * looks in another place. */
static uint64_t agree_on_slot(shmemi_team *parent, const shmemi_call_signature *signature,
                              bool member, uint64_t floor)
{
    for (uint64_t clashes = 0;;) {
        uint64_t slot = find_slot(parent, signature, member, floor);
        if (slot == SHMEMI_TEAM_SLOTS && floor == 0)
            return slot;
        floor = 0;
        if (slot == SHMEMI_TEAM_SLOTS)
            continue;
        bool held =
            member && atomic_compare_exchange_strong(&shmemi_state.teams[slot].use,
                                                     &(int){SHMEMI_SLOT_FREE}, SHMEMI_SLOT_WANTED);
        bool won = shmemi_team_min(parent, signature, held || !member);
        bool has_failed = shmemi_job_status();
        if (held)
            shmemi_state.teams[slot].use =
                won && !has_failed ? SHMEMI_SLOT_TAKEN : SHMEMI_SLOT_FREE;
        if (won || has_failed)
            return has_failed ? SHMEMI_TEAM_SLOTS : slot;
        floor = (slot + ++clashes * (parent->slot + 1)) % SHMEMI_TEAM_SLOTS;
    }
}

static bool is_valid(const shmem_team_config_t *config, long mask)
{
    return !(mask & SHMEM_TEAM_NUM_CONTEXTS) || (config && config->num_contexts >= 0);
}

/* Keeps a copy of a list, unless its PEs are evenly spaced. */
static void own_members(const char *call, shmemi_team *team)
{
    int *pes = shmemi_new(team->size, sizeof *pes);
    bool is_even = true;
    for (int rank = 0; rank < team->size; rank++) {
        pes[rank] = shmemi_world_pe(team, rank);
        is_even &= rank < 2 || pes[rank] - pes[rank - 1] == pes[1] - pes[0];
    }
    team->owns_pes = !is_even;
    team->start = is_even ? pes[0] : 0;
    team->stride = is_even && team->size > 1 ? pes[1] - pes[0] : 1;
    team->pes = is_even ? NULL : pes;
    if (is_even)
        free(pes);
    else if (team->size > shmemi_most_listed_pes(team->slot))
        shmemi_die(call,
                   "a list of %d PEs is too long for this team's work area, which holds %d; "
                   "create large teams first",
                   team->size, shmemi_most_listed_pes(team->slot));
}

void shmemi_narrow_shared_team(const char *call, shmemi_members island)
{
    shmemi_team *team = shmemi_team_of(call, SHMEM_TEAM_SHARED);
    if (island.size == team->size)
        return;
    shmemi_clear_work_areas(call, team);
    team->size = island.size;
    team->my_pe = shmemi_rank_of(&island, shmemi_state.job.my_pe);
    team->pes = island.pes;
    own_members(call, team);
    shmemi_contexts_resize_of(team);
}

static void drop_members(shmemi_team *team)
{
    if (team->owns_pes)
        free((int *)team->pes);
    team->owns_pes = false;
}

void shmemi_teams_close(void)
{
    for (int slot = 0; slot < SHMEMI_TEAM_SLOTS; slot++)
        drop_members(&shmemi_state.teams[slot]);
}

static shmem_team_t install(const char *call, const shmemi_team *parent, uint64_t slot,
                            shmemi_members members, const shmem_team_config_t *config, long mask)
{
    shmemi_team *team = &shmemi_state.teams[slot];
    team->slot = (int)slot;
    team->size = members.size;
    team->my_pe = shmemi_rank_of(&members, parent->my_pe);
    team->start = parent->start + members.start * parent->stride;
    team->stride = members.size > 1 ? members.stride * parent->stride : 1;
    team->pes = parent->pes;
    if (parent->owns_pes)
        own_members(call, team);
    team->num_contexts = mask & SHMEM_TEAM_NUM_CONTEXTS ? config->num_contexts : 0;
    team->epochs = 0;
    set_handle(call, team, (shmem_team_t)(++created * SHMEMI_HANDLE_PLACES + slot + 1));
    return team->handle;
}

static void check_list(const char *call, const int *pes, int count)
{
    if (count < 1 || !pes)
        shmemi_die(call, "the list is %p with %d PEs; pass one with at least this PE", (void *)pes,
                   count);
    bool *is_listed = shmemi_new(shmemi_state.job.n_pes, sizeof *is_listed);
    for (int i = 0; i < count; i++) {
        shmemi_check_pe(call, pes[i]);
        if (is_listed[pes[i]])
            shmemi_die(call, "PE %d is in the list twice", pes[i]);
        is_listed[pes[i]] = true;
    }
    if (!is_listed[shmemi_state.job.my_pe])
        shmemi_die(call, "this PE is not in the list; only the members make the call");
    free(is_listed);
}

int shmemx_team_create(const int *pes, int count, const shmem_team_config_t *config,
                       long config_mask, shmem_team_t *new_team)
{
    static pthread_mutex_t forming = PTHREAD_MUTEX_INITIALIZER;
    SHMEMI_PROFILE(__func__, false);
    shmemi_check_initialized(__func__);
    check_list(__func__, pes, count);
    shmemi_team listed = {
        .slot = SHMEMI_FORMING, .size = count, .stride = 1, .pes = pes, .owns_pes = true};
    listed.my_pe = shmemi_rank_of(&(shmemi_members){0, 1, count, pes}, shmemi_state.job.my_pe);
    uint64_t floor = config_mask & SHMEMX_TEAM_SMALL_AREA ? SHMEMI_FIRST_SMALL_SLOT : 0;
    uint64_t digest = floor;
    for (int i = 0; i < count; i++)
        digest = shmemi_mix(digest, pes[i]);
    shmemi_call_signature signature = shmemi_signature_of(__func__, count, digest);
    pthread_mutex_lock(&forming);
    uint64_t slot = shmemi_team_min(&listed, &signature, is_valid(config, config_mask))
                        ? agree_on_slot(&listed, &signature, true, floor)
                        : SHMEMI_TEAM_SLOTS;
    pthread_mutex_unlock(&forming);
    *new_team = slot == SHMEMI_TEAM_SLOTS
                    ? SHMEM_TEAM_INVALID
                    : install(__func__, &listed, slot, (shmemi_members){0, 1, count, NULL}, config,
                              config_mask);
    return slot == SHMEMI_TEAM_SLOTS ? -1 : 0;
}

/* A team of a strided split as one word: its first member, its last and its size. */
#define TEAM_FIELD_BITS 21
#define TEAM_FIELD ((1 << TEAM_FIELD_BITS) - 1)
#define BAD_TEAM 0
#define NO_TEAM UINT64_MAX

static uint64_t pack_team(shmemi_members members)
{
    uint64_t last = shmemi_member(&members, members.size - 1);
    return ((uint64_t)members.start << TEAM_FIELD_BITS | last) << TEAM_FIELD_BITS | members.size;
}

static shmemi_members unpack_team(uint64_t word)
{
    int start = (int)(word >> 2 * TEAM_FIELD_BITS), size = (int)(word & TEAM_FIELD);
    int last = (int)(word >> TEAM_FIELD_BITS & TEAM_FIELD);
    return (shmemi_members){start, size > 1 ? (last - start) / (size - 1) : 1, size, NULL};
}

/* Collective over the parent: whether no PE names BAD_TEAM. PEs may name different teams, if all
 * the members of each name it too. Each sync shows everyone the least team that is not yet checked.
 */
static bool check_named_teams(shmemi_team *parent, const shmemi_call_signature *signature,
                              uint64_t mine)
{
    for (uint64_t unchecked = mine;;) {
        uint64_t named = shmemi_team_min(parent, signature, unchecked);
        if (named == BAD_TEAM || named == NO_TEAM)
            return named == NO_TEAM;
        shmemi_members theirs = unpack_team(named), ours = unpack_team(mine);
        if (named == mine)
            unchecked = NO_TEAM;
        else if (shmemi_rank_of(&theirs, parent->my_pe) >= 0)
            shmemi_die(
                signature->call,
                "the start, stride and size are %d, %d and %d here, but another PE puts this one "
                "in a team with %d, %d and %d; all members of a team must give the same",
                ours.start, ours.stride, ours.size, theirs.start, theirs.stride, theirs.size);
    }
}

int shmemi_team_split_strided(const char *call, shmem_team_t parent_team, int start, int stride,
                              int size, const shmem_team_config_t *config, long config_mask,
                              shmem_team_t *new_team)
{
    shmemi_team *parent = shmemi_team_of(call, parent_team);
    *new_team = SHMEM_TEAM_INVALID;
    if (!parent)
        return -1;
    int64_t last = start + ((int64_t)size - 1) * stride;
    bool valid = size > 0 && (stride != 0 || size == 1) && start >= 0 && start < parent->size &&
                 last >= 0 && last < parent->size && parent->size <= TEAM_FIELD;
    shmemi_members members = {start, size == 1 ? 1 : stride, size, NULL};
    bool member = valid && shmemi_rank_of(&members, parent->my_pe) >= 0;

    valid = valid && (!member || is_valid(config, config_mask));
    shmemi_call_signature signature = shmemi_signature_of(call, 0, 0);
    if (!check_named_teams(parent, &signature, valid ? pack_team(members) : BAD_TEAM))
        return -1;
    /* The teams are disjoint, so they can share a slot. */
    uint64_t slot = agree_on_slot(parent, &signature, member, 0);
    if (slot == SHMEMI_TEAM_SLOTS)
        return -1;
    if (member)
        *new_team = install(call, parent, slot, members, config, config_mask);
    return 0;
}

int shmemi_team_split_2d(const char *call, shmem_team_t parent_team, int xrange,
                         const shmem_team_config_t *xaxis_config, long xaxis_mask,
                         shmem_team_t *xaxis_team, const shmem_team_config_t *yaxis_config,
                         long yaxis_mask, shmem_team_t *yaxis_team)
{
    shmemi_team *parent = shmemi_team_of(call, parent_team);
    *xaxis_team = *yaxis_team = SHMEM_TEAM_INVALID;
    shmemi_call_signature signature = shmemi_signature_of(call, (unsigned)xrange, 0);
    bool valid =
        xrange > 0 && is_valid(xaxis_config, xaxis_mask) && is_valid(yaxis_config, yaxis_mask);
    if (!parent || !shmemi_team_min(parent, &signature, valid) || !valid)
        return -1;

    /* All rows can share one slot, and all columns another. */
    uint64_t row_slot = agree_on_slot(parent, &signature, true, 0);
    uint64_t column_slot = agree_on_slot(parent, &signature, true, 0);
    if (row_slot == SHMEMI_TEAM_SLOTS || column_slot == SHMEMI_TEAM_SLOTS) {
        release_slot(row_slot);
        release_slot(column_slot);
        return -1;
    }
    int width = (int)shmemi_min(xrange, parent->size);
    int x = parent->my_pe % width, row_start = parent->my_pe - x;
    shmemi_members row = {row_start, 1, (int)shmemi_min(width, parent->size - row_start), NULL};
    shmemi_members column = {x, width, (parent->size - 1 - x) / width + 1, NULL};
    *xaxis_team = install(call, parent, row_slot, row, xaxis_config, xaxis_mask);
    *yaxis_team = install(call, parent, column_slot, column, yaxis_config, yaxis_mask);
    return 0;
}

void shmemi_team_destroy(const char *call, shmem_team_t handle)
{
    shmemi_team *team = shmemi_team_of(call, handle);
    if (!team || shmemi_exit_is_in_handler())
        return;
    if (team->slot < SHMEMI_PREDEFINED_TEAMS)
        shmemi_die(call, "a predefined team cannot be destroyed; pass one that the program made");
    shmemi_contexts_destroy_of(call, team);
    /* After this sync nothing more is on its way to our control words. */
    shmemi_call_signature signature = shmemi_signature_of(call, 0, 0);
    shmemi_team_min(team, &signature, 0);
    shmemi_barrier_forget(team);
    set_handle(call, team, SHMEM_TEAM_INVALID);
    drop_members(team);
    release_slot(team->slot);
}

int shmemi_team_my_pe(const char *call, shmem_team_t handle)
{
    const shmemi_team *team = shmemi_team_of(call, handle);
    return team ? team->my_pe : -1;
}

int shmemi_team_n_pes(const char *call, shmem_team_t handle)
{
    const shmemi_team *team = shmemi_team_of(call, handle);
    return team ? team->size : -1;
}

int shmemi_team_translate_pe(const char *call, shmem_team_t src_team, int src_pe,
                             shmem_team_t dest_team)
{
    const shmemi_team *from = shmemi_team_of(call, src_team), *to = shmemi_team_of(call, dest_team);
    if (!from || !to || src_pe < 0 || src_pe >= from->size)
        return -1;
    shmemi_members members = shmemi_members_of(to);
    return shmemi_rank_of(&members, shmemi_world_pe(from, src_pe));
}

int shmemi_team_get_config(const char *call, shmem_team_t handle, long config_mask,
                           shmem_team_config_t *config)
{
    const shmemi_team *team = shmemi_team_of(call, handle);
    if (!team || ((config_mask & SHMEM_TEAM_NUM_CONTEXTS) && !config))
        return -1;
    if (config_mask & SHMEM_TEAM_NUM_CONTEXTS)
        config->num_contexts = team->num_contexts;
    return 0;
}

void *shmemi_team_ptr(const char *call, shmem_team_t handle, const void *dest, int pe)
{
    const shmemi_team *team = shmemi_team_of(call, handle);
    if (!team)
        return NULL;
    if ((unsigned)pe >= (unsigned)team->size)
        shmemi_misuse_team_pe(call, pe, team->size);
    return shmemi_ptr(call, dest, shmemi_world_pe(team, pe));
}

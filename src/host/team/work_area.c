#include "host/team/work_area.h"

#include "host/node/topology.h"
#include "host/rma/copy.h"

#include <stdlib.h>

#define WORLD_AREA (8 * SHMEMI_MIB)
#define LARGE_AREA (512 * SHMEMI_KIB)
#define LARGE_SLOTS 23
#define SMALL_AREA (16 * SHMEMI_KIB)
#define LINE 128

_Static_assert(WORLD_AREA + LARGE_SLOTS * LARGE_AREA + SHMEMI_TEAM_SLOTS * SMALL_AREA <=
                   SHMEMI_WORK_AREAS_BYTES,
               "the areas fit");

typedef struct {
    int *leaders, *neighbours; /* PEs, in the team's order */
    int domain_count, neighbour_count, most_per_domain;
} spread;

static spread spread_of(const char *call, const shmemi_team *team)
{
    spread found = {shmemi_new(team->size, sizeof(int)), shmemi_new(team->size, sizeof(int)), 0, 0,
                    0};
    uint64_t *names = shmemi_new(team->size, sizeof *names),
             own = shmemi_domain_of(call, shmemi_state.job.my_pe);
    int *sizes = shmemi_new(team->size, sizeof *sizes);
    for (int rank = 0; rank < team->size; rank++) {
        int pe = shmemi_world_pe(team, rank), domain = found.domain_count - 1;
        uint64_t name = shmemi_domain_of(call, pe);
        while (domain >= 0 && names[domain] != name)
            domain--;
        if (domain < 0) {
            domain = found.domain_count++;
            names[domain] = name;
            found.leaders[domain] = pe;
        }
        found.most_per_domain = (int)shmemi_max(found.most_per_domain, ++sizes[domain]);
        if (name == own)
            found.neighbours[found.neighbour_count++] = pe;
    }
    free(sizes);
    free(names);
    return found;
}

static size_t area_bytes(int slot)
{
    return slot == 0 ? WORLD_AREA : slot <= LARGE_SLOTS ? LARGE_AREA : SMALL_AREA;
}

static char *area_of(int slot, bool on_gpu)
{
    char *first =
        on_gpu ? shmemi_state.segments[SHMEMI_DEVICE_HEAP].base : shmemi_own_control()->work_areas;
    size_t large = shmemi_min(slot - 1, LARGE_SLOTS);
    return slot == 0 ? first
                     : first + WORLD_AREA + large * LARGE_AREA + (slot - 1 - large) * SMALL_AREA;
}

/* What must be zero at first comes first. Returns the room for lists, a sixteenth of the work area.
 */
static int *divide_area(const shmemi_team *team, bool on_gpu, shmemi_team_desc *desc)
{
    size_t nbytes = area_bytes(team->slot);
    char *area = area_of(team->slot, on_gpu);
    desc->lanes = nbytes == WORLD_AREA ? 8 : nbytes == LARGE_AREA ? 2 : 1;
    desc->head = (shmemi_work_area_head *)area;
    desc->flags = (shmemi_step_flags(*)[SHMEMI_LEVELS])(desc->head + 1);
    desc->packets = (char *)shmemi_round_up((uintptr_t)(desc->flags + desc->lanes), LINE);
    if (team->size <= SHMEMI_MAX_FLAT_PES)
        desc->packet_bytes = nbytes / 8 / 2 / team->size / 64 * 64;
    desc->blocks = (shmemi_sent_block *)(desc->packets + nbytes / 8);
    desc->block_count = nbytes / 16 / sizeof(shmemi_sent_block);
    char *lists = (char *)desc->blocks + nbytes / 16;
    desc->buffers = lists + nbytes / 16;
    desc->chunk_bytes = (area + nbytes - desc->buffers) / desc->lanes / 2 / LINE * LINE;
    return (int *)lists;
}

static shmemi_level level_at(const char *call, int *list, bool on_gpu, const int *pes, int size)
{
    if (on_gpu)
        shmemi_write_to_gpu(call, list, pes, size * sizeof *pes);
    else
        memcpy(list, pes, size * sizeof *pes);
    return (shmemi_level){
        {0, 1, size, list},
        shmemi_rank_of(&(shmemi_members){0, 1, size, pes}, shmemi_state.job.my_pe)};
}

shmemi_tuning shmemi_tuning_of(const shmemi_team_desc *desc, shmemi_origin origin)
{
    shmemi_team_path path = desc->flat            ? SHMEMI_TEAM_MAPPED
                            : desc->spans_domains ? SHMEMI_TEAM_IN_DOMAINS
                                                  : SHMEMI_TEAM_NETWORKED;
    return shmemi_tune(
        (shmemi_tuning_key){origin, path, desc->levels[SHMEMI_WHOLE_TEAM].members.size,
                            desc->packet_bytes / 2, shmemi_state.settings.reduce_algorithm});
}

static shmemi_team_desc lay_out(const char *call, const shmemi_team *team, bool on_gpu)
{
    shmemi_team_desc desc = {.levels = {{shmemi_members_of(team), team->my_pe}}};
    int *lists = divide_area(team, on_gpu, &desc);
    spread found = spread_of(call, team);
    desc.flat = found.domain_count == 1 && team->size <= SHMEMI_MAX_FLAT_PES &&
                (!on_gpu || shmemi_gpus_map_each_other(shmemi_members_of(team)));
    desc.spans_domains = found.domain_count > 1 && found.domain_count < team->size &&
                         lists + found.domain_count + found.most_per_domain <= (int *)desc.buffers;
    if (desc.spans_domains) {
        desc.levels[SHMEMI_LEADERS] =
            level_at(call, lists, on_gpu, found.leaders, found.domain_count);
        desc.levels[SHMEMI_OWN_DOMAIN] = level_at(call, lists + found.domain_count, on_gpu,
                                                  found.neighbours, found.neighbour_count);
    }
    desc.tuning = shmemi_tuning_of(&desc, on_gpu ? SHMEMI_FROM_GPU : SHMEMI_FROM_HOST);
    free(found.leaders);
    free(found.neighbours);
    return desc;
}

const shmemi_team_desc *shmemi_team_desc_of(const char *call, shmemi_team *team)
{
    if (SHMEMI_UNLIKELY(!team->desc.head))
        team->desc = lay_out(call, team, false);
    return &team->desc;
}

void shmemi_lay_out_on_gpu(const char *call, shmemi_team *team, const int *pes)
{
    team->gpu_desc = lay_out(call, team, true);
    team->gpu_desc.levels[SHMEMI_WHOLE_TEAM].members.pes = pes;
}

static size_t bytes_to_clear(const shmemi_team_desc *desc)
{
    return (char *)desc->blocks - (char *)desc->head;
}

void shmemi_clear_work_areas(const char *call, shmemi_team *team)
{
    if (team->desc.head)
        memset(team->desc.head, 0, bytes_to_clear(&team->desc));
    if (team->gpu_desc.head) {
        void *zeros = shmemi_new(bytes_to_clear(&team->gpu_desc), 1);
        shmemi_write_to_gpu(call, team->gpu_desc.head, zeros, bytes_to_clear(&team->gpu_desc));
        free(zeros);
    }
    team->desc = team->gpu_desc = (shmemi_team_desc){0};
}

#include "host/team/work_area.h"

#include "bootstrap/uniqueid/protocol.h"
#include "host/job/control.h"
#include "host/node/modex.h"
#include "host/node/peers.h"
#include "host/rma/copy.h"

#include <pthread.h>
#include <stdlib.h>

#define WORLD_AREA (8 * SHMEMI_MIB)
#define LARGE_AREA (512 * SHMEMI_KIB)
#define LARGE_SLOTS 23
#define SMALL_AREA (16 * SHMEMI_KIB)
#define LINE 128

/* The switch points, as docs/performance.md measures them. Packets go to every peer, so theirs are
 * divided by the team's size. */
static const struct {
    size_t mapped_packets, network_packets, least_rabenseifner;
} on_host = {512, 128 * SHMEMI_KIB, 128 * SHMEMI_KIB},
  in_kernels = {64 * SHMEMI_KIB, 32 * SHMEMI_KIB, 512 * SHMEMI_KIB};

_Static_assert(WORLD_AREA + LARGE_SLOTS * LARGE_AREA + SHMEMI_TEAM_SLOTS * SMALL_AREA <=
                   SHMEMI_WORK_AREAS_BYTES,
               "the areas fit");

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t *domains; /* by PE; 0 until asked for */

/* A P2P domain is a group of PEs that map each other. */
static uint64_t domain_of(const char *call, int pe)
{
    if (shmemi_peers.size == shmemi_state.job.n_pes)
        return 1;
    pthread_mutex_lock(&lock);
    if (!domains)
        domains = shmemi_new(shmemi_state.job.n_pes, sizeof *domains);
    if (!domains[pe])
        shmemi_require(call, shmemi_modex_domain(pe, &domains[pe]));
    uint64_t domain = domains[pe];
    pthread_mutex_unlock(&lock);
    return domain;
}

void shmemi_work_areas_close(void)
{
    free(domains);
    domains = NULL;
}

typedef struct {
    int *leaders, *neighbours; /* PEs, in the team's order */
    int domain_count, neighbour_count, most_per_domain;
} spread;

static spread spread_of(const char *call, const shmemi_team *team)
{
    spread found = {shmemi_new(team->size, sizeof(int)), shmemi_new(team->size, sizeof(int)), 0, 0,
                    0};
    uint64_t *names = shmemi_new(team->size, sizeof *names),
             own = domain_of(call, shmemi_state.job.my_pe);
    int *sizes = shmemi_new(team->size, sizeof *sizes);
    for (int rank = 0; rank < team->size; rank++) {
        int pe = shmemi_world_pe(team, rank), domain = found.domain_count - 1;
        uint64_t name = domain_of(call, pe);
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

static shmemi_team_desc lay_out(const char *call, const shmemi_team *team, bool on_gpu)
{
    __typeof__(on_host) points = on_gpu ? in_kernels : on_host;
    shmemi_team_desc desc = {{{shmemi_members_of(team), team->my_pe}},
                             .forced = shmemi_state.settings.reduce_algorithm,
                             .least_rabenseifner = points.least_rabenseifner};
    int *lists = divide_area(team, on_gpu, &desc);
    spread found = spread_of(call, team);
    desc.flat = found.domain_count == 1 && team->size <= SHMEMI_MAX_FLAT_PES &&
                (!on_gpu || shmemi_state.gpus_mapped_by_node || team->size == 1);
    desc.spans_domains = found.domain_count > 1 && found.domain_count < team->size &&
                         lists + found.domain_count + found.most_per_domain <= (int *)desc.buffers;
    if (desc.spans_domains) {
        desc.levels[SHMEMI_LEADERS] =
            level_at(call, lists, on_gpu, found.leaders, found.domain_count);
        desc.levels[SHMEMI_OWN_DOMAIN] = level_at(call, lists + found.domain_count, on_gpu,
                                                  found.neighbours, found.neighbour_count);
    } else {
        size_t budget = desc.flat ? points.mapped_packets : points.network_packets;
        desc.least_unpacked = 1 + shmemi_min(budget / team->size, desc.packet_bytes / 2);
    }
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

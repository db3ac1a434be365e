#include "host/team/domains.h"

#include "host/node/modex.h"
#include "host/node/peers.h"
#include "host/node/slow_paths.h"
#include "host/team/barrier.h"

#include <pthread.h>
#include <stdlib.h>

/* Launchers place PEs in blocks or in turns, so one number usually describes the whole job. Both
 * are 0 if it does not. */
typedef struct {
    int block, cycle;
} pattern;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    pattern domains, islands;
    uint64_t *fetched; /* by PE, where there is no pattern; 0 until asked for */
    int used_slots;    /* no team from this slot on has asked */
    int first_on_islands;
} job;

static bool exists(pattern groups)
{
    return groups.block || groups.cycle;
}

static int group_of(pattern groups, int pe)
{
    return groups.block ? pe / groups.block : pe % groups.cycle;
}

static bool describes(pattern groups, shmemi_members own)
{
    int pes = shmemi_state.job.n_pes, group = group_of(groups, shmemi_state.job.my_pe);
    int size = groups.block ? (int)shmemi_min(groups.block, pes - group * groups.block)
                            : (pes - 1 - group) / groups.cycle + 1;
    for (int rank = 0; rank < own.size; rank++)
        if (group_of(groups, shmemi_member(&own, rank)) != group)
            return false;
    return own.size == size;
}

static int agree_on_most(const shmemi_call_signature *signature, int value)
{
    return (int)~shmemi_team_min(shmemi_world(), signature, ~(uint64_t)value);
}

static pattern agree_on_pattern(const shmemi_call_signature *signature, shmemi_members own)
{
    pattern blocks = {.block = agree_on_most(signature, own.size)};
    if (shmemi_agree(signature, describes(blocks, own)))
        return blocks;
    int first = shmemi_member(&own, 0);
    pattern turns = {.cycle = agree_on_most(signature, first + 1)};
    return shmemi_agree(signature, describes(turns, own)) ? turns : (pattern){0};
}

void shmemi_agree_on_domains(const shmemi_call_signature *signature)
{
    job.domains =
        agree_on_pattern(signature, (shmemi_members){0, 1, shmemi_peers.size, shmemi_peers.pes});
}

void shmemi_agree_on_islands(const shmemi_call_signature *signature, shmemi_members island)
{
    if (shmemi_agree(signature, island.size == shmemi_peers.size))
        return;
    pattern islands = agree_on_pattern(signature, island);
    /* Lone GPUs gain nothing, and the host would lose its flat algorithms. */
    if (islands.block == 1)
        return;
    pthread_mutex_lock(&lock);
    job.islands = islands;
    job.first_on_islands = agree_on_most(signature, job.used_slots);
    pthread_mutex_unlock(&lock);
    if (!exists(islands) || job.first_on_islands > 0)
        shmemi_note_slow_path(
            SHMEMI_UNUSED_ISLANDS,
            "some teams' collectives cannot keep traffic within the groups of GPUs "
            "that map each other; %s",
            exists(islands) ? "call shmemx_device_init before the first collective"
                            : "give each group equally many consecutive PEs");
}

static uint64_t domain_of(const char *call, int slot, int pe)
{
    if (exists(job.islands) && slot >= job.first_on_islands)
        return group_of(job.islands, pe);
    if (shmemi_peers.size == shmemi_state.job.n_pes)
        return 0;
    if (exists(job.domains))
        return group_of(job.domains, pe);
    if (!job.fetched)
        job.fetched = shmemi_new(shmemi_state.job.n_pes, sizeof *job.fetched);
    if (!job.fetched[pe])
        shmemi_require(call, shmemi_modex_domain(pe, &job.fetched[pe]));
    return job.fetched[pe];
}

void shmemi_find_domains(const char *call, const shmemi_team *team, uint64_t *domains)
{
    pthread_mutex_lock(&lock);
    job.used_slots = (int)shmemi_max(job.used_slots, team->slot + 1);
    for (int rank = 0; rank < team->size; rank++)
        domains[rank] = domain_of(call, team->slot, shmemi_world_pe(team, rank));
    pthread_mutex_unlock(&lock);
}

void shmemi_domains_close(void)
{
    free(job.fetched);
    memset(&job, 0, sizeof job);
}

#include "host/team/layout.h"

#include "common/basics.h"
#include "common/log.h"

#include <stdlib.h>

#define LEAST_WITH_STAGING (512 * SHMEMI_KIB)
#define LEAST_CHUNK (64 * SHMEMI_KIB) /* if there are several lanes */
#define MOST_HOST_CHUNK (384 * SHMEMI_KIB)
#define MOST_STEP_LANES 16
#define MOST_FLAT_LANES 128
#define MOST_PAIR_LANES 32
/* A short call's packets. */
#define WANTED_PLACE ((size_t)2 * SHMEMI_SHORT_BYTES)

typedef struct {
    int *domain_of, *place_of; /* by rank; domains count in the order of their first ranks */
    int *sizes;
    int count;
} spread;

static spread spread_of(const uint64_t *names, int size)
{
    int *numbers = shmemi_new(4 * (size_t)size, sizeof(int)),
        *first_ranks = numbers + 3 * (size_t)size;
    spread found = {numbers, numbers + size, numbers + 2 * (size_t)size, 0};
    for (int rank = 0; rank < size; rank++) {
        int domain = found.count - 1;
        while (domain >= 0 && names[first_ranks[domain]] != names[rank])
            domain--;
        if (domain < 0)
            first_ranks[domain = found.count++] = rank;
        found.domain_of[rank] = domain;
        found.place_of[rank] = found.sizes[domain]++;
    }
    return found;
}

static void list_levels(shmemi_team_desc *desc, const spread *found, int *lists)
{
    const shmemi_level *team = &desc->levels[SHMEMI_WHOLE_TEAM];
    int domain = found->domain_of[team->rank], place = found->place_of[team->rank];
    int *neighbours = lists + found->count;
    for (int rank = 0; rank < team->members.size; rank++) {
        if (found->place_of[rank] == place % desc->rails)
            lists[found->domain_of[rank]] = shmemi_member(&team->members, rank);
        if (found->domain_of[rank] == domain)
            neighbours[found->place_of[rank]] = shmemi_member(&team->members, rank);
    }
    desc->levels[SHMEMI_OWN_RAIL] =
        (shmemi_level){{0, 1, found->count, lists}, place < desc->rails ? domain : -1};
    desc->levels[SHMEMI_OWN_DOMAIN] =
        (shmemi_level){{0, 1, found->sizes[domain], neighbours}, place};
}

size_t shmemi_find_levels(shmemi_team_desc *desc, const uint64_t *domains, int *lists, size_t most)
{
    int size = shmemi_size_of(desc), fewest = size, fullest = 0;
    spread found = spread_of(domains, size);
    for (int domain = 0; domain < found.count; domain++) {
        fewest = (int)shmemi_min(fewest, found.sizes[domain]);
        fullest = (int)shmemi_max(fullest, found.sizes[domain]);
    }
    desc->per_domain = fewest == fullest ? fullest : 0;
    for (int rank = 0; rank < size && desc->per_domain; rank++)
        if (found.domain_of[rank] != rank / fullest)
            desc->per_domain = 0;
    size_t length = (size_t)found.count + fullest;
    desc->spans_domains = found.count > 1 && found.count < size && length <= most;
    desc->widest = desc->spans_domains ? (int)shmemi_max(found.count, fullest) : size;
    desc->rails = desc->widest <= SHMEMI_MAX_FLAT_PES && fewest > 1 ? fewest : 1;
    if (desc->spans_domains)
        list_levels(desc, &found, lists);
    free(found.domain_of);
    return desc->spans_domains ? length : 0;
}

static void *take(char **free_bytes, size_t count, size_t size)
{
    void *taken = *free_bytes;
    *free_bytes += shmemi_round_up(count * size, SHMEMI_LINE);
    return taken;
}

/* The counts depend on nothing that differs between the PEs. */
static void count_parts(shmemi_team_desc *desc, size_t nbytes, bool on_gpu)
{
    size_t size = shmemi_size_of(desc);
    size_t packets = shmemi_max(nbytes / 6, shmemi_min(2 * size * WANTED_PLACE, nbytes / 4));
    if (nbytes < LEAST_WITH_STAGING)
        packets = nbytes / 8;
    /* The host combines a round's packets in one chunk. */
    if (!on_gpu)
        packets = shmemi_min(packets, 512 * SHMEMI_KIB);
    desc->packet_bytes = size <= SHMEMI_MAX_FLAT_PES ? packets / 2 / size / 64 * 64 : 0;
    desc->lanes =
        !on_gpu ? 1 : shmemi_min(shmemi_max(nbytes / 4 / LEAST_CHUNK, 1), MOST_STEP_LANES);
    desc->flat_lanes =
        !on_gpu || !desc->flat
            ? 1
            : shmemi_min(shmemi_max(nbytes / 32 / size / sizeof(shmemi_lane_flags), 1),
                         MOST_FLAT_LANES);
    desc->pair_lanes =
        shmemi_min(nbytes / 8 / size / sizeof(shmemi_pair),
                   !on_gpu ? 2 : shmemi_min(nbytes / LEAST_CHUNK + 1, MOST_PAIR_LANES));
    desc->block_count = shmemi_min(size, nbytes / 16 / sizeof(shmemi_sent_block));
}

shmemi_area_parts shmemi_divide_area(shmemi_team_desc *desc, char *area, size_t nbytes,
                                     size_t listed_pes, bool on_gpu)
{
    int size = shmemi_size_of(desc);
    char *next = area;
    count_parts(desc, nbytes, on_gpu);
    desc->head = take(&next, 1, sizeof *desc->head);
    desc->flags = take(&next, (size_t)desc->lanes * (desc->spans_domains ? SHMEMI_LEVELS : 1),
                       sizeof *desc->flags);
    desc->lane_syncs = take(&next, desc->lanes, sizeof *desc->lane_syncs);
    desc->lane_flags =
        take(&next, desc->flat ? desc->flat_lanes * size : 0, sizeof *desc->lane_flags);
    desc->left_lanes =
        take(&next, shmemi_max(desc->flat_lanes, desc->pair_lanes), sizeof *desc->left_lanes);
    desc->pairs = take(&next, (size_t)desc->pair_lanes * size, sizeof *desc->pairs);
    desc->packets = take(&next, 2 * (size_t)size, desc->packet_bytes);
    /* The rest need not be zero at first. */
    shmemi_area_parts parts = {0};
    desc->offers = take(&next, 2 * (size_t)shmemi_round_count(size), sizeof *desc->offers);
    desc->blocks = take(&next, desc->block_count, sizeof *desc->blocks);
    parts.lists = take(&next, listed_pes, sizeof(int));
    if (on_gpu && nbytes >= LEAST_WITH_STAGING) {
        parts.staging_bytes = nbytes / 6 / SHMEMI_LINE * SHMEMI_LINE;
        parts.staging = take(&next, 1, parts.staging_bytes);
    }
    desc->buffers = next;
    desc->chunk_bytes = (area + nbytes - next) / desc->lanes / 2 / SHMEMI_LINE * SHMEMI_LINE;
    if (!on_gpu)
        desc->chunk_bytes = shmemi_min(desc->chunk_bytes, MOST_HOST_CHUNK);
    return parts;
}

size_t shmemi_most_zeroed(size_t nbytes)
{
    return nbytes < LEAST_WITH_STAGING ? nbytes : nbytes / 2;
}

shmemi_tuning_key shmemi_tuning_key_of(const shmemi_team_desc *desc, shmemi_origin origin,
                                       bool is_on_one_gpu, shmemi_algorithm forced)
{
    shmemi_team_path path = desc->widest > SHMEMI_MAX_FLAT_PES ? SHMEMI_TEAM_LARGE
                            : desc->spans_domains              ? SHMEMI_TEAM_IN_DOMAINS
                            : !desc->flat                      ? SHMEMI_TEAM_NETWORKED
                            : is_on_one_gpu                    ? SHMEMI_TEAM_ON_ONE_GPU
                                                               : SHMEMI_TEAM_LINKED;
    return (shmemi_tuning_key){origin, path, shmemi_size_of(desc), desc->packet_bytes / 2, forced};
}

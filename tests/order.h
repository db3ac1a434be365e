/* The order in which a team adds floats, as docs/collectives.md promises it for up to 64 PEs. */
#ifndef TEST_ORDER_H
#define TEST_ORDER_H

#include "job.h"

#define MOST_ORDERED_PES 64

/* Sums of these depend on their order. */
static inline float uneven_float(uint64_t salt, int rank, size_t index)
{
    uint64_t hash = scramble(salt + index * MOST_ORDERED_PES + rank);
    return (float)(int32_t)hash / (float)((uint64_t)1 << (31 + (hash >> 60)));
}

typedef struct {
    int size, nodes[MOST_ORDERED_PES]; /* by rank */
} team_order;

static inline team_order order_of(shmem_team_t team)
{
    const char *text = getenv("SHMEM_PEER_GROUP");
    int group = text ? (int)strtol(text, NULL, 10) : shmem_team_n_pes(SHMEM_TEAM_SHARED);
    /* GPUs that are each alone leave the node as it is. */
    if (!text && group == 1)
        group = shmem_team_n_pes(SHMEMX_TEAM_NODE);
    team_order order = {shmem_team_n_pes(team), {0}};
    CHECK(order.size <= MOST_ORDERED_PES);
    for (int rank = 0; rank < order.size; rank++)
        order.nodes[rank] = shmem_team_translate_pe(team, rank, SHMEM_TEAM_WORLD) / group;
    return order;
}

static inline float prefix_sum(const float *terms, int count)
{
    float sum = count ? terms[0] : 0;
    for (int rank = 1; rank < count; rank++)
        sum += terms[rank];
    return sum;
}

static inline float ordered_sum(const team_order *order, const float *terms)
{
    float sums[MOST_ORDERED_PES];
    int nodes[MOST_ORDERED_PES], count = 0;
    for (int rank = 0; rank < order->size; rank++) {
        int node = 0;
        while (node < count && nodes[node] != order->nodes[rank])
            node++;
        sums[node] = node < count ? sums[node] + terms[rank] : terms[rank];
        nodes[node] = order->nodes[rank];
        count += node == count;
    }
    return prefix_sum(sums, count);
}

#endif

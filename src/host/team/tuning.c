#include "host/team/tuning.h"

#include "common/basics.h"

#define HOST SHMEMI_FROM_HOST
#define GPU SHMEMI_FROM_GPU
#define MAPPED SHMEMI_TEAM_MAPPED
#define NETWORKED SHMEMI_TEAM_NETWORKED
#define ANY (~0u)

typedef enum {
    REDUCE,
    BROADCAST
} collective;

typedef struct {
    collective what;
    unsigned origins, paths;
    uint32_t most_bytes; /* for packets, which go to every peer, times the team's size */
    shmemi_algorithm algorithm;
} rule;

/* The first rule that fits wins. The sizes come from sweeps of "allreduce --algorithm" on 2 to 8
 * PEs, with tcp on loopback as the network. */
static const rule table[] = {
    {REDUCE, HOST, MAPPED, 512, SHMEMI_ALGO_PACKETS},
    {REDUCE, HOST, NETWORKED, 128 * SHMEMI_KIB, SHMEMI_ALGO_PACKETS},
    {REDUCE, GPU, MAPPED, 64 * SHMEMI_KIB, SHMEMI_ALGO_PACKETS},
    {REDUCE, GPU, NETWORKED, 32 * SHMEMI_KIB, SHMEMI_ALGO_PACKETS},
    /* Its packets are the spare words of pSync. It has no work area for anything but flat. */
    {REDUCE, SHMEMI_FROM_ACTIVE_SET, MAPPED, ANY, SHMEMI_ALGO_PACKETS},
    {REDUCE, SHMEMI_FROM_ACTIVE_SET, ANY, ANY, SHMEMI_ALGO_FLAT},
    /* On GPU buffers, the host's packets would need a copy each way, and this takes one kernel. */
    {REDUCE, ANY, MAPPED, ANY, SHMEMI_ALGO_FLAT},
    {REDUCE, HOST, ANY, 128 * SHMEMI_KIB - 1, SHMEMI_ALGO_DOUBLING},
    {REDUCE, GPU, ANY, 512 * SHMEMI_KIB - 1, SHMEMI_ALGO_DOUBLING},
    {REDUCE, ANY, ANY, ANY, SHMEMI_ALGO_RABENSEIFNER},

    {BROADCAST, ANY, MAPPED, ANY, SHMEMI_ALGO_FLAT},
    /* A root that is not mapped by all would be a bottleneck. */
    {BROADCAST, ANY, ANY, ANY, SHMEMI_ALGO_TREE},
};

/* The last rule of each collective fits everything. */
static const rule *first_fit(const rule *from, collective what, shmemi_tuning_key key)
{
    while (from->what != what || !(from->origins & key.origin) || !(from->paths & key.path))
        from++;
    return from;
}

static void force(shmemi_tuning *tuning, shmemi_tuning_key key)
{
    if (key.forced == SHMEMI_ALGO_PACKETS) {
        tuning->least_medium = key.packet_room ? UINT32_MAX : 0;
    } else if (key.forced != SHMEMI_ALGO_FLAT || key.path == MAPPED) {
        tuning->least_medium = 0;
        tuning->medium = tuning->large = key.forced;
    }
}

shmemi_tuning shmemi_tune(shmemi_tuning_key key)
{
    shmemi_tuning tuning = {.broadcast = first_fit(table, BROADCAST, key)->algorithm};
    const rule *next = first_fit(table, REDUCE, key);
    if (next->algorithm == SHMEMI_ALGO_PACKETS) {
        tuning.least_medium = 1 + shmemi_min(next->most_bytes / key.size, key.packet_room);
        next = first_fit(next + 1, REDUCE, key);
    }
    tuning.medium = next->algorithm;
    if (next->most_bytes != ANY) {
        tuning.least_large = next->most_bytes + 1;
        next = first_fit(next + 1, REDUCE, key);
    }
    tuning.large = next->algorithm;
    if (key.forced != SHMEMI_ALGO_AUTO)
        force(&tuning, key);
    return tuning;
}

#include "host/team/tuning.h"

#include "common/basics.h"

#define HOST SHMEMI_FROM_HOST
#define STREAM SHMEMI_FROM_STREAM
#define KERNEL SHMEMI_FROM_KERNEL
#define ONE_GPU SHMEMI_TEAM_ON_ONE_GPU
#define LINKED SHMEMI_TEAM_LINKED
#define MAPPED (ONE_GPU | LINKED)
#define IN_DOMAINS SHMEMI_TEAM_IN_DOMAINS
#define NETWORKED SHMEMI_TEAM_NETWORKED
#define LARGE SHMEMI_TEAM_LARGE
#define BROADCAST (1u << SHMEMI_BROADCAST)
#define FCOLLECT (1u << SHMEMI_FCOLLECT)
#define REDUCTIONS (1u << SHMEMI_REDUCE | 1u << SHMEMI_REDUCE_SCATTER)
#define EXCHANGES (~REDUCTIONS)
#define ANY (~0u)
#define KIB SHMEMI_KIB
#define SHORT SHMEMI_SHORT_BYTES

typedef struct {
    unsigned kinds, origins, paths;
    shmemi_algorithm algorithm;
    /* The most bytes in a block are the sum of these: as it is, over the team's size, times that
     * size, and over its square. With none, there is no limit. */
    uint32_t fixed, shared, per_rank, among_pairs;
} rule;

/* The first rule that fits wins. The rules for a team's reductions must all combine in one order:
 * packets and flat do on one level, and so do doubling and Rabenseifner's.
 *
 * The sizes for one GPU, the host and the network come from sweeps of 2 to 8 PEs, with tcp on
 * loopback as the network. Those for links come from counting trips and bytes. */
static const rule table[] = {
    {ANY, HOST, MAPPED, SHMEMI_ALGO_PACKETS, .shared = 512},
    {REDUCTIONS, HOST, NETWORKED, SHMEMI_ALGO_PACKETS, .shared = 128 * KIB},
    {ANY, STREAM, ONE_GPU, SHMEMI_ALGO_PACKETS, SHORT, .among_pairs = 2048 * KIB},
    {ANY, STREAM, LINKED, SHMEMI_ALGO_PACKETS, SHORT, .shared = 256 * KIB},
    {BROADCAST, KERNEL, MAPPED, SHMEMI_ALGO_PACKETS, .fixed = 16 * KIB},
    {ANY, KERNEL, MAPPED, SHMEMI_ALGO_PACKETS, SHORT, .shared = 16 * KIB},
    /* Its packets are the spare words of pSync. It has no work area for anything but flat. */
    {ANY, SHMEMI_FROM_ACTIVE_SET, MAPPED, SHMEMI_ALGO_PACKETS, .fixed = KIB},
    {ANY, SHMEMI_FROM_ACTIVE_SET, ANY, SHMEMI_ALGO_FLAT, .fixed = 0},
    {ANY, ANY, NETWORKED, SHMEMI_ALGO_PACKETS, .shared = 32 * KIB},
    {EXCHANGES, ANY, IN_DOMAINS, SHMEMI_ALGO_PACKETS, .shared = 32 * KIB},

    {REDUCTIONS, HOST, LARGE, SHMEMI_ALGO_DOUBLING, .fixed = 128 * KIB - 1},
    {REDUCTIONS, ANY, LARGE, SHMEMI_ALGO_DOUBLING, .fixed = 512 * KIB - 1},
    {REDUCTIONS, ANY, LARGE, SHMEMI_ALGO_RABENSEIFNER, .fixed = 0},

    /* If all get from the root, they share its link. One scope is too slow to notice. */
    {BROADCAST, KERNEL, MAPPED, SHMEMI_ALGO_FLAT, .fixed = 0},
    {BROADCAST, KERNEL, ANY, SHMEMI_ALGO_TREE, .fixed = 0},
    {BROADCAST, HOST, ONE_GPU, SHMEMI_ALGO_FLAT, .fixed = 0},
    {BROADCAST, ANY, MAPPED, SHMEMI_ALGO_FLAT, .fixed = 256 * KIB},
    {BROADCAST, ANY, ~(MAPPED | LARGE), SHMEMI_ALGO_TREE, .fixed = 256 * KIB},
    {BROADCAST, ANY, LARGE, SHMEMI_ALGO_TREE, .per_rank = 16 * KIB},
    {BROADCAST, ANY, ANY, SHMEMI_ALGO_RELAY, .fixed = 0},

    {FCOLLECT, HOST | STREAM, IN_DOMAINS | LARGE, SHMEMI_ALGO_FLAT, .fixed = 16 * KIB},
    {FCOLLECT, HOST | STREAM, IN_DOMAINS | LARGE, SHMEMI_ALGO_RELAY, .fixed = 0},

    {ANY, ANY, ANY, SHMEMI_ALGO_FLAT, .fixed = 0},
};

/* The last rule fits everything. */
static const rule *first_fit(const rule *from, shmemi_collective_kind kind, shmemi_tuning_key key)
{
    while (!(from->kinds >> kind & 1) || !(from->origins & key.origin) || !(from->paths & key.path))
        from++;
    return from;
}

static size_t most_bytes(const rule *limited, int size)
{
    return shmemi_min(limited->fixed + limited->shared / size + limited->among_pairs / size / size +
                          (size_t)limited->per_rank * size,
                      UINT32_MAX - 1);
}

/* A thread waits for a few packets at a time, so with more than these, two syncs are faster. It
 * gets a broadcast's from one peer, and the others' from all. */
static uint16_t words_per_thread(shmemi_collective_kind kind, int size)
{
    return kind == SHMEMI_BROADCAST ? 16 : shmemi_max(2, shmemi_min(8, 32 / size));
}

shmemi_choice shmemi_choice_for(shmemi_collective_kind kind, shmemi_tuning_key key)
{
    shmemi_choice choice = {.words_per_thread = words_per_thread(kind, key.size)};
    const rule *next = first_fit(table, kind, key);
    if (next->algorithm == SHMEMI_ALGO_PACKETS)
        choice.least_medium = 1 + shmemi_min(most_bytes(next, key.size), key.packet_room);
    while (next->algorithm == SHMEMI_ALGO_PACKETS)
        next = first_fit(next + 1, kind, key);
    choice.medium = next->algorithm;
    if (most_bytes(next, key.size))
        choice.least_large = 1 + most_bytes(next, key.size);
    while (most_bytes(next, key.size))
        next = first_fit(next + 1, kind, key);
    choice.large = next->algorithm;
    return choice;
}

static void force(shmemi_choice *choice, shmemi_tuning_key key)
{
    if (key.forced == SHMEMI_ALGO_PACKETS) {
        choice->least_medium = 1 + key.packet_room;
        choice->words_per_thread = UINT16_MAX;
    } else if (key.forced != SHMEMI_ALGO_FLAT || key.path != LARGE) {
        choice->least_medium = 0;
        choice->medium = choice->large = key.forced;
    }
}

shmemi_tuning shmemi_tune(shmemi_tuning_key key)
{
    shmemi_tuning tuning = {0};
    for (shmemi_collective_kind kind = 0; kind < SHMEMI_KINDS; kind++) {
        tuning.choices[kind] = shmemi_choice_for(kind, key);
        if (key.forced != SHMEMI_ALGO_AUTO && REDUCTIONS >> kind & 1)
            force(&tuning.choices[kind], key);
    }
    return tuning;
}

/* The PEs of one GPU share its multiprocessors, of which a lane takes one. A link is full with far
 * fewer lanes than a GPU's memory.
 *
 * If several wait for one, their lanes hold most of the GPU, and the late PE has no room for a
 * cluster of blocks, as cuBLAS launches. So a large call begins with a sync. */
shmemi_lane_tuning shmemi_tune_lanes(shmemi_tuning_key key)
{
    if (key.path != ONE_GPU)
        return (shmemi_lane_tuning){64, 8 * KIB, 64 * SHMEMI_MIB, 0};
    return (shmemi_lane_tuning){128 / key.size, 4 * KIB, 64 * SHMEMI_MIB,
                                key.size > 2 ? 32 * SHMEMI_MIB : 0};
}

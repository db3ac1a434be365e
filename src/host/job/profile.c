#include "host/job/profile.h"

#include <stdlib.h>

/* More than twice the exported functions. */
#define NAME_PLACES 16384

/* Names are string constants, so their addresses are the keys. */
typedef struct {
    const char *name;
    uint64_t count;
} counted_call;

bool shmemi_profiling;
shmemi_last_call shmemi_last_calls[SHMEMI_CALL_PLACES];

static bool profiled;
static counted_call calls[NAME_PLACES];
static shmemi_peer_counters *peers; /* NULL unless counting */
static _Thread_local bool in_one_sided_call;

__attribute__((constructor)) static void look_for_profiler(void)
{
    shmemi_profiling = profiled = shmemi_ranges_open();
}

const char *shmemi_take_last_call(void)
{
    const char *last = NULL;
    for (size_t place = 0; place < SHMEMI_CALL_PLACES; place++)
        if (shmemi_last_calls[place].name)
            last = atomic_exchange(&shmemi_last_calls[place].name, NULL);
    return last;
}

static counted_call *place_of(const char *name)
{
    for (size_t place = (uintptr_t)name;; place++) {
        counted_call *call = &calls[place % NAME_PLACES];
        const char *holder = NULL;
        if (__atomic_compare_exchange_n(&call->name, &holder, name, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED) ||
            holder == name)
            return call;
    }
}

void shmemi_profile_begin(const char *call, bool one_sided)
{
    in_one_sided_call = one_sided;
    if (peers)
        shmemi_fetch_add_relaxed(&place_of(call)->count, 1);
    if (profiled)
        shmemi_range_push(call);
}

void shmemi_profile_end(void)
{
    in_one_sided_call = false;
    if (profiled)
        shmemi_range_pop();
}

void shmemi_profile_traffic(shmemi_traffic kind, int pe, shmemi_counter more)
{
    if (peers && in_one_sided_call)
        shmemi_add_counter(&peers[pe][kind], more);
}

void shmemi_stats_open(void)
{
    if (!shmemi_state.settings.stats)
        return;
    memset(calls, 0, sizeof calls);
    peers = shmemi_new(shmemi_state.job.n_pes, sizeof *peers);
    shmemi_profiling = true;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const counted_call *)a)->name, ((const counted_call *)b)->name);
}

static void print_calls(void)
{
    counted_call *used = shmemi_new(NAME_PLACES, sizeof *used);
    size_t count = 0;
    for (size_t place = 0; place < NAME_PLACES; place++)
        if (calls[place].name)
            used[count++] = calls[place];
    qsort(used, count, sizeof *used, by_name);
    for (size_t i = 0; i < count; i++)
        shmemi_inform("stats", "%s: %lu", used[i].name, used[i].count);
    free(used);
}

static void print_traffic(const char *origin, shmemi_peer_counters *counters)
{
    for (int pe = 0; pe < shmemi_state.job.n_pes; pe++) {
        const shmemi_counter *puts = &counters[pe][SHMEMI_PUTS], *gets = &counters[pe][SHMEMI_GETS],
                             *atomics = &counters[pe][SHMEMI_ATOMICS];
        if (puts->operations || gets->operations || atomics->operations)
            shmemi_inform("stats",
                          "%s to PE %d: puts %lu (%lu B), gets %lu (%lu B), atomics %lu (%lu B)",
                          origin, pe, puts->operations, puts->nbytes, gets->operations,
                          gets->nbytes, atomics->operations, atomics->nbytes);
    }
}

void shmemi_stats_close(void)
{
    const shmemi_gpu *gpu = shmemi_state.gpu;
    shmemi_peer_counters *counters = peers;
    if (!counters)
        return;
    peers = NULL;
    shmemi_profiling = profiled;
    print_calls();
    print_traffic("host and streams", counters);
    if (gpu && gpu->read_counters(counters) == SHMEMI_OK)
        print_traffic("kernels", counters);
    else if (gpu)
        shmemi_warn("the kernels' statistics are lost: %s", shmemi_failure());
    free(counters);
}

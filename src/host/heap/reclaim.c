#include "host/heap/reclaim.h"

#include "common/thread.h"
#include "host/heap/device_heap.h"
#include "host/heap/host_heap.h"
#include "host/team/barrier.h"

#include <pthread.h>
#include <stdlib.h>

/* One small block keeps its whole chunk, so a large range gets several. */
#define LEAST_CHUNK (128 * SHMEMI_MIB)
#define MOST_CHUNKS_AT_ONCE 32
#define LEAST_RECLAIMED (64 * SHMEMI_MIB)
/* A chunk that is freed this often, each time within this long, is in a loop. It then stays until
 * it has been idle for as long. */
#define LOOP_TURNS 3
#define LOOP_NS SHMEMI_SECOND
/* The GPU's work may be waiting for the caller, so a free waits only this long for it. */
#define GPU_PATIENCE_NS SHMEMI_SECOND
#define NEVER UINT64_MAX

typedef struct {
    uint64_t from, to;
    bool kept, idle, dropped;
    unsigned quick_turns;
    uint64_t idle_since;
    /* It is dropped at that time, but not before the GPU has been idle this often. */
    uint64_t due, due_syncs;
} chunk;

typedef struct {
    const shmemi_heap_backing *backing;
    chunk *chunks; /* ascending */
    size_t count, idle_count;
} chunk_list;

/* Only collectives change the lists and what is idle. They take the lock against our thread. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static chunk_list heaps[] = {[SHMEMI_HOST_HEAP] = {.backing = &shmemi_host_backing},
                             [SHMEMI_DEVICE_HEAP] = {.backing = &shmemi_device_backing}};
static uint64_t syncs_wanted, syncs_done;
static bool thread_runs;
/* Reviving can take longer than a loop's turn may, so that time does not count. */
static uint64_t own_ns;

/* The first that ends behind the offset. */
static size_t index_at(const chunk_list *list, uint64_t offset)
{
    size_t low = 0, high = list->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (list->chunks[middle].to > offset)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Memory is only returned once every peer has unmapped it, hence the last sync. */
static bool back(const shmemi_call_signature *signature, const chunk_list *list, uint64_t from,
                 uint64_t to)
{
    /* Binding goes on in a job that has failed, and needs the device heap's first chunk. */
    bool is_binding = list == &heaps[SHMEMI_DEVICE_HEAP] && from == 0;
    if (shmemi_agree(signature, list->backing->grow(signature->call, from, to) == SHMEMI_OK) &&
        (is_binding || !shmemi_job_status()))
        return true;
    list->backing->drop(from, to);
    shmemi_agree(signature, true);
    return false;
}

bool shmemi_back_range(const shmemi_call_signature *signature, shmemi_segment_id heap,
                       uint64_t from, uint64_t to, bool kept)
{
    chunk_list *list = &heaps[heap];
    uint64_t share = shmemi_round_up((to - from) / MOST_CHUNKS_AT_ONCE, SHMEMI_GPU_PAGE);
    uint64_t step = kept ? to - from : shmemi_max(LEAST_CHUNK, share);
    size_t count = 0;
    for (uint64_t at = from; at < to; at += step, count++) {
        if (back(signature, list, at, shmemi_min(at + step, to)))
            continue;
        for (; at > from; at -= step)
            list->backing->drop(at - step, at);
        shmemi_agree(signature, true);
        return false;
    }
    pthread_mutex_lock(&lock);
    size_t first = index_at(list, from);
    if (!(list->chunks = reallocarray(list->chunks, list->count + count, sizeof(chunk))))
        shmemi_die(signature->call, "out of host memory for the heap's tables");
    memmove(list->chunks + first + count, list->chunks + first,
            (list->count - first) * sizeof(chunk));
    list->count += count;
    for (size_t i = 0; i < count; i++, from += step)
        list->chunks[first + i] = (chunk){from, shmemi_min(from + step, to), kept, .due = NEVER};
    pthread_mutex_unlock(&lock);
    return true;
}

static void drop(shmemi_segment_id heap, chunk *one)
{
    for (int i = 0; i < shmemi_state.channel_count; i++)
        shmemi_channel_forget_keys(shmemi_state.channels[i], heap, one->from, one->to);
    heaps[heap].backing->drop(one->from, one->to);
    one->dropped = true;
    one->due = NEVER;
}

static bool revive(const shmemi_call_signature *signature, shmemi_segment_id heap, chunk *one)
{
    pthread_mutex_lock(&lock);
    one->due = NEVER;
    pthread_mutex_unlock(&lock);
    if (!shmemi_agree(signature, !one->dropped)) {
        pthread_mutex_lock(&lock);
        if (!one->dropped)
            drop(heap, one);
        pthread_mutex_unlock(&lock);
        shmemi_agree(signature, true);
        if (!back(signature, &heaps[heap], one->from, one->to))
            return false;
    }
    one->idle = one->dropped = false;
    heaps[heap].idle_count--;
    return true;
}

bool shmemi_use_range(const shmemi_call_signature *signature, shmemi_segment_id heap, uint64_t from,
                      uint64_t to)
{
    chunk_list *list = &heaps[heap];
    if (list->idle_count == 0)
        return true;
    uint64_t began = shmemi_now_ns();
    for (size_t i = index_at(list, from); i < list->count && list->chunks[i].from < to; i++)
        if (list->chunks[i].idle && !revive(signature, heap, &list->chunks[i]))
            return false;
    own_ns += shmemi_now_ns() - began;
    return true;
}

/* Returns when the next is due, of those that do not wait for the GPU. */
static uint64_t drop_due(void)
{
    uint64_t now = shmemi_now_ns(), next = NEVER;
    for (shmemi_segment_id heap = 0; heap < SHMEMI_COUNT_OF(heaps); heap++) {
        for (size_t i = 0; i < heaps[heap].count; i++) {
            chunk *one = &heaps[heap].chunks[i];
            if (one->due <= now && one->due_syncs <= syncs_done)
                drop(heap, one);
            else if (one->due > now)
                next = shmemi_min(next, one->due);
        }
    }
    return next;
}

/* False once it is that late. */
static bool await_change(uint64_t until)
{
    struct timespec time = shmemi_timespec(until);
    return pthread_cond_clockwait(&changed, &lock, CLOCK_MONOTONIC, &time) == 0;
}

static void *run(void *unused)
{
    pthread_mutex_lock(&lock);
    for (uint64_t next; (next = drop_due()) != NEVER || syncs_done < syncs_wanted;) {
        pthread_cond_broadcast(&changed);
        uint64_t wanted = syncs_wanted;
        if (syncs_done == wanted) {
            await_change(next);
            continue;
        }
        pthread_mutex_unlock(&lock);
        shmemi_gpu_synchronize();
        pthread_mutex_lock(&lock);
        syncs_done = wanted;
    }
    thread_runs = false;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
    return unused;
}

/* Without one, the memory only stays longer. */
static void start_thread(void)
{
    pthread_t thread;
    thread_runs = shmemi_start_thread(&thread, run, NULL) == SHMEMI_OK;
    if (thread_runs)
        pthread_detach(thread);
}

static bool is_droppable(const chunk *one)
{
    return one->idle && !one->dropped;
}

/* Returns whether some are due at once. Like cudaFree, those wait for the GPU's work. Such a wait
 * would break a capture, so none may begin after the free has returned: if one is still under way,
 * the chunks stay for a later free's. */
static bool set_due(shmemi_segment_id heap, uint64_t now, bool *later)
{
    chunk_list *list = &heaps[heap];
    uint64_t nbytes = 0;
    bool at_once = false;
    for (size_t i = 0; i < list->count; i++)
        nbytes += is_droppable(&list->chunks[i]) ? list->chunks[i].to - list->chunks[i].from : 0;
    for (size_t i = 0; nbytes >= LEAST_RECLAIMED && i < list->count; i++) {
        chunk *one = &list->chunks[i];
        if (!is_droppable(one) || one->due != NEVER)
            continue;
        bool on_gpu = heap == SHMEMI_DEVICE_HEAP, loops = one->quick_turns >= LOOP_TURNS;
        one->due = loops ? now + LOOP_NS : now;
        one->due_syncs = on_gpu && !loops ? syncs_wanted + 1 : 0;
        *later |= loops;
        at_once |= !loops && !(on_gpu && syncs_done < syncs_wanted);
    }
    return at_once;
}

static void give_back(shmemi_segment_id heap, uint64_t now)
{
    bool later = false, at_once = set_due(heap, now, &later);
    bool syncs = at_once && heap == SHMEMI_DEVICE_HEAP;
    syncs_wanted += syncs;
    if (syncs)
        pthread_cond_broadcast(&changed);
    else if (at_once)
        drop_due();
    if ((syncs || later) && !thread_runs)
        start_thread();
    while (syncs && syncs_done < syncs_wanted && await_change(now + GPU_PATIENCE_NS))
        continue;
}

static bool falls_idle(chunk_list *list, size_t index, const shmemi_allocator *allocator)
{
    chunk *one = &list->chunks[index];
    if (one->kept || one->idle || !shmemi_allocator_is_unused(allocator, one->from, one->to))
        return false;
    uint64_t now = shmemi_now_ns() - own_ns;
    one->quick_turns = now - one->idle_since < LOOP_NS ? one->quick_turns + 1 : 0;
    one->idle_since = now;
    one->idle = true;
    list->idle_count++;
    return true;
}

void shmemi_reclaim_range(const shmemi_call_signature *signature, shmemi_segment_id heap,
                          const shmemi_allocator *allocator, uint64_t from, uint64_t to)
{
    chunk_list *list = &heaps[heap];
    size_t idle_before = list->idle_count;
    /* It goes on into the chunks that a growth added as spare, which no block may have used. */
    for (size_t i = index_at(list, from); i < list->count; i++)
        if (!falls_idle(list, i, allocator) && list->chunks[i].to >= to &&
            (list->chunks[i].from >= to || list->idle_count == idle_before))
            break;
    if (list->idle_count == idle_before)
        return;
    pthread_mutex_lock(&lock);
    give_back(heap, shmemi_now_ns());
    pthread_mutex_unlock(&lock);
    shmemi_agree(signature, true);
}

void shmemi_reclaim_stop(void)
{
    pthread_mutex_lock(&lock);
    for (size_t heap = 0; heap < SHMEMI_COUNT_OF(heaps); heap++) {
        free(heaps[heap].chunks);
        heaps[heap] = (chunk_list){.backing = heaps[heap].backing};
    }
    pthread_cond_broadcast(&changed);
    while (thread_runs)
        pthread_cond_wait(&changed, &lock);
    syncs_wanted = syncs_done;
    pthread_mutex_unlock(&lock);
}

/* Arrays on the GPU are looked at through copies. */
#include "host/rma/wait_until.h"

#include "host/job/check.h"
#include "host/node/peers.h"
#include "host/progress/exit.h"
#include "host/progress/wait.h"
#include "host/rma/copy.h"

#include <stdlib.h>

typedef struct {
    const char *call;
    bool blocking;
    uint64_t sign_bit; /* 0 for unsigned types */
    int cmp;
    size_t width, nelems, step;
    const void *ivars;
    /* In host memory. */
    const char *current, *values;
    const int *status;
    void *copies[3];
    shmemi_wait wait;
} condition;

enum {
    COPY_OF_IVARS,
    COPY_OF_VALUES,
    COPY_OF_STATUS
};

static const void *on_host(condition *set, int which, const void *array, size_t nbytes)
{
    if (!array || nbytes == 0 || shmemi_local_kind(set->call, array, nbytes) < SHMEMI_ON_GPU)
        return array;
    if (!set->copies[which])
        set->copies[which] = shmemi_new(nbytes, 1);
    shmemi_copy_local(set->call, shmemi_plain_copy(set->copies[which], array, nbytes), array);
    return set->copies[which];
}

SHMEMI_ALWAYS_INLINE void begin(condition *set, const char *call, bool blocking, int dtype,
                                const void *ivars, size_t nelems, const int *status, int cmp,
                                const void *values, size_t step)
{
    shmemi_check_initialized(call);
    shmemi_check_comparison(call, cmp);
    size_t width = abs(dtype);
    shmemi_segment_id segment =
        nelems ? shmemi_checked_word(call, ivars, width, nelems) : SHMEMI_HOST_HEAP;
    if (nelems && !values)
        shmemi_misuse_null_buffer(call, nelems * width);
    *set = (condition){
        call,
        blocking,
        dtype < 0 ? (uint64_t)1 << (-8 * dtype - 1) : 0,
        cmp,
        width,
        nelems,
        step,
        ivars,
        ivars,
        values,
        status,
        .wait = {call, SHMEMI_AWAITING_VALUE, .pe = -1, .cmp = cmp, .is_signed = dtype < 0}};
    /* Our own batch may be what the peer waits for before it answers. */
    set->wait.by_store = segment == SHMEMI_HOST_HEAP &&
                         shmemi_peers.size == shmemi_state.job.n_pes &&
                         !shmemi_channel_unsettled(SHMEMI_DEFAULT_CTX->channel);
    if (segment == SHMEMI_DEVICE_HEAP)
        set->current = on_host(set, COPY_OF_IVARS, ivars, nelems * width);
    if (step)
        set->values = on_host(set, COPY_OF_VALUES, values, nelems * width);
    if (status)
        set->status = on_host(set, COPY_OF_STATUS, status, nelems * sizeof *status);
}

static inline void end(condition *set)
{
    for (size_t i = 0; i < SHMEMI_COUNT_OF(set->copies); i++)
        if (set->copies[i])
            free(set->copies[i]);
}

/* After a look that found nothing: whether to look again. A test also helps progress along, since
 * its caller will be back. */
static inline bool go_on(condition *set)
{
    if (!set->blocking)
        shmemi_exit_end_if_in_handler();
    if (!shmemi_wait_turn(&set->wait))
        return false;
    if (set->blocking && set->copies[COPY_OF_IVARS])
        on_host(set, COPY_OF_IVARS, set->ivars, set->nelems * set->width);
    return set->blocking;
}

/* The element as a number whose unsigned order is its type's order. */
static inline uint64_t rank_of(const condition *set, const char *array, size_t index)
{
    const void *at = array + index * set->width;
    uint64_t bits = set->width == 8   ? __atomic_load_n((const uint64_t *)at, __ATOMIC_ACQUIRE)
                    : set->width == 4 ? __atomic_load_n((const uint32_t *)at, __ATOMIC_ACQUIRE)
                                      : __atomic_load_n((const uint16_t *)at, __ATOMIC_ACQUIRE);
    return bits ^ set->sign_bit;
}

static inline bool holds(condition *set, size_t index)
{
    uint64_t seen = rank_of(set, set->current, index);
    uint64_t wanted = rank_of(set, set->values, index * set->step);
    set->wait.seen = seen - set->sign_bit;
    set->wait.wanted = wanted - set->sign_bit;
    set->wait.address = (const char *)set->ivars + index * set->width;
    /* A bit each for less, equal and greater. */
    static const uint8_t accepted[] = {[SHMEM_CMP_EQ] = 2, [SHMEM_CMP_NE] = 5, [SHMEM_CMP_GT] = 4,
                                       [SHMEM_CMP_GE] = 6, [SHMEM_CMP_LT] = 1, [SHMEM_CMP_LE] = 3};
    return accepted[set->cmp] >> ((seen >= wanted) + (seen > wanted)) & 1;
}

static inline bool includes(const condition *set, size_t index)
{
    return !set->status || !set->status[index];
}

static bool is_empty(const condition *set)
{
    size_t index = 0;
    while (index < set->nelems && !includes(set, index))
        index++;
    return index == set->nelems;
}

SHMEMI_ALWAYS_INLINE bool await_all(condition *set)
{
    size_t index = 0;
    do {
        for (; index < set->nelems && (!includes(set, index) || holds(set, index)); index++)
            set->wait.since = 0;
    } while (index < set->nelems && go_on(set));
    end(set);
    return index == set->nelems;
}

int shmemi_wait_until_all(const char *call, bool blocking, int dtype, const void *ivars,
                          size_t nelems, const int *status, int cmp, const void *values,
                          size_t step)
{
    condition set;
    begin(&set, call, blocking, dtype, ivars, nelems, status, cmp, values, step);
    return await_all(&set);
}

int shmemi_wait_until(const char *call, bool blocking, int dtype, const void *ivar, int cmp,
                      const void *value)
{
    condition set;
    begin(&set, call, blocking, dtype, ivar, 1, NULL, cmp, value, 0);
    return await_all(&set);
}

void shmemi_await_lock(const char *call, const long *lock, int pe, const int32_t *word, int cmp,
                       int32_t value)
{
    condition set;
    begin(&set, call, true, -(int)sizeof value, word, 1, NULL, cmp, &value, 0);
    set.wait.lock = lock;
    set.wait.pe = pe;
    await_all(&set);
}

uint64_t shmemi_signal_wait_until(const char *call, uint64_t *sig_addr, int cmp, uint64_t cmp_value)
{
    condition set;
    begin(&set, call, true, sizeof *sig_addr, sig_addr, 1, NULL, cmp, &cmp_value, 0);
    await_all(&set);
    return set.wait.seen;
}

/* Repeated calls must come round to every element that holds, however they are interleaved with
 * calls on other sets, so each starts at a random place. */
size_t shmemi_wait_until_any(const char *call, bool blocking, int dtype, const void *ivars,
                             size_t nelems, const int *status, int cmp, const void *values,
                             size_t step)
{
    static _Thread_local uint64_t random;
    random = random * 6364136223846793005u + 1442695040888963407u;
    size_t found = SIZE_MAX;
    condition set;
    begin(&set, call, blocking, dtype, ivars, nelems, status, cmp, values, step);
    for (bool looking = !is_empty(&set); looking; looking = found == SIZE_MAX && go_on(&set)) {
        size_t index = (random >> 24) % nelems;
        for (size_t left = nelems; left > 0 && found == SIZE_MAX; left--) {
            if (includes(&set, index) && holds(&set, index))
                found = index;
            index = index + 1 < nelems ? index + 1 : 0;
        }
    }
    end(&set);
    return found;
}

size_t shmemi_wait_until_some(const char *call, bool blocking, int dtype, const void *ivars,
                              size_t nelems, const int *status, int cmp, const void *values,
                              size_t step, size_t *indices)
{
    size_t count = 0;
    condition set;
    begin(&set, call, blocking, dtype, ivars, nelems, status, cmp, values, step);
    if (nelems && !indices)
        shmemi_misuse_null_buffer(call, nelems * sizeof *indices);
    bool on_gpu = nelems && shmemi_local_kind(call, indices, sizeof *indices) >= SHMEMI_ON_GPU;
    size_t *found = on_gpu ? shmemi_new(nelems, sizeof *found) : indices;
    for (bool looking = !is_empty(&set); looking; looking = count == 0 && go_on(&set))
        for (size_t index = 0; index < nelems; index++)
            if (includes(&set, index) && holds(&set, index))
                found[count++] = index;
    if (on_gpu && count)
        shmemi_copy_local(call, shmemi_plain_copy(indices, found, count * sizeof *found), indices);
    if (on_gpu)
        free(found);
    end(&set);
    return count;
}

/* The copies of host calls on GPU memory.
 *
 * Within the GPU a kernel is fastest, but it cannot start beside a kernel that fills the GPU, and
 * that one may be waiting for this very copy. So a kernel that stays queued is cancelled, and the
 * copy engines move its bytes: through pinned memory, or straight to or from another GPU.
 */
#include "device/copy/host_copy.h"

#include "common/basics.h"
#include "device/cuda/context.h"
#include "device/cuda/pin.h"
#include "device/kernels/launch.h"
#include "device/kernels/launch_coll.h"

#include <pthread.h>
#include <stdatomic.h>

#define WORK "copying GPU memory"
/* As numbers wrap, this one lies before the first, and fresh claims refuse it. */
#define LONG_CANCELLED UINT32_MAX
#define MAX_PENDING 64
#define PATIENCE_NS SHMEMI_MS
/* The detour is slow, so a large copy waits about as long as that would take. */
#define DETOUR_BYTES_PER_NS 10

typedef enum {
    BY_KERNEL,
    BY_ENGINE,
    BY_LINK,
    /* Few, as the program's streams compete for the same hardware queues. */
    WAYS = BY_LINK + 3
} way;

/* Taking kernels back never blocks: the engine's stream may share a hardware queue with a stream of
 * the program's that is waiting. The last two stages end when that stream has read the claims. */
typedef enum {
    WATCHING,
    LOOKING,
    CANCELLING
} rescue_stage;

typedef struct {
    shmemi_copy bytes;
    shmemi_route route;
    way by;
    uint64_t number; /* in its way's stream */
    bool *refused;   /* of a reduction, which its caller then carries out */
} pending_copy;

typedef struct {
    char detour[SHMEMI_STAGING_PIECE];
    uint64_t finished[WAYS];
    uint32_t claimed;
} pinned_area;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    CUstream streams[WAYS];
    uint64_t issued[WAYS];
    int links;
    pinned_area *pinned;
    shmemi_claims *claims;
    pending_copy pending[MAX_PENDING];
    atomic_uint_fast64_t started, retired; /* tickets */
    uint64_t waiting_since;
    rescue_stage rescue;
    bool kernels_stuck;
} copies;

static void engine_copy(shmemi_copy copy)
{
    shmemi_require(WORK, shmemi_engine_copy(copy, copies.streams[BY_ENGINE]));
}

/* The stream keeps the pieces in order, so one buffer serves all. */
static void take_detour(const shmemi_copy *whole)
{
    char *buffer = copies.pinned->detour;
    size_t batch = shmemi_max(1, SHMEMI_STAGING_PIECE / whole->width);
    for (size_t row = 0; row < whole->rows; row += batch) {
        for (size_t at = 0; at < whole->width; at += SHMEMI_STAGING_PIECE) {
            size_t width = shmemi_min(whole->width - at, SHMEMI_STAGING_PIECE);
            size_t rows = shmemi_min(whole->rows - row, batch);
            engine_copy((shmemi_copy){buffer, whole->source + row * whole->source_pitch + at, width,
                                      rows, width, whole->source_pitch});
            engine_copy((shmemi_copy){whole->dest + row * whole->dest_pitch + at, buffer, width,
                                      rows, whole->dest_pitch, width});
        }
    }
}

/* A kernel may be waiting on a word, which a copy engine could tear. */
static void write_into_heap(shmemi_copy copy)
{
    uint64_t word = 0;
    CUstream stream = copies.streams[BY_ENGINE];
    if ((copy.width != 4 && copy.width != 8) || (uintptr_t)copy.dest % copy.width != 0) {
        engine_copy(copy);
        return;
    }
    memcpy(&word, copy.source, copy.width);
    shmemi_require(WORK,
                   copy.width == 8
                       ? CU_CALL(cuStreamWriteValue64, stream, CU_ADDRESS(copy.dest), word, 0)
                       : CU_CALL(cuStreamWriteValue32, stream, CU_ADDRESS(copy.dest), word, 0));
}

static void mark_end(pending_copy *copy, way by)
{
    copy->by = by;
    copy->number = ++copies.issued[by];
    shmemi_require(WORK, CU_CALL(cuStreamWriteValue64, copies.streams[by],
                                 CU_ADDRESS(&copies.pinned->finished[by]), copy->number, 0));
}

static void start_by_engine(pending_copy *copy)
{
    if (copy->refused)
        *copy->refused = true;
    else if (copy->route == SHMEMI_WITHIN_GPUS)
        take_detour(&copy->bytes);
    else if (copy->route == SHMEMI_INTO_THE_HEAP)
        write_into_heap(copy->bytes);
    else
        engine_copy(copy->bytes);
    mark_end(copy, BY_ENGINE);
}

/* Numbers the kernel that the caller then launches. */
static shmemi_claim claim_for(pending_copy *copy)
{
    copy->by = BY_KERNEL;
    copy->number = ++copies.issued[BY_KERNEL];
    return (shmemi_claim){copies.claims, copy->number, &copies.pinned->finished[BY_KERNEL]};
}

static bool is_idle(way by)
{
    CUresult result = shmemi_driver.cuStreamQuery(copies.streams[by]);
    shmemi_require(WORK,
                   result != CUDA_ERROR_NOT_READY && shmemi_driver_check(result, "cuStreamQuery"));
    return result == CUDA_SUCCESS;
}

static void read_claimed(rescue_stage stage)
{
    engine_copy(
        shmemi_plain_copy(&copies.pinned->claimed, &copies.claims->claimed, sizeof(uint32_t)));
    copies.rescue = stage;
}

static bool is_unclaimed(const pending_copy *copy)
{
    return copy->by == BY_KERNEL && (int32_t)((uint32_t)copy->number - copies.pinned->claimed) > 0;
}

static void finish_cancelling(void)
{
    if (copies.rescue != CANCELLING || !is_idle(BY_ENGINE))
        return;
    for (uint64_t ticket = copies.retired; ticket < copies.started; ticket++)
        if (is_unclaimed(&copies.pending[ticket % MAX_PENDING]))
            start_by_engine(&copies.pending[ticket % MAX_PENDING]);
    copies.rescue = WATCHING;
    copies.kernels_stuck = true;
}

static void advance_rescue(const pending_copy *oldest)
{
    if (copies.rescue == WATCHING) {
        if (!is_idle(oldest->by) && oldest->by == BY_KERNEL)
            read_claimed(LOOKING);
    } else if (copies.rescue == CANCELLING) {
        finish_cancelling();
    } else if (is_idle(BY_ENGINE)) {
        copies.rescue = WATCHING;
        if (!is_unclaimed(oldest))
            return;
        shmemi_require(WORK, CU_CALL(cuStreamWriteValue32, copies.streams[BY_ENGINE],
                                     CU_ADDRESS(&copies.claims->cancelled),
                                     (uint32_t)copies.issued[BY_KERNEL], 0));
        read_claimed(CANCELLING);
    }
}

static uint64_t patience_ns(const pending_copy *copy)
{
    size_t detoured = copy->route == SHMEMI_BETWEEN_GPUS ? 0 : copy->bytes.width * copy->bytes.rows;
    return PATIENCE_NS + detoured / DETOUR_BYTES_PER_NS;
}

static void retire_finished(void)
{
    while (copies.retired < copies.started) {
        const pending_copy *oldest = &copies.pending[copies.retired % MAX_PENDING];
        if (shmemi_load_acquire(&copies.pinned->finished[oldest->by]) >= oldest->number) {
            copies.retired++;
            copies.waiting_since = 0;
            copies.rescue = copies.rescue == LOOKING ? WATCHING : copies.rescue;
            continue;
        }
        uint64_t now = shmemi_now_ns();
        if (copies.waiting_since == 0)
            copies.waiting_since = now;
        if (copies.rescue != WATCHING || now - copies.waiting_since > patience_ns(oldest)) {
            shmemi_context_guard guard = shmemi_enter_gpu();
            advance_rescue(oldest);
            shmemi_leave_context(guard);
            copies.waiting_since = 0;
        }
        return;
    }
}

/* A later kernel's claim would hide which of those before it were cancelled. */
static bool may_launch(void)
{
    copies.kernels_stuck = copies.kernels_stuck && !is_idle(BY_KERNEL);
    return !copies.kernels_stuck && copies.rescue != CANCELLING;
}

static void start_copy(pending_copy *copy, shmemi_routed_copy wanted)
{
    *copy = (pending_copy){.bytes = wanted.bytes, .route = wanted.route};
    if (wanted.route < SHMEMI_WITHIN_GPUS || !may_launch()) {
        start_by_engine(copy);
        return;
    }
    shmemi_claimed_copy_args args = {{wanted.bytes, 0}, claim_for(copy)};
    shmemi_require(WORK,
                   shmemi_launch(SHMEMI_KERNEL_CLAIMED_COPY, &args, copies.streams[BY_KERNEL]));
}

/* A stream's write of a word follows a barrier, so the signal comes after the data. */
static void start_link_copy(pending_copy *copy, const shmemi_link_copy *wanted)
{
    way by = BY_LINK + wanted->link % copies.links;
    *copy = (pending_copy){.bytes = wanted->bytes, .route = SHMEMI_BETWEEN_GPUS};
    shmemi_require(WORK, shmemi_engine_copy(wanted->bytes, copies.streams[by]) ||
                             (wanted->signal_word &&
                              CU_CALL(cuStreamWriteValue64, copies.streams[by],
                                      CU_ADDRESS(wanted->signal_word), wanted->signal, 0)));
    mark_end(copy, by);
}

static void start_reduction(pending_copy *copy, const shmemi_flat_args *wanted)
{
    *copy = (pending_copy){shmemi_plain_copy(NULL, NULL, wanted->call.nbytes), SHMEMI_WITHIN_GPUS,
                           .refused = wanted->refused};
    if (may_launch())
        shmemi_require(WORK, shmemi_launch_claimed_reduction(*wanted, claim_for(copy),
                                                             copies.streams[BY_KERNEL]));
    else
        start_by_engine(copy);
}

bool shmemi_host_copy_start(shmemi_gpu_task task, uint64_t *ticket)
{
    pthread_mutex_lock(&lock);
    if (copies.started - copies.retired == MAX_PENDING)
        retire_finished();
    bool room = copies.started - copies.retired < MAX_PENDING;
    if (room) {
        pending_copy *copy = &copies.pending[copies.started % MAX_PENDING];
        shmemi_context_guard guard = shmemi_enter_gpu();
        finish_cancelling();
        if (task.kind == SHMEMI_TASK_COPY)
            start_copy(copy, task.copy);
        else if (task.kind == SHMEMI_TASK_LINK_COPY)
            start_link_copy(copy, &task.link_copy);
        else
            start_reduction(copy, task.reduction);
        shmemi_leave_context(guard);
        *ticket = ++copies.started;
    }
    pthread_mutex_unlock(&lock);
    return room;
}

bool shmemi_host_copy_finished(uint64_t ticket)
{
    if (copies.retired < ticket && pthread_mutex_trylock(&lock) == 0) {
        retire_finished();
        pthread_mutex_unlock(&lock);
    }
    return copies.retired >= ticket;
}

bool shmemi_host_copies_are_done(void)
{
    return shmemi_host_copy_finished(copies.started);
}

shmemi_status shmemi_host_copy_open(void)
{
    CUdeviceptr claims;
    memset(&copies, 0, sizeof copies);
    if (shmemi_new_stream(&copies.streams[BY_KERNEL]) ||
        shmemi_new_stream(&copies.streams[BY_ENGINE]) ||
        shmemi_new_lasting(sizeof *copies.pinned, &copies.pinned) ||
        CU_CALL(cuMemAlloc, &claims, sizeof *copies.claims) ||
        CU_CALL(cuMemsetD8Async, claims, 0, sizeof *copies.claims, copies.streams[BY_KERNEL]) ||
        shmemi_launch_refused_reductions(
            (shmemi_claim){(shmemi_claims *)claims, LONG_CANCELLED, NULL},
            copies.streams[BY_KERNEL]) ||
        CU_CALL(cuStreamSynchronize, copies.streams[BY_KERNEL]))
        return SHMEMI_FAILED;
    copies.claims = (shmemi_claims *)claims;
    return SHMEMI_OK;
}

shmemi_status shmemi_host_copy_open_links(int count)
{
    shmemi_status status = SHMEMI_OK;
    shmemi_context_guard guard = shmemi_enter_gpu();
    while (!status && copies.links < count && BY_LINK + copies.links < WAYS)
        status = shmemi_new_stream(&copies.streams[BY_LINK + copies.links++]);
    shmemi_leave_context(guard);
    return status;
}

void shmemi_host_copy_close(bool context_lives)
{
    for (int by = 0; context_lives && by < BY_LINK + copies.links; by++)
        shmemi_driver.cuStreamDestroy(copies.streams[by]);
    if (context_lives)
        shmemi_driver.cuMemFree(CU_ADDRESS(copies.claims));
    shmemi_free_lasting(copies.pinned, sizeof *copies.pinned);
}

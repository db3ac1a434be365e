/* Small host calls on GPU memory, by a kernel that is already running.
 *
 * The courier is one block. It takes errands from a desk in pinned memory, one at a time, and
 * leaves when none comes or its stay is over. An errand is posted only to a courier that has
 * arrived, which will either answer or leave. So none is ever taken back, and on a GPU that the
 * courier cannot enter, calls simply take their other paths.
 *
 * A block that finds no room holds up the kernels behind it, and a running kernel may be waiting
 * for one of those. So only a call that would have launched a kernel anyway summons the courier,
 * which is no larger than that kernel.
 */
#include "device/bound.h"

#include "common/clock.h"
#include "device/launch.h"

#include <pthread.h>
#include <sched.h>

#define WORK "a host call on GPU memory"
/* A lone copy gains nothing, and would leave a kernel behind. */
#define CALLS_BEFORE_SUMMONS 2
#define BURST_GAP_NS (25 * SHMEMI_US)
/* A thread has this much in flight. After four such rounds, a launch would have been faster. */
#define BYTES_PER_THREAD 128
#define MOST_ROUNDS 4
#define ARRIVAL_PATIENCE_NS (100 * SHMEMI_US)
#define YIELD_AFTER_NS (50 * SHMEMI_US)
#define HEALTH_CHECK_NS SHMEMI_MS

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    CUfunction kernel;
    CUstream stream;
    shmemi_desk *desk;
    uint64_t longest_ns, visit, errands_run;
    unsigned threads;
    uint32_t number; /* of the last errand; one that got no answer is not used again */
    bool dismissed;
    uint64_t last_call_ns, calls_in_a_row;
} courier;

static bool has_arrived(void)
{
    return shmemi_load_acquire(&courier.desk->arrived) == courier.visit;
}

static bool has_left(void)
{
    return shmemi_load_acquire(&courier.desk->left) == courier.visit;
}

static shmemi_status launch(uint64_t longest_ns, unsigned threads)
{
    shmemi_courier_job job = {courier.desk, ++courier.visit, longest_ns, courier.number + 1};
    courier.dismissed = false;
    courier.threads = threads;
    gpu_visit visit = shmemi_enter_gpu();
    shmemi_status status =
        shmemi_launch(courier.kernel, (shape){1, threads}, (void *[]){&job}, courier.stream, false);
    shmemi_leave_context(visit);
    return status;
}

static void post(const shmemi_errand *errand)
{
    uint32_t halves[SHMEMI_ERRAND_HALVES];
    memcpy(halves, errand, sizeof halves);
    courier.number++;
    for (size_t i = 0; i < SHMEMI_ERRAND_HALVES; i++)
        shmemi_store_release(&courier.desk->order[i], shmemi_numbered(halves[i], courier.number));
}

static void dismiss(void)
{
    if (!has_left() && !courier.dismissed)
        post(&(shmemi_errand){.verb = SHMEMI_ERRAND_LEAVE});
    courier.dismissed = true;
}

static size_t capacity_of(unsigned threads)
{
    return (size_t)threads * BYTES_PER_THREAD * MOST_ROUNDS;
}

/* Only the call that launches a courier waits for it. */
static bool is_available(size_t nbytes, bool may_summon)
{
    if (nbytes > capacity_of(courier.threads))
        dismiss();
    if (!has_left())
        return has_arrived() && !courier.dismissed;
    if (!may_summon)
        return false;
    unsigned threads = shmemi_block_for(shmemi_max(nbytes, 1), BYTES_PER_THREAD).threads;
    shmemi_require(WORK, launch(courier.longest_ns, shmemi_min(threads, SHMEMI_COURIER_THREADS)));
    for (uint64_t start = shmemi_now_ns(); shmemi_now_ns() - start < ARRIVAL_PATIENCE_NS;)
        if (has_arrived())
            return true;
    return false;
}

/* Another kernel's crash takes the courier along. The deadline is 0 until the first check. */
static void check_courier(uint64_t *deadline)
{
    shmemi_require(WORK, shmemi_check_gpu_health());
    if (!*deadline)
        *deadline = shmemi_deadline_after(shmemi_bound.timeout_ns);
    if (shmemi_has_passed(*deadline))
        shmemi_die(WORK,
                   "no progress for %g s (SHMEM_TIMEOUT) while waiting for the kernel that serves "
                   "host calls",
                   (double)shmemi_bound.timeout_ns / SHMEMI_SECOND);
}

/* False if the courier left without having seen the errand. */
static bool await_answer(uint64_t *result)
{
    uint64_t start = shmemi_now_ns(), checked = start, deadline = 0;
    for (;;) {
        bool gone = has_left();
        uint64_t low = shmemi_load_acquire(&courier.desk->answer[0]);
        uint64_t high = shmemi_load_acquire(&courier.desk->answer[1]);
        if (low >> 32 == courier.number && high >> 32 == courier.number) {
            *result = high << 32 | (uint32_t)low;
            return true;
        }
        if (gone)
            return false;
        uint64_t now = shmemi_now_ns();
        if (now - start > YIELD_AFTER_NS)
            sched_yield();
        if (now - checked > HEALTH_CHECK_NS) {
            check_courier(&deadline);
            checked = now;
        }
    }
}

/* With the lock held. The bytes count only if their other path is a kernel too. */
static bool run(const shmemi_errand *errand, size_t kernel_bytes, bool is_worth_a_summons,
                uint64_t *result)
{
    uint64_t now = shmemi_now_ns();
    bool follows = now - courier.last_call_ns < BURST_GAP_NS;
    courier.calls_in_a_row = follows ? courier.calls_in_a_row + 1 : 0;
    courier.last_call_ns = now;
    bool may_summon =
        is_worth_a_summons || (kernel_bytes && courier.calls_in_a_row >= CALLS_BEFORE_SUMMONS);
    /* The first courier may be on its way out. */
    for (int tries = 0; tries < 2 && is_available(kernel_bytes, may_summon); tries++) {
        post(errand);
        if (await_answer(result)) {
            courier.errands_run++;
            courier.last_call_ns = shmemi_now_ns();
            return true;
        }
    }
    return false;
}

/* It must not overtake the copies that are under way. */
static bool is_usable(void)
{
    return courier.longest_ns && shmemi_host_copies_are_done();
}

static bool move_word(shmemi_copy copy, shmemi_route route)
{
    uint64_t word = 0;
    shmemi_errand errand = {.nbytes = copy.width, .op = SHMEMI_ATOMIC_LOAD};
    if (route == SHMEMI_INTO_THE_HEAP)
        memcpy(&errand.operand, copy.source, copy.width);
    errand.dest = route == SHMEMI_INTO_THE_HEAP ? copy.dest : (char *)copy.source;
    errand.verb = route == SHMEMI_INTO_THE_HEAP ? SHMEMI_ERRAND_STORE : SHMEMI_ERRAND_ATOMIC;
    if (!run(&errand, 0, false, &word))
        return false;
    if (route == SHMEMI_OUT_OF_THE_HEAP)
        shmemi_copy_bytes(copy.dest, &word, copy.width);
    return true;
}

static bool move_bytes(shmemi_copy copy, shmemi_route route)
{
    char *dest = copy.dest;
    const char *source = copy.source;
    if (route == SHMEMI_INTO_THE_HEAP)
        source = memcpy(courier.desk->tray + (uintptr_t)dest % 16, source, copy.width);
    if (route == SHMEMI_OUT_OF_THE_HEAP)
        dest = courier.desk->tray + (uintptr_t)source % 16;
    shmemi_errand errand = {dest, (uintptr_t)source, 0, copy.width, SHMEMI_ERRAND_COPY, 0};
    if (!run(&errand, route == SHMEMI_WITHIN_GPUS ? copy.width : 0, false, &(uint64_t){0}))
        return false;
    if (route == SHMEMI_OUT_OF_THE_HEAP)
        memcpy(copy.dest, dest, copy.width);
    return true;
}

bool shmemi_courier_copy(shmemi_copy copy, shmemi_route route)
{
    bool within = route == SHMEMI_WITHIN_GPUS;
    size_t most = within ? capacity_of(SHMEMI_COURIER_THREADS) : SHMEMI_TRAY_BYTES;
    if (route == SHMEMI_ACROSS || copy.width > most || !is_usable())
        return false;
    const char *in_heap = route == SHMEMI_INTO_THE_HEAP ? copy.dest : copy.source;
    bool is_word = (copy.width == 4 || copy.width == 8) && (uintptr_t)in_heap % copy.width == 0;
    pthread_mutex_lock(&lock);
    bool done = is_word && !within ? move_word(copy, route) : move_bytes(copy, route);
    pthread_mutex_unlock(&lock);
    return done;
}

/* Even a lone one is worth it, since the other path goes by way of the owner's host. */
bool shmemi_courier_atomic(void *word, shmemi_atomic_request request, uint64_t *old)
{
    shmemi_errand errand = {word,          request.operand,      request.compare,
                            request.width, SHMEMI_ERRAND_ATOMIC, request.op};
    if (!is_usable())
        return false;
    pthread_mutex_lock(&lock);
    bool done = run(&errand, 0, true, old);
    pthread_mutex_unlock(&lock);
    return done;
}

/* Where PEs take turns on the GPU, it would cost each of them a turn. */
void shmemi_courier_allow(uint64_t longest_ns, int sharers)
{
    courier.longest_ns = sharers == 1 || shmemi_bound.under_mps ? longest_ns : 0;
}

shmemi_status shmemi_courier_open(void)
{
    memset(&courier, 0, sizeof courier);
    const char *error = shmemi_courier_kernel_load(&courier.kernel);
    if (error)
        return shmemi_fail("cannot load the courier kernel: %s", error);
    /* At the lowest priority, it does not overtake the program's blocks that wait for room. */
    if (CU_FAILS(cuStreamCreateWithPriority, &courier.stream, CU_STREAM_NON_BLOCKING, 0) ||
        shmemi_new_lasting(sizeof *courier.desk, &courier.desk))
        return SHMEMI_FAILED;
    /* A first launch can hold up the copy engine until the GPU has room. */
    bool failed = launch(1, WARP) || CU_FAILS(cuStreamSynchronize, courier.stream);
    return failed ? SHMEMI_FAILED : SHMEMI_OK;
}

void shmemi_courier_close(bool context_lives)
{
    if (courier.errands_run)
        shmemi_debug("the courier ran %lu errands in %lu visits", courier.errands_run,
                     courier.visit - 1);
    dismiss();
    if (context_lives) {
        shmemi_driver.cuStreamSynchronize(courier.stream);
        shmemi_driver.cuStreamDestroy(courier.stream);
    }
    shmemi_free_lasting(courier.desk, sizeof *courier.desk);
}

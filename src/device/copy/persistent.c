/* Small host calls on GPU memory, by a kernel that is already running.
 *
 * The persistent kernel is one block. It takes commands from a command slot in pinned memory, one
 * at a time, and leaves when none comes or its stay is over. A command is posted only to a
 * persistent kernel that has arrived, which will either answer or leave. So none is ever taken
 * back, and on a GPU that the persistent kernel cannot enter, calls simply take their other paths.
 *
 * A block that finds no room holds up the kernels behind it, and a running kernel may be waiting
 * for one of those. So only a call that would have launched a kernel anyway launches the persistent
 * kernel, which is no larger than that kernel.
 */
#include "device/copy/persistent.h"

#include "common/deadline.h"
#include "device/copy/host_copy.h"
#include "device/cuda/context.h"
#include "device/cuda/pin.h"
#include "device/kernels/command.h"
#include "device/kernels/launch.h"

#include <pthread.h>
#include <sched.h>

#define WORK "a host call on GPU memory"
/* A lone copy gains nothing, and would leave a kernel behind. */
#define CALLS_BEFORE_LAUNCH 2
#define BURST_GAP_NS (25 * SHMEMI_US)
/* A thread has this much in flight. After four such rounds, a launch would have been faster. */
#define BYTES_PER_THREAD 128
#define MOST_ROUNDS 4
#define ARRIVAL_PATIENCE_NS (100 * SHMEMI_US)
#define YIELD_AFTER_NS (50 * SHMEMI_US)
#define HEALTH_CHECK_NS SHMEMI_MS

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    CUstream stream;
    shmemi_command_slot *slot;
    uint64_t longest_ns, launches, commands_run;
    unsigned threads;
    uint32_t number; /* of the last command; one that got no answer is not used again */
    bool dismissed;
    uint64_t last_call_ns, calls_in_a_row;
} persistent;

static bool has_arrived(void)
{
    return shmemi_load_acquire(&persistent.slot->arrived) == persistent.launches;
}

static bool has_left(void)
{
    return shmemi_load_acquire(&persistent.slot->left) == persistent.launches;
}

static shmemi_status launch(uint64_t longest_ns, unsigned threads)
{
    shmemi_persistent_args args = {persistent.slot, ++persistent.launches, longest_ns,
                                   persistent.number + 1};
    persistent.dismissed = false;
    persistent.threads = threads;
    return shmemi_launch_shaped(shmemi_kernel_function(SHMEMI_KERNEL_PERSISTENT),
                                (shape){1, threads, 0}, (void *[]){&args}, persistent.stream,
                                false);
}

static void post(const shmemi_command *command)
{
    uint32_t halves[SHMEMI_COMMAND_HALVES];
    memcpy(halves, command, sizeof halves);
    persistent.number++;
    for (size_t i = 0; i < SHMEMI_COMMAND_HALVES; i++)
        shmemi_store_release(&persistent.slot->halves[i],
                             shmemi_numbered(halves[i], persistent.number));
}

static void dismiss(void)
{
    if (!has_left() && !persistent.dismissed)
        post(&(shmemi_command){.verb = SHMEMI_COMMAND_LEAVE});
    persistent.dismissed = true;
}

static size_t capacity_of(unsigned threads)
{
    return (size_t)threads * BYTES_PER_THREAD * MOST_ROUNDS;
}

/* Only the call that launches a persistent kernel waits for it. */
static bool is_available(size_t nbytes, bool may_launch)
{
    if (nbytes > capacity_of(persistent.threads))
        dismiss();
    if (!has_left())
        return has_arrived() && !persistent.dismissed;
    if (!may_launch)
        return false;
    unsigned threads = shmemi_block_for(shmemi_max(nbytes, 1), BYTES_PER_THREAD).threads;
    shmemi_require(WORK,
                   launch(persistent.longest_ns, shmemi_min(threads, SHMEMI_PERSISTENT_THREADS)));
    for (uint64_t start = shmemi_now_ns(); shmemi_now_ns() - start < ARRIVAL_PATIENCE_NS;)
        if (has_arrived())
            return true;
    return false;
}

/* Another kernel's crash takes the persistent kernel along. The deadline is 0 until the first
 * check. */
static void check_kernel(uint64_t *deadline)
{
    shmemi_require(WORK, shmemi_check_gpu_health());
    if (!*deadline)
        *deadline = shmemi_new_deadline();
    if (shmemi_has_passed(*deadline))
        shmemi_require(WORK, shmemi_time_out("the kernel that serves host calls"));
}

/* False if the persistent kernel left without having seen the command. */
static bool await_reply(uint64_t *result)
{
    uint64_t start = shmemi_now_ns(), checked = start, deadline = 0;
    for (;;) {
        bool gone = has_left();
        uint64_t low = shmemi_load_acquire(&persistent.slot->reply[0]);
        uint64_t high = shmemi_load_acquire(&persistent.slot->reply[1]);
        if (low >> 32 == persistent.number && high >> 32 == persistent.number) {
            *result = high << 32 | (uint32_t)low;
            return true;
        }
        if (gone)
            return false;
        uint64_t now = shmemi_now_ns();
        if (now - start > YIELD_AFTER_NS)
            sched_yield();
        if (now - checked > HEALTH_CHECK_NS) {
            check_kernel(&deadline);
            checked = now;
        }
    }
}

/* With the lock held. The bytes count only if their other path is a kernel too. */
static bool run(const shmemi_command *command, size_t kernel_bytes, bool is_worth_a_launch,
                uint64_t *result)
{
    uint64_t now = shmemi_now_ns();
    bool follows = now - persistent.last_call_ns < BURST_GAP_NS;
    persistent.calls_in_a_row = follows ? persistent.calls_in_a_row + 1 : 0;
    persistent.last_call_ns = now;
    bool may_launch =
        is_worth_a_launch || (kernel_bytes && persistent.calls_in_a_row >= CALLS_BEFORE_LAUNCH);
    /* The first persistent kernel may be on its way out. */
    for (int tries = 0; tries < 2 && is_available(kernel_bytes, may_launch); tries++) {
        post(command);
        if (await_reply(result)) {
            persistent.commands_run++;
            persistent.last_call_ns = shmemi_now_ns();
            return true;
        }
    }
    return false;
}

/* It must not overtake the copies that are under way. */
static bool is_usable(void)
{
    return persistent.longest_ns && shmemi_host_copies_are_done();
}

static bool move_word(shmemi_copy copy, shmemi_route route)
{
    uint64_t word = 0;
    shmemi_command command = {.nbytes = copy.width, .op = SHMEMI_ATOMIC_LOAD};
    if (route == SHMEMI_INTO_THE_HEAP)
        memcpy(&command.operand, copy.source, copy.width);
    command.dest = route == SHMEMI_INTO_THE_HEAP ? copy.dest : (char *)copy.source;
    command.verb = route == SHMEMI_INTO_THE_HEAP ? SHMEMI_COMMAND_STORE : SHMEMI_COMMAND_ATOMIC;
    if (!run(&command, 0, false, &word))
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
        source = memcpy(persistent.slot->bounce + (uintptr_t)dest % 16, source, copy.width);
    if (route == SHMEMI_OUT_OF_THE_HEAP)
        dest = persistent.slot->bounce + (uintptr_t)source % 16;
    shmemi_command command = {dest, (uintptr_t)source, 0, copy.width, SHMEMI_COMMAND_COPY, 0};
    if (!run(&command, route >= SHMEMI_WITHIN_GPUS ? copy.width : 0, false, &(uint64_t){0}))
        return false;
    if (route == SHMEMI_OUT_OF_THE_HEAP)
        memcpy(copy.dest, dest, copy.width);
    return true;
}

bool shmemi_persistent_copy(shmemi_copy copy, shmemi_route route)
{
    bool within = route >= SHMEMI_WITHIN_GPUS;
    size_t most = within ? capacity_of(SHMEMI_PERSISTENT_THREADS) : SHMEMI_COMMAND_BOUNCE_BYTES;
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
bool shmemi_persistent_atomic(void *word, shmemi_atomic_request request, uint64_t *old)
{
    shmemi_command command = {word,          request.operand,       request.compare,
                              request.width, SHMEMI_COMMAND_ATOMIC, request.op};
    if (!is_usable())
        return false;
    pthread_mutex_lock(&lock);
    bool done = run(&command, 0, true, old);
    pthread_mutex_unlock(&lock);
    return done;
}

/* Where PEs take turns on the GPU, it would cost each of them a turn. */
void shmemi_persistent_allow(uint64_t longest_ns, int sharers)
{
    persistent.longest_ns = sharers == 1 || shmemi_cuda.under_mps ? longest_ns : 0;
}

shmemi_status shmemi_persistent_open(void)
{
    memset(&persistent, 0, sizeof persistent);
    /* At the lowest priority, it does not overtake the program's blocks that wait for room. */
    if (CU_CALL(cuStreamCreateWithPriority, &persistent.stream, CU_STREAM_NON_BLOCKING, 0) ||
        shmemi_new_lasting(sizeof *persistent.slot, &persistent.slot))
        return SHMEMI_FAILED;
    /* A first launch can hold up the copy engine until the GPU has room. */
    return launch(1, WARP) || CU_CALL(cuStreamSynchronize, persistent.stream);
}

void shmemi_persistent_close(bool context_lives)
{
    if (persistent.commands_run)
        shmemi_debug("the persistent kernel ran %lu commands in %lu launches",
                     persistent.commands_run, persistent.launches - 1);
    dismiss();
    if (context_lives) {
        shmemi_driver.cuStreamSynchronize(persistent.stream);
        shmemi_driver.cuStreamDestroy(persistent.stream);
    }
    shmemi_free_lasting(persistent.slot, sizeof *persistent.slot);
}

#include "host/watch/own_status.h"

#include "common/deadline.h"
#include "common/digest.h"
#include "common/revocation.h"
#include "host/heap/malloc.h"
#include "host/job/control.h"
#include "host/job/long_waits.h"
#include "host/job/profile.h"
#include "host/node/debug.h"
#include "host/node/modex.h"
#include "host/watch/board.h"

#include <unistd.h>

static shmemi_pe_status own;
static uint64_t called_at;

/* Kernels go on while the process is suspended, so their waits are timed here. */
static struct {
    uint64_t ticks; /* as in the mailbox */
    uint64_t began_at, shown_at;
    shmemi_wait_status wait;
} kernel;

void shmemi_own_status_open(void)
{
    shmemi_board *board = &shmemi_own_control()->board;
    own = (shmemi_pe_status){.pe = shmemi_state.job.my_pe, .process = shmemi_state.process};
    gethostname(own.host, sizeof own.host - 1);
    memset(&kernel, 0, sizeof kernel);
    shmemi_forget_long_waits();
    shmemi_find_paths(&own.paths);
    shmemi_update_own_status();

    strcpy(board->version, SHMEMI_VERSION_STRING);
    board->job = shmemi_job_name();
    board->n_pes = shmemi_state.job.n_pes;
    board->answers_at = shmemi_offset_in(SHMEMI_HOST_CONTROL, shmemi_own_answers());
    shmemi_store_release(&board->nbytes, sizeof *board);
}

static void note_gpu(const shmemi_gpu *gpu)
{
    snprintf(own.gpu, sizeof own.gpu, "%.*s", (int)sizeof own.gpu - 1, gpu->info.name);
    snprintf(own.pci_id, sizeof own.pci_id, "%s", gpu->info.pci_id);
    shmemi_find_paths(&own.paths);
}

static void note_calls(uint64_t now)
{
    const char *call = shmemi_take_last_call();
    if (call) {
        strncpy(own.last_call, call, sizeof own.last_call - 1);
        called_at = now;
    }
    own.idle_ns = now - called_at;
}

static shmemi_wait_status status_of(const shmemi_fault *shown)
{
    shmemi_wait_status wait = {.what = (int32_t)shown->kind,
                               .in_kernel = true,
                               .pe = -1,
                               .block = shown->block,
                               .thread = shown->thread};
    memcpy(wait.call, shown->call, strnlen(shown->call, sizeof wait.call - 1));
    if (wait.what == SHMEMI_AWAITING_ARRIVAL)
        wait.pe = (int32_t)shown->values[0];
    if (wait.what == SHMEMI_AWAITING_VALUE || wait.what == SHMEMI_AWAITING_PACKET) {
        wait.address = shown->values[0];
        wait.wanted = shown->values[1];
        wait.seen = shown->values[2];
        wait.cmp = wait.what == SHMEMI_AWAITING_PACKET ? SHMEM_CMP_EQ : shown->cmp;
    }
    return wait;
}

/* Pairs with is_chosen_to_check_in(), which clears the kind before it changes the rest. */
static void read_kernel_wait(const shmemi_mailbox *mailbox, uint64_t now)
{
    shmemi_fault shown;
    uint64_t ticks = shmemi_load_acquire(&mailbox->long_wait_ticks);
    if (ticks == kernel.ticks || !shmemi_load_acquire(&mailbox->long_wait.kind))
        return;
    shmemi_load_words(&shown, &mailbox->long_wait, sizeof shown);
    atomic_thread_fence(memory_order_acquire);
    if (!shown.kind || shmemi_load_relaxed(&mailbox->long_wait_ticks) != ticks)
        return;
    if ((uint32_t)ticks != (uint32_t)kernel.ticks)
        kernel.began_at = now;
    kernel.ticks = ticks;
    kernel.shown_at = now;
    kernel.wait = status_of(&shown);
    if (kernel.wait.what == SHMEMI_AWAITING_KERNELS) {
        uint64_t moved = shmemi_channel_last_progress(SHMEMI_DEFAULT_CTX->channel, &kernel.wait.pe);
        kernel.began_at = shmemi_max(kernel.began_at, shmemi_min(moved, now));
        if (!moved)
            return;
    }
    kernel.wait.waited_ns = now - kernel.began_at;
}

static void note_waits(const shmemi_gpu *gpu, uint64_t now)
{
    memset(own.waits, 0, sizeof own.waits);
    own.wait_count = shmemi_list_long_waits(own.waits, SHMEMI_MOST_SHOWN_WAITS - 1);
    if (gpu)
        read_kernel_wait(gpu->mailbox, now);
    if (!kernel.shown_at || kernel.shown_at + SHMEMI_STALE_NS <= now)
        return;
    size_t place = own.wait_count++;
    for (; place > 0 && own.waits[place - 1].waited_ns < kernel.wait.waited_ns; place--)
        own.waits[place] = own.waits[place - 1];
    own.waits[place] = kernel.wait;
}

const shmemi_pe_status *shmemi_update_own_status(void)
{
    const shmemi_gpu *gpu = shmemi_state.gpu;
    uint64_t now = shmemi_awake_ns();
    if (gpu && !*own.pci_id)
        note_gpu(gpu);
    note_calls(now);
    note_waits(gpu, now);
    own.host_heap = shmemi_heap_use_of(SHMEMI_HOST_HEAP);
    own.device_heap = shmemi_heap_use_of(SHMEMI_DEVICE_HEAP);
    own.job_status = shmemi_job_status();
    own.has_finished = shmemi_state.has_met_for_end;
    own.written_at = shmemi_now_ns();
    shmemi_board_write(&shmemi_own_control()->board, &own);
    return &own;
}

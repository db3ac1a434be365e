/* A helper kernel that finds the AMO queue barred ends, and the next one does what it left. */
#include "check.h"
#include "common/basics.h"
#include "device/cuda/context.h"
#include "device/cuda/libcuda.h"
#include "device/kernels/launch.h"

#define ENTRIES 3
#define PATIENCE_NS (10 * SHMEMI_SECOND)

typedef struct {
    shmemi_amo_queue queue;
    uint64_t words[ENTRIES];
} scene;

static scene seen, *on_gpu;

static void copy_scene(scene *dest, const scene *source)
{
    CHECK(!CU_CALL(cuMemcpyAsync, CU_ADDRESS(dest), CU_ADDRESS(source), sizeof *dest,
                   shmemi_cuda.setup));
    CHECK(!CU_CALL(cuStreamSynchronize, shmemi_cuda.setup));
}

static void run_helper(uint64_t number, bool barred)
{
    shmemi_mailbox *mailbox = shmemi_cuda.mailbox;
    shmemi_amo_helper_args args = {&on_gpu->queue, &mailbox->replies, ENTRIES, number,
                                   mailbox->helpers_ended};
    seen.queue.barred = barred;
    copy_scene(on_gpu, &seen);
    CHECK_EQ(shmemi_launch_here(shmemi_kernel_function(SHMEMI_KERNEL_AMO_HELPER),
                                (shape){1, WARP, 0}, (void *[]){&args}, shmemi_cuda.setup, false),
             SHMEMI_OK);
    for (uint64_t start = shmemi_now_ns(); shmemi_load_acquire(args.finished) != number;)
        CHECK(shmemi_now_ns() - start < PATIENCE_NS);
    copy_scene(&seen, on_gpu);
}

static void check_applied(uint64_t count)
{
    CHECK_EQ(seen.queue.claimed, 0);
    CHECK_EQ(seen.queue.applied, count);
    CHECK_EQ(shmemi_cuda.mailbox->replies.applied, count);
    for (uint64_t i = 0; i < ENTRIES; i++)
        CHECK_EQ(seen.words[i], i < count ? i + 1 : 0);
}

int main(void)
{
    const shmemi_gpu *gpu;
    CHECK(!shmemi_driver_load() && !CU_CALL(cuInit, 0));
    CHECK_EQ(shmemi_gpu_open(0, &gpu), SHMEMI_OK);
    CUdeviceptr memory;
    CHECK(!CU_CALL(cuMemAlloc, &memory, sizeof *on_gpu));
    on_gpu = (scene *)memory;
    seen.queue.posted = ENTRIES;
    for (uint64_t i = 0; i < ENTRIES; i++)
        seen.queue.entries[i] =
            (shmemi_amo_entry){&on_gpu->words[i], i + 1, .width = 8, .stores = true};

    run_helper(1, true);
    check_applied(0);
    run_helper(2, false);
    check_applied(ENTRIES);
    return 0;
}

/* A helper kernel that finds the inbox barred ends, and the next one does what it left. */
#include "check.h"
#include "common/basics.h"
#include "device/bound.h"

#define ENTRIES 3
#define PATIENCE_NS (10 * SHMEMI_SECOND)

typedef struct {
    shmemi_inbox inbox;
    uint64_t words[ENTRIES];
} scene;

static scene seen, *on_gpu;

static void copy_scene(scene *dest, const scene *source)
{
    CHECK(!CU_FAILS(cuMemcpyAsync, CU_ADDRESS(dest), CU_ADDRESS(source), sizeof *dest,
                    shmemi_bound.setup));
    CHECK(!CU_FAILS(cuStreamSynchronize, shmemi_bound.setup));
}

static void run_helper(uint64_t number, bool barred)
{
    shmemi_mailbox *mailbox = shmemi_bound.mailbox;
    shmemi_inbox_job job = {&on_gpu->inbox, &mailbox->replies, ENTRIES, number,
                            mailbox->helpers_ended};
    seen.inbox.barred = barred;
    copy_scene(on_gpu, &seen);
    CHECK_EQ(shmemi_launch_inbox_helper(shmemi_bound.kernels.inbox_helper, job, shmemi_bound.setup),
             SHMEMI_OK);
    for (uint64_t start = shmemi_now_ns(); shmemi_load_acquire(job.finished) != number;)
        CHECK(shmemi_now_ns() - start < PATIENCE_NS);
    copy_scene(&seen, on_gpu);
}

static void check_applied(uint64_t count)
{
    CHECK_EQ(seen.inbox.claimed, 0);
    CHECK_EQ(seen.inbox.applied, count);
    CHECK_EQ(shmemi_bound.mailbox->replies.applied, count);
    for (uint64_t i = 0; i < ENTRIES; i++)
        CHECK_EQ(seen.words[i], i < count ? i + 1 : 0);
}

int main(void)
{
    const shmemi_gpu *gpu;
    CHECK(!shmemi_driver_load() && !CU_FAILS(cuInit, 0));
    CHECK_EQ(shmemi_gpu_open(0, PATIENCE_NS, &gpu), SHMEMI_OK);
    CUdeviceptr memory;
    CHECK(!CU_FAILS(cuMemAlloc, &memory, sizeof *on_gpu));
    on_gpu = (scene *)memory;
    seen.inbox.posted = ENTRIES;
    for (uint64_t i = 0; i < ENTRIES; i++)
        seen.inbox.entries[i] =
            (shmemi_inbox_entry){&on_gpu->words[i], i + 1, .width = 8, .stores = true};

    run_helper(1, true);
    check_applied(0);
    run_helper(2, false);
    check_applied(ENTRIES);
    return 0;
}

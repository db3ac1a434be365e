/* SHMEM_TIMEOUT ends a wait for a staging copy that cannot start. Needs one hardware queue. */
#include "check.h"
#include "common/deadline.h"
#include "device/copy/staging.h"
#include "device/cuda/libcuda.h"

#include <dlfcn.h>

/* The library has no use for a stream wait, so its table lacks the function. */
static void block_the_queue(const uint32_t *zero)
{
    __typeof__(cuStreamWaitValue32) *wait_value;
    void *symbol = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuStreamWaitValue32_v2");
    CHECK(symbol);
    memcpy(&wait_value, &symbol, sizeof symbol);
    CUstream stream;
    CHECK_EQ(shmemi_new_stream(&stream), SHMEMI_OK);
    CHECK_EQ(wait_value(stream, CU_ADDRESS(zero), 1, CU_STREAM_WAIT_VALUE_EQ), CUDA_SUCCESS);
}

int main(void)
{
    const shmemi_gpu *gpu;
    CHECK(!shmemi_driver_load() && !CU_CALL(cuInit, 0));
    shmemi_set_timeout(SHMEMI_SECOND);
    CHECK_EQ(shmemi_gpu_open(0, &gpu), SHMEMI_OK);
    shmemi_enter_staging();
    uint32_t *word;
    CHECK_EQ(shmemi_new_pinned(sizeof *word, &word), SHMEMI_OK);
    *word = 0;
    CHECK_EQ(shmemi_staging_peek(word), 0);

    block_the_queue(word);
    shmemi_staging_peek(word);
    *word = 1;
    return 0;
}

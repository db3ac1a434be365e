/* One thread binds the GPU while another's host calls use the program's own GPU memory. Collectives
 * move from the host's work area to the GPU's at some call, which must be the same on all PEs. */
#include "job.h"
#include "mock.h"

#include <pthread.h>
#include <stdatomic.h>

#define COUNT (72 * KIB)
#define CALLS_ONCE_BOUND 2

static shmem_team_t team;
static int *on_host; /* symmetric */
static atomic_bool has_begun, is_bound;

/* The mock's GPU memory is host memory. */
static int *new_gpu_array(size_t count)
{
    CUdeviceptr address;
    CHECK_EQ(shmemi_driver.cuMemAlloc(&address, count * sizeof(int)), CUDA_SUCCESS);
    return (int *)address;
}

static void fill(int *source, int salt)
{
    for (size_t i = 0; i < COUNT; i++)
        source[i] = salt + (int)i + shmem_my_pe();
}

/* Returns whether all PEs had bound their GPUs before it. */
static bool check_calls(int *dest, int *source, int salt)
{
    const int pes = shmem_n_pes(), from = pe_before(1);
    fill(source, salt);
    source[COUNT] = is_bound;
    CHECK_EQ(shmem_int_sum_reduce(team, dest, source, COUNT + 1), 0);
    bool were_bound = dest[COUNT] == pes;
    for (size_t i = 0; i < COUNT; i++)
        CHECK_EQ(dest[i], pes * (salt + (int)i) + pes * (pes - 1) / 2);

    CHECK_EQ(shmem_int_broadcast(team, dest, source, COUNT, salt % pes), 0);
    for (size_t i = 0; i < COUNT; i++)
        CHECK_EQ(dest[i], salt + (int)i + salt % pes);

    shmemx_message_t out = {source, COUNT * sizeof *source, pe_after(1)};
    shmemx_message_t in = {dest, COUNT * sizeof *dest, from};
    CHECK_EQ(shmemx_sendrecv(team, &out, 1, &in, 1), 0);
    for (size_t i = 0; i < COUNT; i++)
        CHECK_EQ(dest[i], salt + (int)i + from);

    shmem_int_put(on_host, source, COUNT, pe_after(1));
    shmem_quiet();
    shmem_int_get(dest, on_host, COUNT, pe_after(1));
    CHECK(memcmp(dest, source, COUNT * sizeof *dest) == 0);
    return were_bound;
}

static void *keep_calling(void *unused)
{
    CUcontext context;
    CHECK_EQ(shmemi_driver.cuDevicePrimaryCtxRetain(&context, 0), CUDA_SUCCESS);
    CHECK_EQ(shmemi_driver.cuCtxSetCurrent(context), CUDA_SUCCESS);
    int *dest = new_gpu_array(COUNT + 1), *source = new_gpu_array(COUNT + 1);
    for (int salt = 0, left = CALLS_ONCE_BOUND; left > 0; salt++) {
        left -= check_calls(dest, source, salt);
        has_begun = true;
    }
    shmemi_driver.cuMemFree(CU_ADDRESS(dest));
    shmemi_driver.cuMemFree(CU_ADDRESS(source));
    return unused;
}

int main(void)
{
    int provided;
    pthread_t caller;
    CHECK_EQ(shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided), 0);
    CHECK_EQ(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, shmem_n_pes(), NULL, 0, &team), 0);
    on_host = symmetric(COUNT * sizeof *on_host, SHMEMX_MALLOC_HOST);
    CHECK_EQ(pthread_create(&caller, NULL, keep_calling, NULL), 0);
    while (!has_begun)
        sched_yield();
    symmetric(1, SHMEMX_MALLOC_DEVICE);
    is_bound = true;
    CHECK_EQ(pthread_join(caller, NULL), 0);
    shmem_finalize();
    return 0;
}

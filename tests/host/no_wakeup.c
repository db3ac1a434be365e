/* On a transport that wakes nobody, as EFA's, the progress thread must come to look often. */
#include "job.h"

#include <dlfcn.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define CALLS 8
#define SHORT_NS 2000000

static atomic_int long_sleeps, short_sleeps;

/* These two stand before UCX's and the C library's. */
int ucp_worker_get_efd(void *worker, int *descriptor)
{
    static int silent;
    (void)worker;
    *descriptor = silent = silent ? silent : eventfd(0, EFD_CLOEXEC);
    return 0;
}

/* NOLINTNEXTLINE: the C library names its parameters otherwise. */
int ppoll(struct pollfd *sources, nfds_t count, const struct timespec *limit, const sigset_t *mask)
{
    if (limit && count == 2)
        ++*(limit->tv_nsec > SHORT_NS ? &long_sleeps : &short_sleeps);
    return ((__typeof__(&ppoll))dlsym(RTLD_NEXT, __func__))(sources, count, limit, mask);
}

static void await_outside(const long *counter, long value)
{
    while (__atomic_load_n(counter, __ATOMIC_ACQUIRE) < value)
        usleep(1000);
}

int main(void)
{
    static long counter;
    shmem_init();
    shmem_barrier_all();
    for (int i = 0; i < 2 * CALLS && shmem_my_pe() == 0; i++) {
        usleep(10000);
        CHECK_EQ(shmem_long_atomic_fetch_inc(&counter, 1), i);
    }
    if (shmem_my_pe() == 1) {
        await_outside(&counter, CALLS);
        long_sleeps = short_sleeps = 0;
        await_outside(&counter, 2L * CALLS);
        usleep(20000);
        CHECK(long_sleeps == 0 && short_sleeps > 0);
    }
    shmem_finalize();
    return 0;
}

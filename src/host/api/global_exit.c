/* A global exit that a kernel asked for. */
#include "host/api/cores.h"
#include "host/job/state.h"
#include "host/progress/exit.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

/* The streams are flushed by now, and CUDA's exit handler would wait for the kernel. */
static void skip_other_handlers(int status, void *unused)
{
    (void)unused;
    _exit(status);
}

static void *end_job(void *status)
{
    on_exit(skip_other_handlers, NULL);
    shmemi_global_exit("nvshmem_global_exit", (int)(intptr_t)status);
}

void shmemi_exit_for_kernel(int status)
{
    static atomic_bool started;
    pthread_t thread;
    if (!atomic_exchange(&started, true) &&
        pthread_create(&thread, NULL, end_job, (void *)(intptr_t)status) != 0)
        shmemi_die("nvshmem_global_exit", "cannot start the thread that exits with %d", status);
}

#include "host/api/global_exit.h"

#include "host/job/check.h"
#include "host/job/control.h"
#include "host/progress/exit.h"
#include "host/progress/progress.h"
#include "host/rma/control_rma.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

void shmemi_global_exit(const char *call, int status)
{
    const shmemi_job *job = &shmemi_state.job;
    shmemi_check_initialized(call);
    uint64_t request = shmemi_exit_begin(status);
    for (int pe = 0; pe < job->n_pes; pe++)
        if (pe != job->my_pe)
            shmemi_control_put(call, NULL, NULL, 0, &shmemi_own_control()->exit_request, request,
                               pe);
    shmemi_exit_leave();
    shmemi_progress_stop();
    exit(status);
}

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

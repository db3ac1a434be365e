/* A library that starts the job for others. */
#include "job.h"

int *start_job(void)
{
    shmem_init();
    return shmem_calloc(8, sizeof(int));
}

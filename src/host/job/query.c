#include "host/job/query.h"

#include "host/job/check.h"

int shmemi_my_pe(const char *call)
{
    shmemi_check_initialized(call);
    return shmemi_state.job.my_pe;
}

int shmemi_n_pes(const char *call)
{
    shmemi_check_initialized(call);
    return shmemi_state.job.n_pes;
}

void *shmemi_ptr(const char *call, const void *dest, int pe)
{
    shmemi_check_pe(call, pe);
    shmemi_segment_id segment = shmemi_segment_of(dest, 1);
    return segment == SHMEMI_SEGMENTS ? NULL : shmemi_mapped(segment, dest, pe);
}

void shmemi_query_thread(const char *call, int *provided)
{
    shmemi_check_initialized(call);
    *provided = SHMEM_THREAD_MULTIPLE;
}

void shmemi_info_get_version(const char *call, int *major, int *minor)
{
    (void)call;
    *major = SHMEM_MAJOR_VERSION;
    *minor = SHMEM_MINOR_VERSION;
}

void shmemi_info_get_name(const char *call, char *name)
{
    (void)call;
    memcpy(name, SHMEM_VENDOR_STRING, sizeof SHMEM_VENDOR_STRING);
}

/* What the files behind shmemi_gpu share. */
#ifndef SHMEMI_BOUND_H
#define SHMEMI_BOUND_H

#include "device/device.h"
#include "device/driver.h"
#include "device/kernels.h"

typedef struct {
    CUdevice device;
    CUcontext context;
    int multiprocessors, under_mps;
    CUstream setup;
    shmemi_kernels kernels;
    shmemi_mailbox *mailbox;
    shmemi_device_control *control;
} bound_gpu;

extern bound_gpu shmemi_bound;

/* Driver calls go between these two. They make our context current, and keep a graph capture on
 * this or another thread from forbidding our calls. */
typedef struct {
    CUcontext wanted, previous;
    CUstreamCaptureMode mode;
} gpu_visit;

gpu_visit shmemi_enter_context(CUcontext context);
void shmemi_leave_context(gpu_visit visit);

static inline gpu_visit shmemi_enter_gpu(void)
{
    return shmemi_enter_context(shmemi_bound.context);
}

/* discover.c. By a copy engine if one side is host memory. True if it failed. */
bool shmemi_engine_copy_fails(shmemi_copy copy, CUstream stream);

/* gpu.c. In the program's context, only at binding: allocating may wait for running kernels. */
shmemi_status shmemi_new_stream(CUstream *stream);
shmemi_status shmemi_new_pinned(size_t nbytes, void *pointer_address);

/* chunks.c */
shmemi_status shmemi_chunks_reserve(size_t nbytes, size_t alignment, char **base);
shmemi_status shmemi_chunks_create(char *at, size_t nbytes, int *descriptor);
shmemi_status shmemi_chunks_import(char *at, size_t nbytes, int descriptor);
void shmemi_chunks_drop(char *at);
void shmemi_chunks_close(void);

/* staging.c */
extern const shmemi_stager shmemi_staging;
void shmemi_staging_prepare(void);
gpu_visit shmemi_enter_staging(void);
void shmemi_staging_close(void);

/* inbox.c */
bool shmemi_inbox_post(void *word, const shmemi_atomic_request *request, uint64_t *result,
                       uint64_t *ticket);
bool shmemi_inbox_applied(uint64_t ticket);
void shmemi_inbox_close(void);

/* host_copy.c */
shmemi_status shmemi_host_copy_open(void);
void shmemi_host_copy_close(void);
bool shmemi_host_copy_start(shmemi_copy wanted, bool both_on_gpu, uint64_t *ticket);
bool shmemi_host_copy_finished(uint64_t ticket);

/* launch.c */
shmemi_status shmemi_launch_claimed_copy(shmemi_claimed_copy job, CUstream stream);
shmemi_status shmemi_launch_inbox_helper(CUfunction kernel, shmemi_inbox_job job, CUstream stream);
shmemi_status shmemi_launch_copy(void *dest, const void *source, size_t nbytes, void *stream);
shmemi_status shmemi_launch_post(const shmemi_transfer *transfer, bool blocking, void *stream);
shmemi_status shmemi_launch_sync(shmemi_stream_sync kind, void *stream);

#endif

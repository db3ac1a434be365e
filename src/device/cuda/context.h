/* The bound GPU and its context. */
#ifndef SHMEMI_CUDA_CONTEXT_H
#define SHMEMI_CUDA_CONTEXT_H

#include "device/cuda/driver.h"
#include "device/device.h"

#define MOST_THREADS 1024 /* in a block */

enum {
    SHMEMI_NO_MPS,
    SHMEMI_SURELY_MPS,
    SHMEMI_MAYBE_MPS
};

typedef struct {
    CUdevice device;
    unsigned long long context_id; /* a reset keeps the handle, but not this */
    _Atomic(CUcontext) context;    /* set after those two, which other threads may then read */
    int multiprocessors, under_mps;
    CUstream setup;
    shmemi_mailbox *mailbox;
    shmemi_device_control *control;
} shmemi_cuda_state;

extern shmemi_cuda_state shmemi_cuda;

/* Driver calls go between these two. They make our context current, and keep a graph capture on
 * this or another thread from forbidding our calls. */
typedef struct {
    CUcontext wanted, previous;
    CUstreamCaptureMode mode;
} shmemi_context_guard;

shmemi_context_guard shmemi_enter_context(CUcontext context);
void shmemi_leave_context(shmemi_context_guard guard);

/* Ends the job if the program has reset the GPU, since all our handles are then stale. */
shmemi_context_guard shmemi_enter_gpu(void);

/* By a copy engine if one side is host memory. */
shmemi_status shmemi_engine_copy(shmemi_copy copy, CUstream stream);

/* In the program's context, only at binding: allocating may wait for running kernels. */
shmemi_status shmemi_new_stream(CUstream *stream);
shmemi_status shmemi_new_pinned(size_t nbytes, void *pointer_address);
shmemi_status shmemi_check_gpu_health(void);

#endif

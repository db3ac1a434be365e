/* What the files behind shmemi_gpu share. */
#ifndef SHMEMI_BOUND_H
#define SHMEMI_BOUND_H

#include "device/cuda/driver.h"
#include "device/device.h"
#include "device/kernels/kernels.h"

typedef struct {
    CUdevice device;
    CUcontext context;
    unsigned long long context_id; /* a reset keeps the handle, but not this */
    int multiprocessors, under_mps;
    bool overlaps; /* a launch on a stream may overlap the kernel before it */
    uint64_t timeout_ns;
    CUstream setup;
    shmemi_kernels kernels;
    shmemi_collective_kernels collectives;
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

/* discover.c. By a copy engine if one side is host memory. True if it failed. */
bool shmemi_engine_copy_fails(shmemi_copy copy, CUstream stream);
bool shmemi_has_atomics_on(uint64_t identity);

/* gpu.c. In the program's context, only at binding: allocating may wait for running kernels. */
shmemi_status shmemi_new_stream(CUstream *stream);
shmemi_status shmemi_new_pinned(size_t nbytes, void *pointer_address);
/* The same, but the memory outlives a cudaDeviceReset, so it can be read without asking first. */
shmemi_status shmemi_new_lasting(size_t nbytes, void *pointer_address);
void shmemi_free_lasting(void *memory, size_t nbytes);
shmemi_status shmemi_check_gpu_health(void);

/* buffers.c */
shmemi_status shmemi_pin(void *memory, size_t nbytes);
void shmemi_unpin(void *memory);
shmemi_allocation_kind shmemi_allocation_of(void *gpu_memory);
shmemi_status shmemi_check_shareable(void *buffer, size_t nbytes);

/* chunks.c */
shmemi_status shmemi_vmm_reserve(size_t nbytes, size_t alignment, char **base);
shmemi_status shmemi_vmm_create(char *at, size_t nbytes, bool for_rdma, int *descriptor);
shmemi_status shmemi_vmm_import(char *at, size_t nbytes, int descriptor);
shmemi_status shmemi_vmm_adopt(char *at, size_t nbytes, void *buffer, int *descriptor);
void shmemi_vmm_drop(char *at);
void shmemi_vmm_close(void);

/* staging.c */
extern const shmemi_stager shmemi_staging;
void shmemi_staging_prepare(void);
/* For one thread at a time. Waits for the writes before it, and needs no room in the stager. */
uint32_t shmemi_staging_peek(const uint32_t *gpu_word);
shmemi_context_guard shmemi_enter_staging(void);
void shmemi_staging_close(void);

/* AMO queue.c */
shmemi_status shmemi_amo_queue_warm_up(void);
bool shmemi_amo_queue_post(const shmemi_amo_entry *entry, uint64_t *result, uint64_t *ticket);
bool shmemi_amo_queue_takes_stores(void);
bool shmemi_amo_queue_applied(uint64_t ticket);
void shmemi_amo_queue_close(bool context_lives);

/* host_copy.c */
shmemi_status shmemi_host_copy_open(void);
void shmemi_host_copy_close(bool context_lives);
bool shmemi_host_copy_start(shmemi_copy wanted, shmemi_route route, uint64_t *ticket);
bool shmemi_host_reduction_start(const shmemi_flat_args *args, uint64_t *ticket);
bool shmemi_host_copy_finished(uint64_t ticket);
bool shmemi_host_copies_are_done(void);

/* courier.c */
shmemi_status shmemi_persistent_open(void);
void shmemi_persistent_allow(uint64_t longest_ns, int sharers);
void shmemi_persistent_close(bool context_lives);
bool shmemi_persistent_copy(shmemi_copy copy, shmemi_route route);
bool shmemi_persistent_atomic(void *word, shmemi_atomic_request request, uint64_t *old);

/* turns.c. A collective's launches go between these two. Its queue is its team's slot, or this. */
#define SHMEMI_BARRIER_QUEUE SHMEMI_TEAM_SLOTS
shmemi_status shmemi_turn_begin(int index, uint32_t digest, CUstream stream, shmemi_turn *turn);
shmemi_status shmemi_turn_end(int index, const shmemi_turn *turn, CUstream stream);
void shmemi_turns_close(bool context_lives);

/* collectives.c */
extern const shmemi_stream_collectives shmemi_collectives_on_streams;
shmemi_status shmemi_launch_claimed_reduction(shmemi_flat_args args, shmemi_claim claim,
                                              CUstream stream);
/* Each slice kernel once, to no effect. A first launch can hold up the copy engine until the GPU
 * has room, which would keep the host from taking the job back. */
shmemi_status shmemi_launch_refused_reductions(shmemi_claim refused, CUstream stream);

/* launch.c */
shmemi_status shmemi_launch_claimed_copy(shmemi_claimed_copy args, CUstream stream);
shmemi_status shmemi_launch_amo_helper(CUfunction kernel, shmemi_amo_helper_args args,
                                       CUstream stream);
shmemi_status shmemi_launch_copy(shmemi_copy copy, void *stream);
shmemi_status shmemi_launch_post(shmemi_post_args args, void *stream);
shmemi_status shmemi_launch_p(shmemi_p_args args, void *stream);
shmemi_status shmemi_launch_signal(shmemi_signal_args args, void *stream);
shmemi_status shmemi_launch_put_signal(shmemi_put_signal_args args, void *stream);
shmemi_status shmemi_launch_wait(shmemi_wait_args args, void *stream);
shmemi_status shmemi_launch_sync(shmemi_stream_sync kind, void *stream);
shmemi_status shmemi_count_resident(const shmemi_user_launch *user, int pes, int *blocks);
shmemi_status shmemi_launch_resident(const shmemi_user_launch *user, void *stream);

#endif

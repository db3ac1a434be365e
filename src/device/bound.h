/* What the files behind shmemi_gpu share. */
#ifndef SHMEMI_BOUND_H
#define SHMEMI_BOUND_H

#include "device/device.h"
#include "device/driver.h"
#include "device/kernels.h"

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

/* Ends the job if the program has reset the GPU, since all our handles are then stale. */
gpu_visit shmemi_enter_gpu(void);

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
shmemi_status shmemi_chunks_reserve(size_t nbytes, size_t alignment, char **base);
shmemi_status shmemi_chunks_create(char *at, size_t nbytes, bool for_rdma, int *descriptor);
shmemi_status shmemi_chunks_import(char *at, size_t nbytes, int descriptor);
shmemi_status shmemi_chunks_adopt(char *at, size_t nbytes, void *buffer, int *descriptor);
void shmemi_chunks_drop(char *at);
void shmemi_chunks_close(void);

/* staging.c */
extern const shmemi_stager shmemi_staging;
void shmemi_staging_prepare(void);
/* For one thread at a time. Waits for the writes before it, and needs no room in the stager. */
uint32_t shmemi_staging_peek(const uint32_t *gpu_word);
gpu_visit shmemi_enter_staging(void);
void shmemi_staging_close(void);

/* inbox.c */
shmemi_status shmemi_inbox_warm_up(void);
bool shmemi_inbox_post(const shmemi_inbox_entry *entry, uint64_t *result, uint64_t *ticket);
bool shmemi_inbox_takes_stores(void);
bool shmemi_inbox_applied(uint64_t ticket);
void shmemi_inbox_close(bool context_lives);

/* host_copy.c */
shmemi_status shmemi_host_copy_open(void);
void shmemi_host_copy_close(bool context_lives);
bool shmemi_host_copy_start(shmemi_copy wanted, shmemi_route route, uint64_t *ticket);
bool shmemi_host_slice_start(const shmemi_slice_job *job, uint64_t *ticket);
bool shmemi_host_copy_finished(uint64_t ticket);
bool shmemi_host_copies_are_done(void);

/* courier.c */
shmemi_status shmemi_courier_open(void);
void shmemi_courier_allow(uint64_t longest_ns, int sharers);
void shmemi_courier_close(bool context_lives);
bool shmemi_courier_copy(shmemi_copy copy, shmemi_route route);
bool shmemi_courier_atomic(void *word, shmemi_atomic_request request, uint64_t *old);

/* turns.c. A collective's launches go between these two. Its queue is its team's slot, or this. */
#define SHMEMI_BARRIER_QUEUE SHMEMI_TEAM_SLOTS
shmemi_status shmemi_turn_begin(int index, uint32_t digest, CUstream stream, shmemi_turn *turn);
shmemi_status shmemi_turn_end(int index, const shmemi_turn *turn, CUstream stream);
void shmemi_turns_close(bool context_lives);

/* collectives.c */
extern const shmemi_stream_collectives shmemi_collectives_on_streams;
shmemi_status shmemi_launch_claimed_slice(shmemi_slice_job job, shmemi_claim claim,
                                          CUstream stream);
/* Each slice kernel once, to no effect. A first launch can hold up the copy engine until the GPU
 * has room, which would keep the host from taking the job back. */
shmemi_status shmemi_launch_refused_slices(shmemi_claim refused, CUstream stream);

/* launch.c */
shmemi_status shmemi_launch_claimed_copy(shmemi_claimed_copy job, CUstream stream);
shmemi_status shmemi_launch_inbox_helper(CUfunction kernel, shmemi_inbox_job job, CUstream stream);
shmemi_status shmemi_launch_copy(shmemi_copy copy, void *stream);
shmemi_status shmemi_launch_post(shmemi_post_job job, void *stream);
shmemi_status shmemi_launch_p(shmemi_p_job job, void *stream);
shmemi_status shmemi_launch_signal(shmemi_signal_job job, void *stream);
shmemi_status shmemi_launch_put_signal(shmemi_put_signal_job job, void *stream);
shmemi_status shmemi_launch_wait(shmemi_wait_job job, void *stream);
shmemi_status shmemi_launch_sync(shmemi_stream_sync kind, void *stream);
shmemi_status shmemi_count_resident(const shmemi_user_launch *user, int pes, int *blocks);
shmemi_status shmemi_launch_resident(const shmemi_user_launch *user, void *stream);

#endif

/* The memory behind the segments. Each heap is one address range with a stride per mapped peer. */
#ifndef SHMEMI_HEAPS_H
#define SHMEMI_HEAPS_H

#include "host/team/barrier.h"

/* Every heap starts at a multiple of this, which is therefore the largest alignment. */
#define SHMEMI_HEAP_ALIGNMENT SHMEMI_GIB

/* How a heap gets more memory. Sizes are multiples of SHMEMI_GPU_PAGE. */
typedef struct {
    /* The most that this PE can hold. */
    uint64_t (*limit)(void);
    /* Collective: backs the heap from `from` up to `to`, with one chunk. On failure, here or on
     * another PE, `drop` follows. */
    shmemi_status (*grow)(const char *call, uint64_t from, uint64_t to);
    /* This PE lets go of a chunk, and of its peers' copies. Any thread may call. */
    void (*drop)(uint64_t from, uint64_t to);
} shmemi_heap_backing;

/* host_heap.c: the host heap and the control words, in one memory file per PE. */
extern const shmemi_heap_backing shmemi_host_backing;
shmemi_status shmemi_host_heap_open(void);
/* Before a fork: a private mapping for the parent to unmap, or none. */
shmemi_segment shmemi_host_heap_copy(void);
/* In the child: the copy takes the heap's place, and the other PEs' heaps go. */
void shmemi_host_heap_adopt_copy(shmemi_segment copy);
void shmemi_host_heap_close(void);

/* device_heap.c */
extern const shmemi_heap_backing shmemi_device_backing;
/* Collective. Binds a GPU and maps the peers that it reaches; the heap is still empty. */
void shmemi_device_heap_open(const shmemi_call_signature *signature);
/* Collective, once the heap holds the teams' work areas, which are its first bytes. */
void shmemi_device_heap_start_teams(const shmemi_call_signature *signature);
/* Collective. As the backing's `grow`, but with the memory of a buffer that is shareable. */
shmemi_status shmemi_device_heap_adopt(const char *call, uint64_t offset, void *buffer,
                                       size_t nbytes);
/* Tells kernels the segments' sizes, after `grown` has changed. */
shmemi_status shmemi_device_heap_announce(shmemi_segment_id grown);
void shmemi_device_heap_close(void);
/* These two need a bound GPU. The write is complete on return, and needs no multiprocessor. */
shmemi_device_control *shmemi_control_on_gpu(void);
void shmemi_write_to_gpu(const char *call, void *dest, const void *source, size_t nbytes);

/* statics.c: the executable's writable variables. */
shmemi_segment shmemi_find_statics(void);
/* A digest of its build id or, without one, of its file. */
uint64_t shmemi_program_identity(void);

/* malloc.c. Collective: applies SHMEM_SYMMETRIC_SIZE if this is the default heap, or in a program
 * written for NVSHMEM the device heap. */
void shmemi_reserve_ahead(const char *call, shmemi_segment_id id);
void shmemi_forget_allocations(void);
/* Whole pages of the device heap's range, for memory that is not the allocator's. The heap's size
 * follows them. A hole is filled from the offset that was found. */
uint64_t shmemi_find_device_hole(uint64_t nbytes);
void shmemi_fill_device_hole(const char *call, uint64_t offset, uint64_t nbytes);
void shmemi_open_device_hole(const char *call, uint64_t offset, uint64_t nbytes);
/* shmem_calloc and shmem_align, in that heap. */
void *shmemi_calloc_in(const char *call, shmemi_segment_id id, size_t count, size_t size);
void *shmemi_align_in(const char *call, shmemi_segment_id id, size_t alignment, size_t size);

/* symmetric_buffers.c. When the device heap closes, which unmaps them. */
void shmemi_forget_symmetric_buffers(void);

#endif

/* Everything that the host asks of CUDA. The driver is loaded on first use, so the library also
 * runs where there is none. */
#ifndef SHMEMI_DEVICE_DEVICE_H
#define SHMEMI_DEVICE_DEVICE_H

#include "common/log.h"
#include "common/transfer.h"
#include "device/args.h"

#include <shmem/detail/state.h>

/* GPU memory is mapped in multiples of this. */
#define SHMEMI_GPU_PAGE ((size_t)2 << 20)
#define SHMEMI_CURRENT_GPU (-1)

typedef enum {
    SHMEMI_PAGEABLE,
    SHMEMI_PINNED,
    SHMEMI_ON_GPU,      /* managed memory too */
    SHMEMI_ON_OTHER_GPU /* than the bound one, whose kernels may not reach it */
} shmemi_memory_kind;

typedef struct {
    char name[128];
    char pci_id[32];
    size_t memory_bytes;
    int major, minor, multiprocessors;
    uint64_t identity; /* the same in every process */
    bool takes_rdma, exports_dmabuf;
} shmemi_gpu_info;

#define SHMEMI_MOST_NVLINKS 18

/* A GPU's active NVLinks. */
typedef struct {
    uint32_t megabytes_per_s; /* of each */
    int to_switches, direct;
    char ends[SHMEMI_MOST_NVLINKS][32]; /* the PCI addresses that the direct ones lead to */
} shmemi_nvlinks;

/* How the proxy hands kernels' requests to the network. */
typedef struct {
    /* Returns true if the local buffer is done with. */
    bool (*submit)(const shmemi_transfer *transfer, shmemi_request *request);
    void (*fence)(void);
    bool (*released)(shmemi_request request);
    bool (*complete)(shmemi_request request);
} shmemi_proxy_sink;

typedef enum {
    SHMEMI_BY_MAPPING, /* cuMemCreate: it belongs to no context, so the stager can use it */
    SHMEMI_BY_MALLOC,
    SHMEMI_MANAGED
} shmemi_allocation_kind;

typedef enum {
    SHMEMI_ACROSS,          /* one side is host memory */
    SHMEMI_INTO_THE_HEAP,   /* from host memory, and one row */
    SHMEMI_OUT_OF_THE_HEAP, /* to host memory, and one row */
    SHMEMI_WITHIN_GPUS,
    SHMEMI_BETWEEN_GPUS /* one side is on another GPU, and one row */
} shmemi_route;

typedef struct {
    shmemi_copy bytes;
    shmemi_route route;
} shmemi_routed_copy;

/* A large copy between this GPU and another, by a copy engine. Those of different links overlap. */
typedef struct {
    shmemi_copy bytes;
    unsigned link;
    uint64_t *signal_word, signal; /* stored afterwards, unless NULL */
} shmemi_link_copy;

/* A user's kernel. */
typedef struct {
    void *function;
    unsigned grid[3], block[3];
    size_t shared_bytes;
    void **arguments;
} shmemi_user_launch;

/* A team's descriptor for kernels, where they find it, and the digest of a call on it. */
typedef struct {
    const shmemi_team_desc *desc, *on_gpu;
    int slot;
    int sharers; /* the PEs on this one's GPU */
    uint32_t digest;
} shmemi_gpu_team;

typedef shmemi_status shmemi_flat_launch(shmemi_gpu_team team, shmemi_flat_call *call,
                                         const shmemi_reduce_kernels *kernels, void *stream);

/* A team's collectives run in the order of these calls, whichever streams they are on. They may
 * change their arguments. */
typedef struct {
    /* The caller fills in the reducer and the sizes. */
    shmemi_reduce_kernels (*kernels_of)(int family);
    shmemi_status (*sync)(shmemi_gpu_team team, bool complete, void *stream);
    /* One that has nothing to move. */
    shmemi_status (*empty)(shmemi_gpu_team team, void *stream);
    /* A call that is cut up for either, or whose rows get their epilogue. */
    shmemi_flat_launch *packets, *lanes, *rows;
    shmemi_status (*steps)(shmemi_gpu_team team, shmemi_reduce_args *args, shmemi_reaches reaches,
                           const shmemi_reduce_kernels *kernels, void *stream);
    shmemi_status (*exchange)(shmemi_gpu_team team, shmemi_stream_exchange *args, void *stream);
    shmemi_status (*alltoallv)(shmemi_gpu_team team, shmemi_alltoallv_args *args, void *stream);
    shmemi_status (*messages)(shmemi_gpu_team team, shmemi_stream_messages *args, void *stream);
} shmemi_stream_collectives;

/* This PE's share of a mapped team's reduction from the host, on symmetric buffers. */
typedef struct {
    shmemi_flat_call call;
    shmemi_operation operation;
    bool widens;   /* dest gets the accumulators of 16-bit floats */
    bool *refused; /* set by the time that the ticket finishes, if the GPU was too full */
} shmemi_flat_args;

/* What a host call has the GPU do. */
typedef struct {
    enum {
        SHMEMI_TASK_COPY,
        SHMEMI_TASK_LINK_COPY,
        SHMEMI_TASK_REDUCTION
    } kind;
    union {
        shmemi_routed_copy copy;
        shmemi_link_copy link_copy;
        const shmemi_flat_args *reduction;
    };
} shmemi_gpu_task;

static inline shmemi_gpu_task shmemi_copy_task(shmemi_copy bytes, shmemi_route route)
{
    return (shmemi_gpu_task){SHMEMI_TASK_COPY, .copy = {bytes, route}};
}

/* A bound GPU. Any thread may use it, whichever CUDA context is current. */
typedef struct {
    shmemi_gpu_info info;
    shmemi_mailbox *mailbox;
    const shmemi_stager *stager;
    const shmemi_stream_collectives *collectives;
    /* Takes the time and the GPU memory that the stager's first use would. Fails with what can
     * then block if the GPU allows it no context of its own, though it works all the same. */
    shmemi_status (*prepare_staging)(void);
    /* Makes the stager's first launch. After publish(), and before any PE's kernels wait. */
    shmemi_status (*warm_up_staging)(void);

    /* An address range, and memory in it that other processes can map through a descriptor. */
    shmemi_status (*reserve)(size_t nbytes, size_t alignment, char **base);
    shmemi_status (*create_chunk)(char *at, size_t nbytes, bool for_rdma, int *descriptor);
    shmemi_status (*import_chunk)(char *at, size_t nbytes, int descriptor);
    /* A chunk that is a second mapping of a user's buffer, which must have passed the check. */
    shmemi_status (*check_shareable)(void *buffer, size_t nbytes);
    shmemi_status (*adopt_chunk)(char *at, size_t nbytes, void *buffer, int *descriptor);
    /* Does nothing if no chunk starts there. */
    void (*drop_chunk)(char *at);
    shmemi_status (*zero)(void *memory, size_t nbytes);

    /* About another GPU. Whether CUDA lists it in this process. */
    bool (*is_listed)(uint64_t identity);
    shmemi_status (*ask_atomics)(uint64_t identity, const char *pci_id, bool *has_atomics);
    /* By a kernel, at binding. */
    shmemi_status (*store_word)(uint64_t *word, uint64_t value);
    shmemi_status (*load_word)(const uint64_t *word, uint64_t *value);

    /* At binding, if this PE maps that many other GPUs. */
    shmemi_status (*open_links)(int count);

    /* Users' buffers. */
    shmemi_status (*pin)(void *memory, size_t nbytes);
    void (*unpin)(void *memory);
    shmemi_allocation_kind (*allocation_of)(void *gpu_memory);

    /* Gives all kernels this state. Its peer tables are in host memory. */
    shmemi_status (*publish)(const shmemi_device_state *state);
    /* The first comes before any publishing, and has the program's kernels count their traffic. */
    shmemi_status (*start_counters)(int n_pes);
    shmemi_status (*read_counters)(shmemi_peer_counters *counters);

    /* A task needs no free multiprocessor. Returns false while too many are outstanding. A finished
     * ticket implies all lower ones. These use the program's context and can block on it, so they
     * are not for the progress thread. */
    bool (*start_task)(shmemi_gpu_task task, uint64_t *ticket);
    bool (*copy_finished)(uint64_t ticket);
    /* Faster ways for one small row, and for a word that this GPU has atomics on. They are complete
     * on return, unless they return false, having done nothing, as they do until allowed. */
    void (*allow_lingering)(uint64_t longest_ns, int sharers);
    bool (*copy_at_once)(shmemi_copy copy, shmemi_route route);
    bool (*atomic_at_once)(void *word, shmemi_atomic_request request, uint64_t *old);

    /* A stream call. It may change the arguments. */
    shmemi_status (*launch)(shmemi_kernel kernel, void *args, void *stream);

    /* A large nonblocking copy between GPUs. In a graph it may overlap those just before it. */
    shmemi_status (*enqueue_link_copy)(shmemi_copy copy, void *stream);

    /* How many of the kernel's blocks can be resident, if that many PEs use this GPU. */
    shmemi_status (*count_resident)(const shmemi_user_launch *launch, int pes, int *blocks);
    shmemi_status (*launch_resident)(const shmemi_user_launch *launch, void *stream);

    /* Drains the ring, unless another thread is doing so. Returns whether anything moved. */
    bool (*poll_proxy)(const shmemi_proxy_sink *sink);
    /* Whether the proxy holds requests, whose end wakes nobody. */
    bool (*proxy_busy)(void);
    /* From now on every request counts as complete, and none is read. */
    void (*abandon_proxy)(void);

    /* Fails once a kernel has crashed. */
    shmemi_status (*check_health)(void);
    void (*close)(void);
} shmemi_gpu;

/* Whether nvcc compiled some part of the program that includes shmem.h. */
bool shmemi_is_cuda_program(void);

/* Fails with the reason if there is no GPU. Creates no context. */
shmemi_status shmemi_gpu_count(int *count);
shmemi_status shmemi_gpu_describe(int ordinal, shmemi_gpu_info *info);
bool shmemi_gpu_has_current(void);
/* It finds none without NVML. The GPU need not be one that CUDA lists. */
void shmemi_gpu_read_nvlinks(const char *pci_id, shmemi_nvlinks *links);
/* Makes that GPU current. */
shmemi_status shmemi_gpu_open(int ordinal, const shmemi_gpu **opened);

typedef enum {
    SHMEMI_CUMODULE,
    SHMEMI_CULIBRARY
} shmemi_module_kind;

/* A module gets the state like any translation unit, from when it is added until it is removed. */
shmemi_status shmemi_module_add(shmemi_module_kind kind, void *handle);
shmemi_status shmemi_module_remove(shmemi_module_kind kind, void *handle);
void shmemi_modules_remove_all(void);

/* Nested ranges on this thread, for a profiler. The first is false if none is attached. */
bool shmemi_ranges_open(void);
void shmemi_range_push(const char *name);
void shmemi_range_pop(void);

/* Whether the program has destroyed the bound GPU's context, as cudaDeviceReset does. */
bool shmemi_gpu_was_reset(void);

/* These three also work while no GPU is bound, and never start CUDA. */
shmemi_memory_kind shmemi_memory_kind_of(const void *buffer);
shmemi_status shmemi_gpu_copy_unbound(shmemi_copy copy, const void *gpu_side);
/* Waits for all of this PE's streams. */
shmemi_status shmemi_gpu_synchronize(void);

#endif

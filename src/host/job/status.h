/* What a PE shows of itself, to its peers and to shmem-status. It is plain data, with no padding.
 */
#ifndef SHMEMI_JOB_STATUS_H
#define SHMEMI_JOB_STATUS_H

#include <shmem/detail/fault.h>
#include <stdint.h>

/* The name of the memory file that begins with a PE's board. */
#define SHMEMI_HEAP_FILE "shmem-heap"
#define SHMEMI_FINAL_CALL "shmem_finalize or exit"
#define SHMEMI_MOST_SHOWN_WAITS 4

typedef struct {
    /* Waits that are equal up to `pe` are in the same state. */
    char call[64];
    int32_t what; /* a shmemi_awaited */
    int32_t in_kernel;
    /* Of a team on the host. The stride is 0 unless its members are evenly spaced. */
    int32_t slot, start, stride, size;
    uint64_t lock; /* its location */
    uint64_t seen, wanted;
    int32_t cmp; /* negative if the type is signed */

    int32_t pe; /* that is awaited, or -1 */
    uint32_t block, thread;
    uint64_t address;
    uint64_t waited_ns; /* without progress */
} shmemi_wait_status;

/* The watch thread stands for its PE. */
typedef struct {
    uint64_t pid_namespace; /* 0 if /proc shows another */
    uint64_t user;
    int32_t pid, thread;
} shmemi_process;

typedef enum {
    SHMEMI_UNREACHABLE,
    SHMEMI_RUNNING,
    SHMEMI_STOPPED,
    SHMEMI_DEAD
} shmemi_liveness;

typedef struct {
    char mapped[128];  /* a list of PEs, such as "0-3" */
    char devices[304]; /* UCX's, if there are other PEs */
    int32_t others;
    uint8_t of_device_heap, has_rdma, gpu_direct, unused;
} shmemi_paths;

typedef struct {
    uint64_t used, size;
} shmemi_heap_use;

typedef struct {
    uint64_t written_at; /* by its node's clock; if 0, only the liveness is known */
    int32_t pe;
    int32_t liveness; /* a shmemi_liveness, which its reader sets */
    shmemi_process process;
    char host[72], gpu[128], pci_id[32];
    shmemi_paths paths;
    shmemi_heap_use host_heap, device_heap;
    int32_t job_status, has_finished;
    char last_call[64];
    uint64_t idle_ns; /* since that began */
    uint64_t wait_count;
    shmemi_wait_status waits[SHMEMI_MOST_SHOWN_WAITS]; /* the longest first */
} shmemi_pe_status;

typedef struct {
    shmemi_pe_status status;
    uint64_t seal;
} shmemi_sealed_status;

typedef struct {
    /* These three never change. The first is written last, and is the size of this. */
    uint64_t nbytes;
    char version[16];
    uint64_t job; /* random */

    uint64_t n_pes;
    /* A tool raises the first. The PE then asks all others, and sets the second to that number. It
     * is 0 while the answers come, which lie at that offset of the file. */
    uint64_t asked, answered, answers_at;
    /* They take turns, so that one is whole even if the PE is stopped. */
    shmemi_sealed_status own[2];
} shmemi_board;

#endif

/* What the host, the transport and the GPU's proxy say to each other about moving bytes. */
#ifndef SHMEMI_TRANSFER_H
#define SHMEMI_TRANSFER_H

#include <shmem/detail/amo_queue.h>
#include <shmem/detail/segment.h>
#include <shmem/detail/shapes.h>
#include <string.h>

/* Read `size` with shmemi_segment_size(): it rises while other threads run. */
typedef struct {
    char *base;
    uint64_t size;
} shmemi_segment;

static inline uint64_t shmemi_segment_size(const shmemi_segment *segment)
{
    return shmemi_load_acquire(&segment->size);
}

typedef enum {
    SHMEMI_PUT,
    SHMEMI_GET,
    SHMEMI_ATOMIC /* which fetches unless its local buffer is NULL */
} shmemi_verb;

#define SHMEMI_MOST_ROWS_BYTES ((size_t)32 << 10)
/* From here on, any transfer that RDMA can carry is worth a UCP put and its flush. */
#define SHMEMI_LEAST_DIRECT_BYTES ((size_t)32 << 10)

static inline shmemi_copy shmemi_plain_copy(void *dest, const void *source, size_t nbytes)
{
    shmemi_copy copy = {(char *)dest, (const char *)source, nbytes, 1, nbytes, nbytes};
    return copy;
}

typedef struct {
    shmemi_verb verb;
    int pe;
    shmemi_segment_id segment;
    bool local_on_gpu;
    bool signals;         /* it follows all earlier transfers, but later ones need not follow it */
    uint32_t packet_flag; /* if not 0, the bytes of this put arrive as packets */
    uint64_t offset;
    void *local;
    size_t nbytes;    /* never 0 */
    shmemi_rows rows; /* of the device heap's side; the local one is packed, on the host */
    shmemi_atomic_request atomic;
} shmemi_transfer;

/* Names a submitted transfer, for asking how far it has got. */
typedef struct {
    struct shmemi_ep *ep;
    uint64_t number;
} shmemi_request;

#define SHMEMI_STAGING_PIECE ((size_t)512 << 10)

/* Copies between the device heap and the host that need no multiprocessor and never block. They
 * happen in the order of the calls, and each covers at most one piece. Any thread may call. */
typedef struct {
    /* Takes the bytes, or returns false while there is no room. The copy may be held back until
     * someone asks whether it has finished. One that `continues` a transfer may be merged with the
     * copy before it; others may not, as there is no order within a copy. */
    bool (*write)(void *gpu_dest, shmemi_rows rows, const void *bytes, size_t nbytes,
                  bool continues, uint64_t *ticket);
    /* Likewise, so that a kernel that sees a packet's flag also sees its data. */
    bool (*write_packets)(shmemi_packet *gpu_dest, const void *bytes, size_t nbytes, uint32_t flag,
                          uint64_t *ticket);
    /* Where the bytes will be once the ticket has finished, or NULL while there is no room. */
    const char *(*read)(const void *gpu_source, shmemi_rows rows, size_t nbytes, uint64_t *ticket);
    void (*release)(const char *piece, size_t nbytes);
    /* A buffer for one piece that the network fills, or NULL while there is none. The second call
     * takes it back, and returns a ticket. */
    char *(*lend)(const void *gpu_dest);
    uint64_t (*write_lent)(void *gpu_dest, const char *buffer, size_t nbytes);
    bool (*finished)(uint64_t ticket);

    /* AMO queue entries have tickets of their own. They follow earlier writes and each other, but
     * later copies can pass them. `result` is filled when a fetch's ticket is found applied. */
    bool (*post)(const shmemi_amo_entry *entry, uint64_t *result, uint64_t *ticket);
    bool (*applied)(uint64_t ticket);
    /* Stores may be posted only then. Behind an atomic, or on a full GPU, they would wait. */
    bool (*takes_stores)(void);

    /* Lets running kernels see what a network card has written to the GPU. */
    void (*show_direct_writes)(void);
    /* Between these, a library's own CUDA calls go to a context that the program cannot hold up. */
    void (*enter)(void);
    void (*leave)(void);
} shmemi_stager;

/* Like memcpy, but a word is stored exactly once, since its owner may see it and reset it in
 * between, and whoever sees it also sees earlier puts. */
static inline void shmemi_copy_bytes(void *dest, const void *source, size_t nbytes)
{
    uint64_t word = 0;
    bool aligned = (uintptr_t)dest % 8 == 0 || (nbytes <= 4 && (uintptr_t)dest % 4 == 0);
    if (nbytes == 8 && aligned) {
        memcpy(&word, source, 8);
        __atomic_store_n((uint64_t *)dest, word, __ATOMIC_RELEASE);
    } else if (nbytes == 4 && aligned) {
        memcpy(&word, source, 4);
        __atomic_store_n((uint32_t *)dest, (uint32_t)word, __ATOMIC_RELEASE);
    } else if (nbytes == 2) {
        memcpy(dest, source, 2);
    } else if (nbytes == 1) {
        memcpy(dest, source, 1);
    } else {
        memmove(dest, source, nbytes);
    }
}

#endif

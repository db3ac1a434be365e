/* What the host, the transport and the GPU's proxy say to each other about moving bytes. */
#ifndef SHMEMI_TRANSFER_H
#define SHMEMI_TRANSFER_H

#include <shmem/detail/segment.h>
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
    SHMEMI_GET
} shmemi_verb;

typedef struct {
    shmemi_verb verb;
    int pe;
    shmemi_segment_id segment;
    bool local_on_gpu;
    uint64_t offset;
    void *local;
    size_t nbytes; /* never 0 */
} shmemi_transfer;

/* Names a submitted transfer, for asking how far it has got. */
typedef struct {
    struct shmemi_link *link;
    uint64_t number;
} shmemi_receipt;

#define SHMEMI_STAGING_PIECE ((size_t)512 << 10)

/* Copies between the device heap and the host that need no multiprocessor and never block. They
 * happen in the order of the calls, and each covers at most one piece. Any thread may call. */
typedef struct {
    /* Takes the bytes, or returns false while there is no room. The copy may be held back until
     * someone asks whether it has finished. One that `continues` a transfer may be merged with the
     * copy before it; others may not, as there is no order within a copy. */
    bool (*write)(void *gpu_dest, const void *bytes, size_t nbytes, bool continues,
                  uint64_t *ticket);
    /* Where the bytes will be once the ticket has finished, or NULL while there is no room. */
    const char *(*read)(const void *gpu_source, size_t nbytes, uint64_t *ticket);
    void (*release)(const char *piece, size_t nbytes);
    bool (*finished)(uint64_t ticket);
} shmemi_stager;

/* Like memcpy, but a word is stored exactly once: its owner may see it and reset it in between. */
static inline void shmemi_copy_bytes(void *dest, const void *source, size_t nbytes)
{
    if (nbytes == 8)
        memcpy(dest, source, 8);
    else if (nbytes == 4)
        memcpy(dest, source, 4);
    else if (nbytes == 2)
        memcpy(dest, source, 2);
    else if (nbytes == 1)
        memcpy(dest, source, 1);
    else
        memmove(dest, source, nbytes);
}

#endif

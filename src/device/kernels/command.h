/* What the host and the persistent kernel share. */
#ifndef SHMEMI_KERNELS_COMMAND_H
#define SHMEMI_KERNELS_COMMAND_H

#include <shmem/detail/words.h>

#define SHMEMI_PERSISTENT_THREADS 256 /* at most */
#define SHMEMI_COMMAND_BOUNCE_BYTES (16 << 10)

typedef enum {
    SHMEMI_COMMAND_LEAVE,
    SHMEMI_COMMAND_COPY,  /* the operand is the source */
    SHMEMI_COMMAND_STORE, /* of one word */
    SHMEMI_COMMAND_ATOMIC
} shmemi_command_verb;

typedef struct {
    char *dest;
    uint64_t operand, compare;
    uint32_t nbytes;
    uint16_t verb, op;
} shmemi_command;

#define SHMEMI_COMMAND_HALVES (sizeof(shmemi_command) / sizeof(uint32_t))

/* In pinned memory. Each word of an order or an answer has four bytes of it under the command's
 * number, so one trip across the bus brings the whole and shows that it is whole. */
typedef struct {
    SHMEMI_ALIGNED(128) uint64_t halves[SHMEMI_COMMAND_HALVES];
    SHMEMI_ALIGNED(128) uint64_t reply[2];
    uint64_t arrived, left; /* the number of the launch */
    /* Stands in for a buffer in host memory, at the same place within a vector as the other side.
     */
    SHMEMI_ALIGNED(128) char bounce[SHMEMI_COMMAND_BOUNCE_BYTES + 16];
} shmemi_command_slot;

typedef struct {
    shmemi_command_slot *slot;
    uint64_t launch, longest_ns;
    uint32_t first_command;
} shmemi_persistent_args;

SHMEMI_INLINE uint64_t shmemi_numbered(uint32_t half, uint32_t number)
{
    return (uint64_t)number << 32 | half;
}

#endif

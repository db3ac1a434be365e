/* The constants and handle types of the specification. */
#ifndef SHMEM_CONSTANTS_H
#define SHMEM_CONSTANTS_H

#include "detail/version.h"

#define SHMEM_MAJOR_VERSION 1
#define SHMEM_MINOR_VERSION 6
#define SHMEM_MAX_NAME_LEN 256
#define SHMEM_VENDOR_STRING "Causeway " SHMEMI_VERSION_STRING

/* Hints for shmem_malloc_with_hints. */
#define SHMEM_MALLOC_ATOMICS_REMOTE (1L << 0)
#define SHMEM_MALLOC_SIGNAL_REMOTE (1L << 1)

/* A team handle is an index, so that it means the same on the host and in a kernel. */
typedef int shmem_team_t;
#define SHMEM_TEAM_INVALID (-1)
#define SHMEM_TEAM_WORLD 0

#endif

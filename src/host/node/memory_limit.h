/* What this process may take of the machine's memory. */
#ifndef SHMEMI_NODE_MEMORY_LIMIT_H
#define SHMEMI_NODE_MEMORY_LIMIT_H

#include <stdint.h>

typedef struct {
    uint64_t limit;    /* UINT64_MAX for none */
    uint64_t identity; /* the same in all processes that share it */
} shmemi_cgroup;

/* Of the cgroups that hold this process, the one with the lowest memory limit. */
shmemi_cgroup shmemi_find_cgroup(void);

/* Under "ulimit -v", or UINT64_MAX. */
uint64_t shmemi_spare_address_space(void);
uint64_t shmemi_resident_bytes(void);

#endif

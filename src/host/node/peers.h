/* The PEs of this node that may map each other's memory, joined by Unix sockets that carry
 * descriptors. The sockets are abstract, so nothing is left in the file system. */
#ifndef SHMEMI_NODE_PEERS_H
#define SHMEMI_NODE_PEERS_H

#include "host/job/control.h"

/* What peers need to find this PE, and to know whether they can. */
typedef struct {
    uint64_t network_namespace;
    uint32_t user;
    uint32_t name_bytes;
    char name[16];
} shmemi_group_address;

typedef struct {
    int size;
    int my_rank;
    int *pes; /* by local rank, ascending */
} shmemi_group;

extern shmemi_group shmemi_peers;

static inline shmemi_control *shmemi_first_control(void)
{
    return (void *)shmemi_mapped(SHMEMI_HOST_CONTROL, shmemi_own_control(), shmemi_peers.pes[0]);
}

shmemi_status shmemi_group_listen(shmemi_group_address *address);
/* Not 0, and equal for the PEs of one group. */
uint64_t shmemi_group_name(const shmemi_group_address *own);
/* `addresses` has one entry per PE of the node. */
shmemi_status shmemi_group_join(const shmemi_group_address *addresses);
void shmemi_group_leave(void);
/* Whether it is a member that has left, or died. */
bool shmemi_group_has_lost(int pe);

/* In these two, a job that has failed has no other members. */

/* Collective over the group. Sends each other member `descriptor`, unless that is -1 or `wanted` is
 * false for its local rank. Calls `take` with what each sent, or -1, and closes it afterwards. */
shmemi_status shmemi_group_share(int descriptor, bool (*wanted)(int rank),
                                 void (*take)(int rank, int descriptor, void *context),
                                 void *context);

/* Collective over the group. Afterwards a local rank's flag is true only if that member's flag for
 * us was true as well. */
shmemi_status shmemi_group_intersect(bool *flags);

/* A new table for shmemi_mapping: the members whose flag is true, or all if `flags` is NULL. */
int32_t *shmemi_group_distances(const bool *flags);

#endif

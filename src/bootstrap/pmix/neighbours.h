/* The other PEs of this node, which share one PMIx server, as seen without that server.
 *
 * When a client disconnects, however politely, the server drops it from every fence that another
 * has begun. So none may begin one while a neighbour's old connection has yet to close.
 */
#ifndef SHMEMI_PMIX_NEIGHBOURS_H
#define SHMEMI_PMIX_NEIGHBOURS_H

#include "common/log.h"

#include <stdint.h>

typedef struct {
    int pe;
    uint64_t token;
} shmemi_node_neighbour;

/* Each init makes these calls, in this order. A timeout of 0 is none. */

/* Once connected. Waits until the last init's neighbours are too, since MPI may have kept their old
 * connections beyond that finalize. Gives the token that they need. */
shmemi_status shmemi_neighbours_arrive(uint64_t *token);
/* Takes over the list. From the second init, the job ends if the first of them vanishes. */
shmemi_status shmemi_neighbours_meet(shmemi_node_neighbour *list, int count);
/* Before the barrier after which they may go. Any thread may call. */
void shmemi_neighbours_dismiss(void);
/* Once disconnected. Unless the job has failed, waits until they are too, since MPI or another
 * program may start next. */
void shmemi_neighbours_depart(void);

#endif

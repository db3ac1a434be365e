/* Whether another process of this node runs, as /proc shows it. */
#ifndef SHMEMI_NODE_PROCESS_H
#define SHMEMI_NODE_PROCESS_H

#include "host/job/status.h"

/* With the calling thread. */
shmemi_process shmemi_own_process(void);

/* SHMEMI_UNREACHABLE if it is another user's, or in another container. A thread ends sooner than
 * its process, which may take seconds to give back its memory. */
shmemi_liveness shmemi_liveness_of(const shmemi_process *own, const shmemi_process *other);

#endif

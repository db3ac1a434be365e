/* Nonblocking copies on a stream that become parallel branches of a graph. */
#ifndef SHMEMI_COPY_BRANCHES_H
#define SHMEMI_COPY_BRANCHES_H

#include "device/device.h"

/* Takes one row. Whatever else follows on the stream still waits for it. */
shmemi_status shmemi_enqueue_branch(shmemi_copy copy, void *stream);

#endif

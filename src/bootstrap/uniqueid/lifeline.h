/* With no launcher, the PEs end each other. A lifeline is a connection to a neighbour in the tree,
 * which carries one notice each way: how the job ends. One that closes without it shows a death. */
#ifndef SHMEMI_UNIQUEID_LIFELINE_H
#define SHMEMI_UNIQUEID_LIFELINE_H

#include "common/log.h"

/* A parent, and a child for each bit of a PE's number. */
#define SHMEMI_MOST_NEIGHBOURS 32

typedef struct {
    int pe, data, lifeline;
} shmemi_neighbour;

/* From here on, this process ends when the job does, or survives its failure. The neighbours stay
 * the caller's. */
shmemi_status shmemi_lifelines_watch(int my_pe, const shmemi_neighbour *neighbours, int count);
/* Collective, after the last barrier: from here on, no PE's end concerns another. */
void shmemi_lifelines_release(void);

/* These two are the bootstrap's abort and leave. */
void shmemi_lifelines_abort(int status);
void shmemi_lifelines_leave(int status, bool is_caller);

/* A connection to a neighbour has broken. Returns if no notice explains that soon. */
void shmemi_lifelines_await_notice(void);

#endif

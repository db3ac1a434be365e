/* SHMEM_DEBUG's line on where this PE runs, and how it reaches its peers. */
#ifndef SHMEMI_NODE_DEBUG_H
#define SHMEMI_NODE_DEBUG_H

void shmemi_debug_pe(void);

#endif

/* SHMEM_DEBUG's line on where this PE runs, and how it reaches its peers. */
#ifndef SHMEMI_INTRODUCE_H
#define SHMEMI_INTRODUCE_H

void shmemi_debug_pe(void);

#endif

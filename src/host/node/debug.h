/* SHMEM_DEBUG's line on where this PE runs, and how it reaches its peers. */
#ifndef SHMEMI_NODE_DEBUG_H
#define SHMEMI_NODE_DEBUG_H

#include "host/job/status.h"

#include <stddef.h>

#define SHMEMI_PATHS_TEXT_BYTES 640

void shmemi_debug_pe(void);

/* Of the device heap, once a GPU is bound. The second needs no running job. */
void shmemi_find_paths(shmemi_paths *paths);
void shmemi_describe_paths(const shmemi_paths *paths, char *text, size_t room);

#endif

/* Starting from a framework's callbacks, an MPI communicator or a unique id. */
#ifndef SHMEMI_API_EMBEDDING_H
#define SHMEMI_API_EMBEDDING_H

#include <shmem/extensions/embedding.h>
#include <stdbool.h>

/* shmemx_init_attr. With `for_nvshmem`, a start also reads NVSHMEM's settings. */
void shmemi_init_attr(const char *call, unsigned flags, const shmemx_init_attr_t *attributes,
                      bool for_nvshmem);

#endif

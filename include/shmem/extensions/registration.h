/* Telling the library of a module or a buffer. None of these is collective. Each returns 0, or else
 * has printed why not. */
#ifndef SHMEMX_REGISTRATION_H
#define SHMEMX_REGISTRATION_H

#include "../detail/emit.h"

/* CUmodule points to this. */
struct CUmod_st;

/* For device code that is loaded at run time, from NVRTC or from one file that nvcc compiled
 * without -rdc. Call the first after shmem_init and before launching its kernels, and the second
 * before unloading it. shmem_finalize does that for the modules that remain, whose
 * kernels must not call the library after it. */
SHMEMI_DECLARE(int shmemx_cumodule_init(struct CUmod_st *module))
SHMEMI_DECLARE(int shmemx_cumodule_finalize(struct CUmod_st *module))

/* Any buffer can be the local side of a transfer. Registering one lets the network use it in place:
 * host memory, which is pinned so that kernels reach it too; GPU memory from cuMemCreate; and, with
 * SHMEM_GPU_DIRECT, that from cudaMalloc. Up to 64 can be registered, and they must not overlap.
 * Neither call may overlap a transfer of that buffer, even a queued one, and both may wait for
 * running kernels. Unregister a buffer before freeing it. */
SHMEMI_DECLARE(int shmemx_buffer_register(void *buffer, size_t nbytes))
SHMEMI_DECLARE(int shmemx_buffer_unregister(void *buffer))

#endif

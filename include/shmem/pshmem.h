/* The profiling interface. A tool defines shmem_NAME, and reaches the library as pshmem_NAME. The
 * library calls no public name itself, so the tool sees only the program's calls. */
#ifndef PSHMEM_H
#define PSHMEM_H

#include "shmem.h"

/* clang-format off */
#define SHMEMI_PROFILED(shape, ret, name, params, fn, args) \
    SHMEMI_EXTERN_C ret pshmem_##name SHMEMI_ALONE params;
#define SHMEMI_PROFILED_ON_CTX(shape, ret, name, params, fn, args) \
    SHMEMI_EXTERN_C ret pshmem_ctx_##name(shmem_ctx_t ctx SHMEMI_MORE params);
#define SHMEMI_PROFILED_UNPREFIXED(shape, ret, name, params, fn, args) \
    SHMEMI_EXTERN_C ret p##name SHMEMI_ALONE params;

SHMEMI_ROWS_WITHOUT_CTX(SHMEMI_PROFILED)
SHMEMI_ROWS_WITH_CTX(SHMEMI_PROFILED)
SHMEMI_ROWS_WITH_CTX(SHMEMI_PROFILED_ON_CTX)
SHMEMI_OLD_ATOMIC_ROWS(SHMEMI_PROFILED)
SHMEMI_UNPREFIXED_ROWS(SHMEMI_PROFILED_UNPREFIXED)
SHMEMI_EXTERN_C void pshmem_pcontrol(int level, ...);
/* clang-format on */

#endif

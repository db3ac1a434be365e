/* The exported functions of signatures.h. Each is one call of an untyped function, which takes the
 * name that the user called as `call`, and has a second name for profilers. */
#include "host/api/global_exit.h"
#include "host/api/init.h"
#include "host/coll/active_set.h"
#include "host/coll/alltoallv.h"
#include "host/coll/exchange.h"
#include "host/coll/reduce.h"
#include "host/coll/stream_call.h"
#include "host/coll/stream_exchange.h"
#include "host/coll/stream_reduce.h"
#include "host/heap/malloc.h"
#include "host/job/check.h"
#include "host/job/profile.h"
#include "host/job/query.h"
#include "host/node/modex.h"
#include "host/rma/atomic.h"
#include "host/rma/lock.h"
#include "host/rma/order.h"
#include "host/rma/rma.h"
#include "host/rma/stream.h"
#include "host/rma/strided.h"
#include "host/rma/wait_until.h"
#include "host/team/barrier.h"
#include "host/team/context.h"
#include "host/team/team.h"

#include <shmem/pshmem.h>
#include <shmem/shmemx.h>

/* clang-format off */
#define ALSO_AS(second, first) extern __typeof__(first) second __attribute__((alias(#first)));

#define BODY(one_sided, shape, ret, fn, ...) \
    { SHMEMI_PROFILE(__func__, one_sided);                     \
      SHMEMI_BODY_##shape(ret, shmemi_##fn, __func__ __VA_ARGS__) }

#define DEFINE(shape, ret, name, params, fn, args)                                     \
    ret shmem_##name SHMEMI_ALONE params BODY(false, shape, ret, fn, SHMEMI_MORE args) \
    ALSO_AS(pshmem_##name, shmem_##name)

#define DEFINE_UNPREFIXED(shape, ret, name, params, fn, args)                  \
    ret name SHMEMI_ALONE params BODY(false, shape, ret, fn, SHMEMI_MORE args) \
    ALSO_AS(p##name, name)

#define DEFINE_ON_DEFAULT_CTX(shape, ret, name, params, fn, args)         \
    ret shmem_##name SHMEMI_ALONE params                                    \
        BODY(true, shape, ret, fn, , SHMEMI_DEFAULT_CTX SHMEMI_MORE args) \
    ALSO_AS(pshmem_##name, shmem_##name)

#define DEFINE_ON_CTX(shape, ret, name, params, fn, args)                           \
    ret shmem_ctx_##name(shmem_ctx_t ctx SHMEMI_MORE params)                          \
        BODY(true, shape, ret, fn, , shmemi_ctx_of(__func__, ctx) SHMEMI_MORE args) \
    ALSO_AS(pshmem_ctx_##name, shmem_ctx_##name)

#define DEFINE_EXTENSION(shape, ret, name, params, fn, args) \
    ret shmemx_##name SHMEMI_ALONE params                      \
        BODY(true, shape, ret, fn, , SHMEMI_DEFAULT_CTX SHMEMI_MORE args)

#define DEFINE_TEAM_EXTENSION(shape, ret, name, params, fn, args) \
    ret shmemx_##name SHMEMI_ALONE params BODY(false, shape, ret, fn, SHMEMI_MORE args)

#define DEFINE_ON_STREAM(shape, ret, name, params, fn, args)                    \
    ret shmemx_##name##_on_stream SHMEMI_THEN(params, struct CUstream_st *stream) \
        BODY(true, shape, ret, fn##_on_stream, , stream SHMEMI_MORE args)

SHMEMI_ROWS_WITHOUT_CTX(DEFINE)
SHMEMI_ROWS_WITH_CTX(DEFINE_ON_DEFAULT_CTX)
SHMEMI_ROWS_WITH_CTX(DEFINE_ON_CTX)
SHMEMI_OLD_ATOMIC_ROWS(DEFINE_ON_DEFAULT_CTX)
SHMEMI_UNPREFIXED_ROWS(DEFINE_UNPREFIXED)

SHMEMI_EXTENSION_ROWS(DEFINE_EXTENSION)
SHMEMI_MORE_COLLECTIVE_ROWS(DEFINE_TEAM_EXTENSION)
SHMEMI_MORE_STREAMED_ROWS(DEFINE_TEAM_EXTENSION)
SHMEMI_MORE_LONG_DOUBLE_ROWS(DEFINE_TEAM_EXTENSION)
SHMEMI_STREAM_ROWS(DEFINE_ON_STREAM)

void shmemx_device_init(void)
{
    SHMEMI_PROFILE(__func__, false);
    shmemi_device_init(__func__);
}

/* The specification gives it no effect: it is there for a profiler to replace. */
void shmem_pcontrol(int level, ...)
{
    (void)level;
}
ALSO_AS(pshmem_pcontrol, shmem_pcontrol)
/* clang-format on */

/* Stands in for launch.c in a build without CUDA. */
#include "plans/kernels.h"

static shmemi_status absent(void)
{
    return shmemi_fail("this library was built without CUDA");
}

shmemi_status shmemi_plan_kernels_load(shmemi_plan_kernels *kernels)
{
    (void)kernels;
    return absent();
}

shmemi_status shmemi_plan_launch(struct CUfunc_st *kernel, unsigned blocks, void **arguments,
                                 void *stream)
{
    (void)kernel, (void)blocks, (void)arguments, (void)stream;
    return absent();
}

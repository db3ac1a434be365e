// The same test, compiled by nvcc. It needs none of the device code, which is slow to compile.
#define SHMEM_NO_DEVICE_API
#include "allreduce.cpp"

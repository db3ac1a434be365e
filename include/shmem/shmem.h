/* OpenSHMEM on the host and, when nvcc compiles this header, in kernels. */
#ifndef SHMEM_H
#define SHMEM_H

#include "constants.h"
#include "heap.h"
#include "ordering.h"
#include "rma.h"
#include "setup.h"
#include "teams.h"

#endif

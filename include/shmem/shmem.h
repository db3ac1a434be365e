/* OpenSHMEM on the host and, when nvcc compiles this header, in kernels. */
#ifndef SHMEM_H
#define SHMEM_H

#include "atomics.h"
#include "collectives.h"
#include "constants.h"
#include "contexts.h"
#include "deprecated.h"
#include "heap.h"
#include "locks.h"
#include "ordering.h"
#include "rma.h"
#include "setup.h"
#include "signaling.h"
#include "teams.h"
#include "waiting.h"

#include "generic.h"

#endif

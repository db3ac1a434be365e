/* The deprecated place of this header. */
#include "../shmem/shmemx.h"

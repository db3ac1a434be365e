/* Lets one include path serve both <shmemx.h> and <shmem/shmemx.h>. */
#include "shmem/shmemx.h"

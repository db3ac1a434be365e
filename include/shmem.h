/* Lets one include path serve both <shmem.h> and <shmem/shmem.h>. */
#include "shmem/shmem.h"

/* Lets one include path serve both <pshmem.h> and <shmem/pshmem.h>. */
#include "shmem/pshmem.h"

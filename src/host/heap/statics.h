/* The executable's global variables, as a segment. */
#ifndef SHMEMI_HEAP_STATICS_H
#define SHMEMI_HEAP_STATICS_H

#include "host/job/state.h"

/* the executable's writable variables. */
shmemi_segment shmemi_find_statics(void);

#endif

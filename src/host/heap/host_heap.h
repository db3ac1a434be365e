/* The host heap and the control words, in one memory file per PE. */
#ifndef SHMEMI_HEAP_HOST_HEAP_H
#define SHMEMI_HEAP_HOST_HEAP_H

#include "host/heap/backing.h"

/* the host heap and the control words, in one memory file per PE. */
extern const shmemi_heap_backing shmemi_host_backing;
shmemi_status shmemi_host_heap_open(void);

/* Before a fork: a private mapping for the parent to unmap, or none. */
shmemi_segment shmemi_host_heap_copy(void);

/* In the child: the copy takes the heap's place, and the other PEs' heaps go. */
void shmemi_host_heap_adopt_copy(shmemi_segment copy);
void shmemi_host_heap_close(void);

#endif

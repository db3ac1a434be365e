/* Names that a process holds on its node: abstract Unix sockets, which end with their holder and
 * which no child inherits. A holder of another user counts as none. */
#ifndef SHMEMI_PMIX_NAME_H
#define SHMEMI_PMIX_NAME_H

#include <stdint.h>

typedef struct shmemi_name {
    int listener;
    struct shmemi_name *next;
} shmemi_name;

/* Returns 0 or an errno, which is EADDRINUSE if the name is taken. `name` must be static. */
int shmemi_name_hold(shmemi_name *name, uint64_t number);
/* Does nothing unless it is held. */
void shmemi_name_release(shmemi_name *name);

/* Returns a socket that hangs up when the holder lets go, or -1 with errno set: to EAGAIN if too
 * many have asked already, and to ECONNREFUSED if there is no holder. */
int shmemi_name_reach(uint64_t number);

#endif

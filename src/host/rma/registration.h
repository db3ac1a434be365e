/* Users' registered buffers. */
#ifndef SHMEMI_RMA_REGISTRATION_H
#define SHMEMI_RMA_REGISTRATION_H

#include "host/job/state.h"

/* Whether the progress thread can use it in place, for a plain transfer. */
bool shmemi_is_registered(const void *local, size_t nbytes);

/* Once a GPU is bound: catches up on the buffers that were registered before. */
void shmemi_buffers_register_all(const char *call);
/* Unregisters each. */
void shmemi_buffers_remove_all(const char *call);
/* After the transport has closed. */
void shmemi_buffers_close(void);

#endif

#ifndef SHMEMI_UCX_DEVICES_H
#define SHMEMI_UCX_DEVICES_H

#include "transport/ucx/ep.h"

/* Makes the transport's context, and says what it uses. */
shmemi_status shmemi_open_devices(void);

#endif

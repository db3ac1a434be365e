#ifndef SHMEMI_UCX_TRIAL_H
#define SHMEMI_UCX_TRIAL_H

#include "transport/ucx/ep.h"

/* Whether a message gets from one context's cards to the other's. */
shmemi_status shmemi_try_cards(ucp_context_h from, ucp_context_h to);

#endif

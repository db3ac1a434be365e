#include "host/job/state.h"

shmemi_host_state shmemi_state;

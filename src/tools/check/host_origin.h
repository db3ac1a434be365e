/* Traffic from host calls, on either heap. */
#ifndef CHECK_HOST_ORIGIN_H
#define CHECK_HOST_ORIGIN_H

#include "tools/check/origin.h"

extern const check_origin check_host_origin;

#endif

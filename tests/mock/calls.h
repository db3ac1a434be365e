/* What the parts of the mock driver share. */
#ifndef TEST_MOCK_CALLS_H
#define TEST_MOCK_CALLS_H

#include "mock.h"

/* First in each call that can fail. It is also a chance to take steps. */
static inline bool mock_call_fails(void)
{
    mock_tick();
    return mock.failing_call && --mock.failing_call == 0;
}

#define MOCK_FAILURE CUDA_ERROR_UNKNOWN

#endif

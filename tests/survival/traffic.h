/* Mixed calls, each of which checks what it gets. All PEs draw the same. */
#ifndef TEST_TRAFFIC_H
#define TEST_TRAFFIC_H

#include "check.h"

#include <shmemx.h>

/* Only a job that has failed may deliver something wrong. */
#define CHECK_UNLESS_FAILED(condition) CHECK((condition) || shmemx_job_status())

#ifdef __cplusplus
extern "C" {
#endif

/* The first is false if the job has failed meanwhile. The last checks this PE's own memory. */
bool traffic_open(void);
void traffic_step(uint64_t *random, uint64_t step);
void traffic_close(void);

bool gpu_traffic_open(void);
void gpu_traffic_step(uint64_t *random, uint64_t step);
void gpu_traffic_close(void);
long gpu_used_kib(void);

#ifdef __cplusplus
}
#endif

#endif

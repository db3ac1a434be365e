/* How the PEs keep in step. This uses the host heap, and none of the calls that are being checked.
 * SHMEM_TIMEOUT bounds its waits. */
#ifndef CHECK_JOB_H
#define CHECK_JOB_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CHECK_PROGRAM "shmem-check"
/* The status if the check could not be made. */
#define CHECK_CANNOT_RUN 2

_Noreturn void check_die(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Zeroed. It ends the job if there is no memory, as the next does. */
void *check_new(size_t count, size_t size) __attribute__((malloc, returns_nonnull));

/* The rest are collective. */
void *check_symmetric(size_t nbytes, bool on_device) __attribute__((returns_nonnull));
void check_job_open(void);
uint64_t check_job_max(uint64_t value);
/* For each PE its node, counted from 0 in the order of their first PEs. The caller frees it. */
int *check_job_nodes(void);

/* Starts a round, in which each PE has at most one peer. Returns whether any PE's `late` is true.
 */
bool check_next_round(bool late);
/* Not 0, and higher than any earlier round's. */
uint32_t check_round(void);
/* By the two PEs of a pair. Gives the other's value. */
uint32_t check_swap(int peer, uint32_t value);

#endif

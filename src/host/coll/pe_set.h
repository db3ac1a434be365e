/* The PEs of a collective, which are a team or an active set. */
#ifndef SHMEMI_COLL_PE_SET_H
#define SHMEMI_COLL_PE_SET_H

#include "host/job/control.h"

/* The PEs of one call: a team, or an active set. */
typedef struct {
    const char *call;
    shmemi_level level;
    shmemi_team *team; /* or NULL, with `sync` */
    uint64_t *sync;
    shmemi_call_signature signature; /* set before the first exchange */
} shmemi_pe_set;

/* The words of a pSync: one for each round of its sync, then room for data. */
#define SHMEMI_SYNC_DATA SHMEMI_MAX_ROUNDS
#define SHMEMI_SYNC_DATA_BYTES ((SHMEM_SYNC_SIZE - SHMEMI_SYNC_DATA) * sizeof(long))

/* The first is false for SHMEM_TEAM_INVALID. */
bool shmemi_pe_set_of_team(const char *call, shmem_team_t handle, shmemi_pe_set *set);
shmemi_pe_set shmemi_pe_set_of_active_set(const char *call, int start, int log_stride, int size,
                                          long *sync);

/* Both check that all have the same call signature. The second is for a call that has no other. */
void shmemi_pe_set_sync(const shmemi_pe_set *set);
void shmemi_pe_set_meet(shmemi_pe_set *set, uint64_t size, uint64_t detail);

/* An active set's data in that PE's pSync. */
void shmemi_pe_set_read_data(const shmemi_pe_set *set, void *dest, size_t nbytes, int pe);
void shmemi_pe_set_write_data(const shmemi_pe_set *set, const void *source, size_t nbytes);
void shmemi_check_root(const shmemi_pe_set *set, int root);

#endif

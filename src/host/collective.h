/* What the host's collectives share. */
#ifndef SHMEMI_HOST_COLLECTIVE_H
#define SHMEMI_HOST_COLLECTIVE_H

#include "host/matching.h"

#include <shmem/detail/overlap.h>

/* The PEs of one call: a team, or an active set. */
typedef struct {
    const char *call;
    shmemi_level level;
    shmemi_team *team; /* or NULL, with `sync` */
    uint64_t *sync;
    shmemi_purpose purpose; /* set before the first exchange */
} shmemi_party;

/* The words of a pSync: one for each round of its sync, then room for data. */
#define SHMEMI_SYNC_DATA SHMEMI_MAX_ROUNDS
#define SHMEMI_SYNC_DATA_BYTES ((SHMEM_SYNC_SIZE - SHMEMI_SYNC_DATA) * sizeof(long))

/* party.c. The first is false for SHMEM_TEAM_INVALID. */
bool shmemi_party_of_team(const char *call, shmem_team_t handle, shmemi_party *party);
shmemi_party shmemi_party_of_active_set(const char *call, int start, int log_stride, int size,
                                        long *sync);
/* Both check that all have the same purpose. The second is for a call that has no other. */
void shmemi_party_sync(const shmemi_party *party);
void shmemi_party_meet(shmemi_party *party, uint64_t size, uint64_t detail);
/* An active set's data in that PE's pSync. */
void shmemi_party_get_data(const shmemi_party *party, void *dest, size_t nbytes, int pe);
void shmemi_party_set_data(const shmemi_party *party, const void *source, size_t nbytes);
void shmemi_check_root(const shmemi_party *party, int root);

/* reducers.c. The buffers' items are accumulated as sums, which differ only for 16-bit floats. */
typedef struct {
    size_t item_size, sum_size;
    void (*combine)(void *left, const void *right, size_t count, void *context);
    void *context;
    void (*widen)(void *sums, const void *items, size_t count); /* NULL if they do not differ */
    void (*narrow)(void *items, const void *sums, size_t count);
} shmemi_reducer;

shmemi_reducer shmemi_standard_reducer(int kind, shmemi_operator op);

/* steps.c. Runs one pattern on `count` sums in a symmetric buffer. Only one that stores everything
 * needs no reducer, and then counts bytes. */
void shmemi_run_pattern(const shmemi_party *party, shmemi_phase phase, int root, char *work,
                        size_t count, const shmemi_reducer *reducer);

/* slices.c. Reduces `count` items at these symmetric places for the whole party. Syncs must come
 * before and after. */
void shmemi_reduce_slice(const shmemi_party *party, const shmemi_reducer *reducer,
                         shmemi_reduce_mode mode, char *dest, const char *source, size_t count);

/* exchange.c, uneven.c. These check the arguments. The first is false if there is nothing to move.
 */
bool shmemi_describe_even(const shmemi_party *party, shmemi_even_kind kind, void *dest,
                          const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems,
                          size_t element, int root, shmemi_even_job *job);
shmemi_uneven_job shmemi_describe_collect(const shmemi_party *party, void *dest, const void *source,
                                          size_t nelems, size_t element);
/* The last two are ranks, or -1 for all. */
shmemi_uneven_job shmemi_describe_uneven(void *dest, size_t capacity, size_t *recv_counts,
                                         const void *source, const size_t *send_counts,
                                         size_t element, int only_sender, int only_receiver);
void shmemi_check_uneven(const shmemi_party *party, const shmemi_uneven_job *job, int root);
/* `job` is NULL if there is nothing to move. */
void shmemi_exchange_evenly(shmemi_party *party, const shmemi_even_job *job);

/* reduce.c. Checks a standard reduction's buffers, and says whether both are in the device heap. */
bool shmemi_check_reduction(const shmemi_party *party, const void *dest, const void *source,
                            size_t nelems, size_t item_size, shmemi_reduce_mode mode);
/* For the purpose of one that reaches into its peers' buffers. */
uint64_t shmemi_reduction_buffers(const void *dest, const void *source, shmemi_reduce_mode mode);

#endif

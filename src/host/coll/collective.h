/* What the host's collectives share. */
#ifndef SHMEMI_HOST_COLLECTIVE_H
#define SHMEMI_HOST_COLLECTIVE_H

#include "host/team/matching.h"

#include <shmem/detail/overlap.h>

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

/* party.c. The first is false for SHMEM_TEAM_INVALID. */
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

/* reducers.c. The buffers' items are accumulated as sums, which differ only for 16-bit floats. */
typedef struct {
    size_t item_size, accumulator_size;
    void (*combine)(void *left, const void *right, size_t count, void *context);
    void *context;
    void (*widen)(void *accumulators, const void *items,
                  size_t count); /* NULL if they do not differ */
    void (*narrow)(void *items, const void *accumulators, size_t count);
} shmemi_reducer;

shmemi_reducer shmemi_standard_reducer(int dtype, shmemi_operator op);

/* steps.c. Runs one pattern on `count` sums in a symmetric buffer. Only one that stores everything
 * needs no reducer, and then counts bytes. */
void shmemi_run_pattern(const shmemi_pe_set *set, shmemi_phase phase, int root, char *work,
                        size_t count, const shmemi_reducer *reducer);

/* slices.c. Reduces `count` items at these symmetric places for the whole PE set. Syncs must come
 * before and after. */
void shmemi_reduce_flat(const shmemi_pe_set *set, const shmemi_reducer *reducer,
                        shmemi_reduce_mode mode, char *dest, const char *source, size_t count);

/* exchange.c, uneven.c. These check the arguments. The first is false if there is nothing to move.
 */
bool shmemi_describe_exchange(const shmemi_pe_set *set, shmemi_exchange_kind kind, void *dest,
                              const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems,
                              size_t element, int root, shmemi_exchange_args *args);
shmemi_alltoallv_args shmemi_describe_collect(const shmemi_pe_set *set, void *dest,
                                              const void *source, size_t nelems, size_t element);
/* The last two are ranks, or -1 for all. */
shmemi_alltoallv_args shmemi_describe_alltoallv(void *dest, size_t capacity, size_t *recv_counts,
                                                const void *source, const size_t *send_counts,
                                                size_t element, int only_sender, int only_receiver);
void shmemi_check_alltoallv(const shmemi_pe_set *set, const shmemi_alltoallv_args *args, int root);
/* `args` is NULL if there is nothing to move. */
void shmemi_run_exchange(shmemi_pe_set *set, const shmemi_exchange_args *args);

/* reduce.c. Checks a standard reduction's buffers, and says whether both are in the device heap. */
bool shmemi_check_reduction(const shmemi_pe_set *set, const void *dest, const void *source,
                            size_t nelems, size_t item_size, shmemi_reduce_mode mode);
/* For the call signature of one that reaches into its peers' buffers. */
uint64_t shmemi_reduction_buffers(const void *dest, const void *source, shmemi_reduce_mode mode);

#endif

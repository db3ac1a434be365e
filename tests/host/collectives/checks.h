/* The checks. Each is collective over the trial's team. */
#ifndef TEST_CHECKS_H
#define TEST_CHECKS_H

#include "trial.h"

/* Typed calls are cast to these, which differ only in what the pointers point to. */
typedef int plain_call(shmem_team_t team, void *dest, const void *source, size_t nelems);
typedef int rooted_call(shmem_team_t team, void *dest, const void *source, size_t nelems, int root);
typedef int strided_call(shmem_team_t team, void *dest, const void *source, ptrdiff_t dst,
                         ptrdiff_t sst, size_t nelems);

/* moving.c */
typedef struct {
    size_t element;
    rooted_call *broadcast;
    plain_call *collect, *fcollect, *alltoall;
    strided_call *alltoalls;
    bool spares_root; /* its broadcast leaves the root's dest alone */
} moving_calls;

void sweep_moving_calls(trial *t, const moving_calls *calls);
void check_moving(trial *t);
void check_moving_names(trial *t);
void check_team_barrier(trial *t);

/* uneven.c */
void check_uneven(trial *t);

/* sums.c */
typedef enum {
    TO_ALL,
    SCATTERED,
    INSCAN,
    EXSCAN,
    FORMS
} form;

/* How many ranks, from 0 on, add to this PE's result. */
static inline int contributors(const trial *t, form how)
{
    return how == INSCAN ? t->rank + 1 : how == EXSCAN ? t->rank : t->size;
}

uint16_t half_bits(int value);
uint16_t bfloat16_bits(int value);
void sweep_int_sums(trial *t, plain_call *call, form how);
void check_sums(trial *t);

/* same_bits.c */
void check_same_bits(trial *t);

/* messages.c */
void check_messages(trial *t);

/* operators.c */
void check_operators(trial *t);
void check_old_operators(trial *t);

/* user_types.c */
void check_user_types(trial *t);

/* active_sets.c */
typedef void to_all_call(void *dest, const void *source, int nreduce, int start, int log_stride,
                         int size, void *work, long *sync);

/* Gives `call`, on the current active set, the signature of a team's. It lasts until the next. */
plain_call *on_active_set(to_all_call *call);
/* Collective over the world. */
void check_active_sets(trial *t, unsigned one_in);

#endif

/* Which PEs a team has, for host and device alike. */
#ifndef SHMEMI_MEMBERS_H
#define SHMEMI_MEMBERS_H

#include "words.h"

#define SHMEMI_PREDEFINED_TEAMS 3
#define SHMEMI_TEAM_SLOTS (SHMEMI_PREDEFINED_TEAMS + 1024)

/* A handle is a place in its table, from 1, below a count that tells it from earlier tenants. */
#define SHMEMI_HANDLE_PLACES 65536

/* World PEs start, start + stride and so on or, with `pes`, those entries of that. */
typedef struct {
    int start, stride, size;
    const int *pes;
} shmemi_members;

SHMEMI_INLINE int shmemi_member(const shmemi_members *members, int rank)
{
    int index = members->start + rank * members->stride;
    return members->pes ? members->pes[index] : index;
}

/* -1 if the PE is no member. */
SHMEMI_INLINE int shmemi_rank_of(const shmemi_members *members, int pe)
{
    int rank = members->pes ? members->size - 1 : (pe - members->start) / members->stride;
    while (members->pes && rank >= 0 && shmemi_member(members, rank) != pe)
        rank--;
    return rank >= 0 && rank < members->size && shmemi_member(members, rank) == pe ? rank : -1;
}

#endif

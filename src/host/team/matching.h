/* Checking that all PEs make the same collective calls on the host.
 *
 * Every flag carries its call's digest, and no PE returns before it has heard from all, directly or
 * through others. Calls that differ so much that they use other flags wait for each other. So a PE
 * that waits long reads what the awaited one is doing.
 */
#ifndef SHMEMI_TEAM_MATCHING_H
#define SHMEMI_TEAM_MATCHING_H

#include "host/job/control.h"
#include "host/progress/report.h"

/* The size in the signature of a send or receive. */
#define SHMEMI_OF_MESSAGES UINT64_MAX

shmemi_call_signature shmemi_signature_with(const char *call, uint64_t size, uint64_t detail,
                                            uint64_t buffers);

static inline shmemi_call_signature shmemi_signature_of(const char *call, uint64_t size,
                                                        uint64_t detail)
{
    return shmemi_signature_with(call, size, detail, 0);
}

/* In all of these, a `team` of NULL is an active set. */

/* Comes before each sync, round of packets or walk through a schedule. */
void shmemi_begin_exchange(const shmemi_team *team, const shmemi_call_signature *signature);
/* For when that PE's digest is not ours. It returns only if the job has failed. */
void shmemi_report_mismatch(const shmemi_team *team, int pe);

typedef struct {
    shmemi_wait wait;
    uint64_t looked_ns; /* how long it had waited by the last look */
    uint64_t number;    /* among this PE's long waits */
    uint64_t cycle;     /* of waits, that it may be a part of */
    bool warned;
} shmemi_member_wait;

static inline shmemi_member_wait shmemi_wait_for_member(const char *call, const shmemi_team *team,
                                                        int pe, bool by_store)
{
    return (shmemi_member_wait){
        .wait = {call, SHMEMI_AWAITING_ARRIVAL, pe, .by_store = by_store, .team = team}};
}

/* As shmemi_wait_turn(), but ends the job if the PE is in a call from which it will not come. */
bool shmemi_member_wait_turn(shmemi_member_wait *waiting);

static inline void shmemi_member_wait_end(const shmemi_member_wait *waiting)
{
    if (SHMEMI_UNLIKELY(waiting->number))
        shmemi_store_relaxed(&shmemi_own_control()->long_wait.number, 0);
}

#endif

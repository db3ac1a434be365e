/* Which PEs meet, and when, as a pure function of the PEs' nodes. */
#ifndef CHECK_SCHEDULE_H
#define CHECK_SCHEDULE_H

/* Up to this many PEs on a node, all their pairs meet. */
#define CHECK_FULL_NODE 16
#define CHECK_NODE_ROUNDS (CHECK_FULL_NODE - 1)
#define CHECK_FAR_ROUNDS 4
#define CHECK_ROUNDS (CHECK_NODE_ROUNDS + CHECK_FAR_ROUNDS)
#define CHECK_NOBODY (-1)

/* All pairs of a round are checked at once. To be timed, those of a node take turns. */
typedef struct {
    int peer; /* or CHECK_NOBODY */
    int turn; /* CHECK_NOBODY if the pair is not timed */
} check_meeting;

typedef struct {
    check_meeting meetings[CHECK_ROUNDS];
    /* Equal on all PEs. A round without turns has no meetings. */
    int turns[CHECK_ROUNDS];
} check_schedule;

/* `nodes` gives each PE's node, counted from 0 with no gaps. */
check_schedule check_schedule_of(const int *nodes, int n_pes, int pe);

#endif

#include "tools/check/schedule.h"

#include "tools/check/job.h"

#include <stdlib.h>

typedef struct {
    const int *nodes;
    int *sizes;
    int n_pes, n_nodes, largest;
    int node, rank; /* of the PE in question */
} layout;

static int least(int a, int b)
{
    return a < b ? a : b;
}

/* Of a tournament of all against all. */
static int rounds_among(int players)
{
    return players < 2 ? 0 : players - 1 + players % 2;
}

/* The players sit in a circle and pair off across an axis, which turns with the round. Whoever is
 * on the axis meets the one who has no seat, if there is one. */
static check_meeting match(int players, int round, int player)
{
    int seats = rounds_among(players);
    if (round >= seats)
        return (check_meeting){CHECK_NOBODY, CHECK_NOBODY};
    if (player == seats)
        return (check_meeting){round, seats / 2};
    if (player == round)
        return seats < players ? (check_meeting){seats, seats / 2}
                               : (check_meeting){CHECK_NOBODY, CHECK_NOBODY};
    int distance = (player - round + seats) % seats;
    return (check_meeting){(round - distance + seats) % seats,
                           least(distance, seats - distance) - 1};
}

static int pe_at(const layout *job, int node, int rank)
{
    for (int pe = 0; pe < job->n_pes; pe++)
        if (job->nodes[pe] == node && rank-- == 0)
            return pe;
    return CHECK_NOBODY;
}

/* A sample of a long tournament's rounds is spread over it, to have near and far pairs. */
static int spread(int round, int sampled, int players)
{
    int all = rounds_among(players);
    return all > sampled ? round * all / sampled : round;
}

static void plan_node(const layout *job, check_schedule *schedule)
{
    int size = job->sizes[job->node];
    for (int round = 0; round < least(rounds_among(job->largest), CHECK_NODE_ROUNDS); round++) {
        int turns = least(job->largest, CHECK_FULL_NODE) / 2;
        schedule->turns[round] = turns;
        check_meeting meeting = match(size, spread(round, CHECK_NODE_ROUNDS, size), job->rank);
        if (meeting.peer != CHECK_NOBODY)
            schedule->meetings[round] =
                (check_meeting){pe_at(job, job->node, meeting.peer),
                                meeting.turn < turns ? meeting.turn : CHECK_NOBODY};
    }
}

/* PEs of equal rank meet, as their cards tend to share a switch, and in the last round unequal
 * ones. */
static void plan_far(const layout *job, check_schedule *schedule)
{
    int rounds = least(rounds_among(job->n_nodes), CHECK_FAR_ROUNDS - 1);
    for (int round = 0; rounds > 0 && round <= rounds; round++) {
        int shift = round == rounds;
        int other =
            match(job->n_nodes, spread(round % rounds, rounds, job->n_nodes), job->node).peer;
        schedule->turns[CHECK_NODE_ROUNDS + round] = least(job->largest, CHECK_FULL_NODE);
        if (other == CHECK_NOBODY)
            continue;
        int width = least(job->sizes[job->node], job->sizes[other]);
        if (job->rank >= width || width <= shift)
            continue;
        bool is_lower = job->node < other;
        int rank = (job->rank + (is_lower ? shift : width - shift)) % width;
        int turn = is_lower ? job->rank : rank;
        schedule->meetings[CHECK_NODE_ROUNDS + round] =
            (check_meeting){pe_at(job, other, rank), turn < CHECK_FULL_NODE ? turn : CHECK_NOBODY};
    }
}

check_schedule check_schedule_of(const int *nodes, int n_pes, int pe)
{
    layout job = {nodes, check_new(n_pes, sizeof(int)), n_pes, .node = nodes[pe]};
    for (int other = 0; other < n_pes; other++) {
        if (other == pe)
            job.rank = job.sizes[job.node];
        int size = ++job.sizes[nodes[other]];
        job.n_nodes += size == 1;
        job.largest = size > job.largest ? size : job.largest;
    }
    check_schedule schedule = {0};
    for (int round = 0; round < CHECK_ROUNDS; round++)
        schedule.meetings[round] = (check_meeting){CHECK_NOBODY, CHECK_NOBODY};
    plan_node(&job, &schedule);
    plan_far(&job, &schedule);
    free(job.sizes);
    return schedule;
}

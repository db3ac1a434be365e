/* Every layout of nodes gets a schedule in which PEs agree on their meetings. */
#include "tools/check/schedule.h"
#include "check.h"
#include "tools/check/job.h"

#include <string.h>

#define MOST_PES 200

static int nodes[MOST_PES];
static check_schedule schedules[MOST_PES];

void *check_new(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        abort();
    return memory;
}

static void check_meeting_of(int n_pes, int pe, int round)
{
    check_meeting meeting = schedules[pe].meetings[round];
    CHECK(meeting.peer != pe && meeting.peer >= 0 && meeting.peer < n_pes);
    check_meeting answer = schedules[meeting.peer].meetings[round];
    CHECK(answer.peer == pe && answer.turn == meeting.turn);
    CHECK(schedules[pe].turns[round] > 0 && meeting.turn < schedules[pe].turns[round]);
    CHECK((nodes[pe] == nodes[meeting.peer]) == (round < CHECK_NODE_ROUNDS));
    for (int other = 0; other < pe && meeting.turn != CHECK_NOBODY; other++)
        CHECK(nodes[other] != nodes[pe] || other == meeting.peer ||
              schedules[other].meetings[round].turn != meeting.turn);
}

static void check_pe(int n_pes, int pe)
{
    bool met[MOST_PES] = {0};
    int size = 0, near = 0, timed = 0;
    CHECK(memcmp(schedules[pe].turns, schedules[0].turns, sizeof schedules[0].turns) == 0);
    for (int other = 0; other < n_pes; other++)
        size += nodes[other] == nodes[pe];
    for (int round = 0; round < CHECK_ROUNDS; round++) {
        check_meeting meeting = schedules[pe].meetings[round];
        if (meeting.peer == CHECK_NOBODY)
            continue;
        check_meeting_of(n_pes, pe, round);
        CHECK(!met[meeting.peer]);
        met[meeting.peer] = true;
        near += round < CHECK_NODE_ROUNDS;
        timed += round < CHECK_NODE_ROUNDS && meeting.turn != CHECK_NOBODY;
    }
    if (size <= CHECK_FULL_NODE)
        CHECK(near == size - 1 && timed == near);
    else
        CHECK(near >= CHECK_NODE_ROUNDS - 1);
}

static void check_layout(int n_pes)
{
    int far = 0;
    bool has_nodes = false;
    for (int pe = 0; pe < n_pes; pe++)
        schedules[pe] = check_schedule_of(nodes, n_pes, pe);
    for (int pe = 0; pe < n_pes; pe++) {
        check_pe(n_pes, pe);
        has_nodes |= nodes[pe] > 0;
        far += schedules[pe].meetings[CHECK_NODE_ROUNDS].peer != CHECK_NOBODY;
    }
    CHECK((far > 0) == has_nodes);
}

int main(void)
{
    for (int n_pes = 1; n_pes <= MOST_PES; n_pes += 1 + n_pes / 20) {
        for (int size = 1; size <= n_pes; size += 1 + size / 20) {
            for (int pe = 0; pe < n_pes; pe++)
                nodes[pe] = pe / size;
            check_layout(n_pes);
            for (int pe = 0; pe < n_pes; pe++)
                nodes[pe] = pe % size;
            check_layout(n_pes);
        }
    }
    return 0;
}

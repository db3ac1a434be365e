/* The host's executor of the patterns of schedule.h. A receiver says when it has room, and the
 * sender then puts the range and a flag. */
#include "host/coll/steps.h"

#include "host/progress/progress.h"
#include "host/rma/control_rma.h"
#include "host/team/matching.h"

static int neighbour(const shmemi_level *level, int distance)
{
    return shmemi_member(&level->members,
                         shmemi_rank_at(level->rank, level->members.size, distance));
}

static void await_flag(const shmemi_pe_set *set, const uint64_t *flag, uint64_t number, int pe)
{
    shmemi_member_wait wait = shmemi_wait_for_member(set->call, set->team, pe,
                                                     shmemi_mapped(SHMEMI_HOST_CONTROL, flag, pe));
    while (shmemi_load_acquire(flag) < number)
        shmemi_member_wait_turn(&wait);
    shmemi_member_wait_end(&wait);
}

static void take_in(const shmemi_reducer *reducer, const shmemi_step *step, char *work,
                    char *scratch)
{
    size_t at = step->received.first * reducer->accumulator_size, count = step->received.count;
    if (count && step->action == SHMEMI_APPEND)
        reducer->combine(work + at, scratch + at, count, reducer->context);
    if (count && step->action == SHMEMI_PREPEND)
        reducer->combine(scratch + at, work + at, count, reducer->context);
    if (step->action == SHMEMI_PREPEND || step->action == SHMEMI_REPLACE)
        memcpy(work + at, scratch + at, count * reducer->accumulator_size);
}

void shmemi_run_pattern(const shmemi_pe_set *set, shmemi_phase phase, int root, char *work,
                        size_t count, const shmemi_reducer *reducer)
{
    const char *call = set->call;
    const shmemi_team_desc *desc = &set->team->desc;
    const shmemi_level *level = &desc->levels[phase.level];
    shmemi_step_flags *flags = &desc->flags[0][phase.level];
    char *scratch = desc->buffers + desc->chunk_bytes;
    size_t element = reducer ? reducer->accumulator_size : 1;
    int steps = level->rank < 0 ? 0 : shmemi_step_count(phase.pattern, level->members.size);
    for (int index = 0; index < steps; index++) {
        shmemi_step step =
            shmemi_step_of(phase.pattern, level->rank, level->members.size, root, index, count);
        uint64_t number = ++flags->steps, ours = shmemi_ready_value(number, set->signature.digest);
        int to = neighbour(level, step.to), from = neighbour(level, step.from);
        if (step.from && shmemi_control_put(call, NULL, NULL, 0,
                                            shmemi_flag_at(flags->ready, -step.from), ours, from))
            shmemi_progress_drive(NULL);
        if (step.to) {
            size_t at = step.sent.first * element;
            const uint64_t *ready = shmemi_flag_at(flags->ready, step.to);
            await_flag(set, ready, number << SHMEMI_DIGEST_BITS, to);
            if (shmemi_load_relaxed(ready) != ours)
                shmemi_report_mismatch(set->team, to);
            if (shmemi_control_put(call, (step.action == SHMEMI_STORE ? work : scratch) + at,
                                   work + at, step.sent.count * element,
                                   shmemi_flag_at(flags->landed, -step.to), number, to))
                shmemi_progress_drive(NULL);
        }
        if (step.from)
            await_flag(set, shmemi_flag_at(flags->landed, step.from), number, from);
        if (step.from && reducer)
            take_in(reducer, &step, work, scratch);
    }
}

/* A receiver says when it has room, and the sender then puts the bytes and a flag. */
#include "host/coll/steps.h"

#include "host/progress/progress.h"
#include "host/rma/control_rma.h"
#include "host/team/matching.h"

typedef struct {
    const shmemi_pe_set *set;
    const shmemi_team_desc *desc;
    const shmemi_chunk *chunk;
    char *work;
    shmemi_phase phase;
    const shmemi_level *level;
    shmemi_step step;
} walk;

static int neighbour(const walk *at, int distance)
{
    const shmemi_level *level = at->level;
    return shmemi_member(&level->members,
                         shmemi_rank_at(level->rank, level->members.size, distance));
}

static uint64_t *flag_of(const walk *at, uint64_t *flags, int distance)
{
    return &flags[shmemi_flag_index(distance, at->level->members.size)];
}

static void await_flag(const walk *at, const uint64_t *flag, uint64_t number, int distance)
{
    int pe = neighbour(at, distance);
    shmemi_member_wait wait = shmemi_wait_for_member(at->set->call, at->set->team, pe,
                                                     shmemi_mapped(SHMEMI_HOST_CONTROL, flag, pe));
    while (shmemi_load_acquire(flag) < number && shmemi_member_wait_turn(&wait))
        continue;
    shmemi_member_wait_end(&wait);
}

static shmemi_leg leg_at(const walk *at, int index)
{
    return at->phase.pattern < SHMEMI_SCATTERING
               ? shmemi_leg_of_step(at->desc, at->chunk, &at->step)
               : shmemi_leg_of_slices(at->desc, at->chunk, at->phase, index);
}

static void run_step(const walk *at)
{
    const char *call = at->set->call;
    shmemi_step_flags *flags = &at->desc->flags[at->phase.level];
    uint64_t number = ++flags->steps, ours = shmemi_ready_value(number, at->set->signature.digest);
    int legs = shmemi_leg_count(at->desc, at->phase);
    bool asks = shmemi_asks_for_room(at->phase);
    for (int index = 0; index < legs && asks; index++) {
        int from = leg_at(at, index).from;
        if (from && shmemi_control_put(call, NULL, NULL, 0, flag_of(at, flags->ready, -from), ours,
                                       neighbour(at, from)))
            shmemi_progress_drive(NULL);
    }
    for (int index = 0; index < legs; index++) {
        shmemi_leg leg = leg_at(at, index);
        const uint64_t *ready = flag_of(at, flags->ready, leg.to);
        if (leg.to && asks) {
            await_flag(at, ready, number << SHMEMI_DIGEST_BITS, leg.to);
            if (shmemi_load_relaxed(ready) != ours)
                shmemi_report_mismatch(at->set->team, neighbour(at, leg.to));
        }
        if (leg.to &&
            shmemi_control_put(call, at->work + leg.dest_at, at->work + leg.source_at, leg.nbytes,
                               flag_of(at, flags->landed, -leg.to), number, neighbour(at, leg.to)))
            shmemi_progress_drive(NULL);
    }
    for (int index = 0; index < legs; index++) {
        int from = leg_at(at, index).from;
        if (from)
            await_flag(at, flag_of(at, flags->landed, from), number, from);
    }
}

static void take_in_pair(const walk *at, const shmemi_reducer *reducer)
{
    const shmemi_step *step = &at->step;
    size_t count = step->received.count;
    char *own = at->work + step->received.first * reducer->accumulator_size;
    char *theirs = own + at->desc->chunk_bytes;
    if (count && step->action == SHMEMI_APPEND)
        reducer->combine(own, theirs, count, reducer->context);
    if (count && step->action == SHMEMI_PREPEND)
        reducer->combine(theirs, own, count, reducer->context);
    if (step->action == SHMEMI_PREPEND || step->action == SHMEMI_REPLACE)
        memcpy(own, theirs, count * reducer->accumulator_size);
}

/* A scan leaves each rank's result in its slot. */
static void take_in_slices(const walk *at, const shmemi_reducer *reducer)
{
    int me = at->level->rank, size = at->level->members.size;
    shmemi_reduce_mode mode = at->chunk->mode;
    shmemi_range slice = shmemi_slice_in(at->desc, at->chunk, at->phase.level, me);
    size_t nbytes = slice.count * reducer->accumulator_size;
    size_t slot = shmemi_slot_bytes(at->chunk, at->phase.level);
    char *own = at->work + slice.first * reducer->accumulator_size,
         *slots = at->work + at->desc->chunk_bytes;
    if (nbytes == 0)
        return;
    memcpy(slots + me * slot, own, nbytes);
    memcpy(own, slots, nbytes);
    for (int rank = 1; rank < size; rank++) {
        reducer->combine(own, slots + rank * slot, slice.count, reducer->context);
        if (mode >= SHMEMI_INSCAN)
            memcpy(slots + rank * slot, own, nbytes);
    }
    if (mode == SHMEMI_EXSCAN)
        memmove(slots + slot, slots, (size - 1) * slot);
    if (mode >= SHMEMI_INSCAN)
        memcpy(own, slots + me * slot, nbytes);
}

void shmemi_walk(const shmemi_pe_set *set, const shmemi_team_desc *desc, const shmemi_chunk *chunk,
                 int first_phase, char *work, const shmemi_reducer *reducer)
{
    walk at = {set, desc, chunk, .work = work};
    for (int phase = first_phase; (at.phase = shmemi_phase_of(chunk, phase)).level >= 0; phase++) {
        at.level = &desc->levels[at.phase.level];
        for (int index = 0; index < shmemi_steps_in(desc, at.phase); index++) {
            bool in_pairs = at.phase.pattern < SHMEMI_SCATTERING;
            if (in_pairs)
                at.step = shmemi_step_of(at.phase.pattern, at.level->rank, at.level->members.size,
                                         chunk->root, index, chunk->count);
            run_step(&at);
            if (in_pairs && at.step.from && reducer)
                take_in_pair(&at, reducer);
            if (at.phase.pattern == SHMEMI_SCATTERING && reducer)
                take_in_slices(&at, reducer);
        }
    }
}

/* Reductions and scans from the host. Unless peers can read the buffers where they are, those pass
 * through the team's area in chunks, so they may be any memory. */
#include "host/collective.h"
#include "host/cores.h"
#include "host/heaps.h"
#include "host/observe.h"
#include "host/progress.h"
#include "host/transfer.h"
#include "host/wait.h"

#include <shmem/shmemx.h>

/* A rank's elements at a peer. A few share a cache line with their flag. */
typedef struct {
    uint64_t round, digest;
    char items[];
} packet;

typedef struct {
    shmemi_party party;
    shmemi_reducer reducer;
    shmemi_reduce_job job;
    const void *gpu_dest, *gpu_source; /* NULL for host memory */
    char *work, *scratch;
} reduction;

static void load_items(const reduction *run, char *items, size_t first, size_t count)
{
    size_t size = run->reducer.item_size;
    shmemi_copy_local(run->party.call,
                      shmemi_plain_copy(items, run->job.source + first * size, count * size),
                      run->gpu_source);
}

/* The working buffer has the sums of `count` elements from `first` on. */
static void store_sums(const reduction *run, size_t first, size_t count)
{
    const shmemi_reducer *reducer = &run->reducer;
    shmemi_range kept = shmemi_kept_of(&run->job, first, count);
    if (kept.count == 0)
        return;
    char *result = run->work + (kept.first - first) * reducer->sum_size;
    if (run->job.mode == SHMEMI_EXSCAN && run->party.level.rank == 0)
        memset(result, 0, kept.count * reducer->sum_size);
    if (reducer->narrow) {
        reducer->narrow(run->scratch, result, kept.count);
        result = run->scratch;
    }
    char *dest = run->job.dest + (kept.first - run->job.kept.first) * reducer->item_size;
    shmemi_copy_local(run->party.call,
                      shmemi_plain_copy(dest, result, kept.count * reducer->item_size),
                      run->gpu_dest);
}

static void send_packet(const reduction *run, packet *own, size_t nbytes, uint64_t round)
{
    const shmemi_level *team = &run->party.level;
    nbytes += sizeof own->digest;
    for (int step = 1; step < team->members.size; step++) {
        int pe =
            shmemi_member(&team->members, shmemi_rank_at(team->rank, team->members.size, step));
        packet *theirs = (packet *)shmemi_mapped(SHMEMI_HOST_CONTROL, own, pe);
        if (theirs) {
            memcpy(&theirs->digest, &own->digest, nbytes);
            shmemi_store_release(&theirs->round, round);
        } else {
            shmemi_control_send(run->party.call, &own->digest, &own->digest, nbytes, pe);
            shmemi_control_send(run->party.call, &own->round, &round, sizeof round, pe);
        }
    }
    if (!run->job.view->flat)
        shmemi_progress_drive(NULL);
}

static void await_packet(const reduction *run, const packet *theirs, int rank, uint64_t round)
{
    const shmemi_party *party = &run->party;
    int pe = shmemi_member(&party->level.members, rank);
    shmemi_member_wait wait =
        shmemi_wait_for_member(party->call, party->team, pe, run->job.view->flat);
    while (shmemi_load_acquire(&theirs->round) != round)
        shmemi_member_wait_turn(&wait);
    shmemi_member_wait_end(&wait);
    if (theirs->digest != party->purpose.digest)
        shmemi_report_mismatch(party->team, pe);
}

/* A peer can be one round ahead, so there are two sets of places. A scan also awaits the ranks that
 * it does not need, as that keeps them within one round. */
static void by_packets(const reduction *run, size_t first, size_t count)
{
    const shmemi_team_view *view = run->job.view;
    const shmemi_reducer *reducer = &run->reducer;
    int me = run->party.level.rank, size = run->party.level.members.size;
    int end = run->job.mode < SHMEMI_INSCAN ? size : me + (run->job.mode == SHMEMI_INSCAN);
    uint64_t round = ++view->head->packet_rounds;
    char *places = view->packets + round % 2 * size * view->packet_bytes;
    packet *own = (packet *)(places + (size_t)me * view->packet_bytes);
    shmemi_begin_exchange(run->party.team, &run->party.purpose);
    own->digest = run->party.purpose.digest;
    load_items(run, own->items, first, count);
    send_packet(run, own, count * reducer->item_size, round);

    for (int rank = 0; rank < size; rank++) {
        const packet *theirs = (const packet *)(places + (size_t)rank * view->packet_bytes);
        const char *sums = theirs->items;
        if (rank != me)
            await_packet(run, theirs, rank, round);
        if (reducer->widen) {
            reducer->widen(run->scratch, sums, count);
            sums = run->scratch;
        }
        if (rank == 0)
            memcpy(run->work, sums, count * reducer->sum_size);
        else if (rank < end)
            reducer->combine(run->work, sums, count, reducer->context);
    }
}

static void in_the_area(const reduction *run, size_t first, size_t count)
{
    const shmemi_reduce_job *job = &run->job;
    shmemi_reducer on_sums = {run->reducer.sum_size, run->reducer.sum_size,
                              .combine = run->reducer.combine, .context = run->reducer.context};
    load_items(run, run->reducer.widen ? run->scratch : run->work, first, count);
    if (run->reducer.widen)
        run->reducer.widen(run->work, run->scratch, count);

    if (job->algorithm == SHMEMI_BY_SLICES) {
        shmemi_range slice =
            shmemi_slice(count, 16, run->party.level.rank, run->party.level.members.size);
        char *part = run->work + slice.first * on_sums.sum_size;
        shmemi_party_sync(&run->party);
        shmemi_reduce_slice(&run->party, &on_sums,
                            job->mode == SHMEMI_SCATTERED ? SHMEMI_TO_ALL : job->mode, part, part,
                            slice.count);
        shmemi_party_sync(&run->party);
        return;
    }
    /* In a scan, not every PE hears from all. */
    if (job->mode >= SHMEMI_INSCAN && first == 0)
        shmemi_party_sync(&run->party);
    shmemi_begin_exchange(run->party.team, &run->party.purpose);
    shmemi_phase phase;
    for (int i = 0;
         (phase = shmemi_phase_of(job->algorithm, job->mode, job->by_nodes, i)).level >= 0; i++)
        shmemi_run_pattern(&run->party, phase, 0, run->work, count, &on_sums);
}

static void run_in_chunks(reduction *run)
{
    const shmemi_reduce_job *job = &run->job;
    const char *call = run->party.call;
    size_t item_size = run->reducer.item_size,
           most = job->view->chunk_bytes / run->reducer.sum_size;
    if (shmemi_local_kind(call, job->dest, job->kept.count * item_size) >= SHMEMI_ON_GPU)
        run->gpu_dest = job->dest;
    if (shmemi_local_kind(call, job->source, job->count * item_size) >= SHMEMI_ON_GPU)
        run->gpu_source = job->source;
    run->work = job->view->buffers;
    run->scratch = run->work + job->view->chunk_bytes;
    if (job->algorithm == SHMEMI_BY_PACKETS)
        most = shmemi_min(most, (job->view->packet_bytes - sizeof(packet)) / item_size);
    for (size_t first = 0; first < job->count; first += most) {
        size_t count = shmemi_min(most, job->count - first);
        (job->algorithm == SHMEMI_BY_PACKETS ? by_packets : in_the_area)(run, first, count);
        store_sums(run, first, count);
    }
}

/* False if the GPU is too full. */
static bool slice_by_kernel(const reduction *run, int kind, shmemi_operator op)
{
    bool refused = false;
    shmemi_slice_job job = {run->job, run->party.level.members.size, kind, op, &refused};
    job.reduction.view = &shmemi_control_on_gpu()->teams[run->party.team->slot].view;
    shmemi_wait wait = {run->party.call, SHMEMI_AWAITING_COPY, .pe = -1, .by_store = true};
    uint64_t ticket;
    while (!shmemi_state.gpu->start_slice(&job, &ticket))
        shmemi_wait_turn(&wait);
    shmemi_await_copy(run->party.call, ticket);
    return !refused;
}

static void run_in_place(const reduction *run, bool on_gpu, int kind, shmemi_operator op)
{
    const shmemi_reduce_job *job = &run->job;
    shmemi_range slice = shmemi_own_slice(job);
    size_t size = run->reducer.item_size;
    shmemi_party_sync(&run->party);
    if (slice.count > 0 && (!on_gpu || !slice_by_kernel(run, kind, op)))
        shmemi_reduce_slice(&run->party, &run->reducer, job->mode,
                            job->dest + (slice.first - job->kept.first) * size,
                            job->source + slice.first * size, slice.count);
    shmemi_party_sync(&run->party);
}

static void describe(reduction *run, void *dest, const void *source, size_t nelems,
                     shmemi_reduce_mode mode, bool commutative)
{
    const shmemi_team_view *view = shmemi_view_of(run->party.call, run->party.team);
    size_t size = run->reducer.item_size;
    run->gpu_dest = run->gpu_source = NULL;
    run->job = shmemi_reduce_job_for(view, dest, source, nelems, size, mode, commutative,
                                     shmemi_fits_packets(view, size));
}

bool shmemi_check_reduction(const shmemi_party *party, const void *dest, const void *source,
                            size_t nelems, size_t item_size, shmemi_reduce_mode mode)
{
    size_t nbytes = shmemi_checked_bytes(party->call, nelems, item_size);
    size_t blocks = mode == SHMEMI_SCATTERED ? party->level.members.size : 1;
    shmemi_segment_id to = shmemi_checked_segment(party->call, dest, nbytes);
    shmemi_segment_id from = shmemi_checked_segment(
        party->call, source, shmemi_checked_bytes(party->call, blocks, nbytes));
    if (shmemi_reduction_overlaps(&party->level, mode, dest, source, nbytes))
        shmemi_die(party->call, SHMEMI_OVERLAPPING_BUFFERS, (uintptr_t)dest);
    return to == SHMEMI_DEVICE_HEAP && from == SHMEMI_DEVICE_HEAP;
}

uint64_t shmemi_reduction_buffers(const void *dest, const void *source, shmemi_reduce_mode mode)
{
    return shmemi_mix(shmemi_mix(0, shmemi_location_of(source)),
                      mode == SHMEMI_SCATTERED ? 0 : shmemi_location_of(dest));
}

int shmemi_reduce(const char *call, shmem_team_t team, void *dest, const void *source,
                  size_t nelems, int kind, shmemi_operator op, shmemi_reduce_mode mode)
{
    reduction run;
    if (!shmemi_party_of_team(call, team, &run.party))
        return -1;
    if (nelems == 0) {
        shmemi_party_meet(&run.party, 0, 0);
        return 0;
    }
    run.reducer = shmemi_standard_reducer(kind, op);
    bool on_gpu =
        shmemi_check_reduction(&run.party, dest, source, nelems, run.reducer.item_size, mode);
    describe(&run, dest, source, nelems, mode, true);
    bool readable = on_gpu ? run.party.team->gpu_view.flat && kind != SHMEMI_KIND_longdouble
                           : shmemi_holds(SHMEMI_HOST_HEAP, dest, 1) &&
                                 shmemi_holds(SHMEMI_HOST_HEAP, source, 1);
    /* Packets need a copy from the GPU and one back, which take longer than one kernel. */
    if (on_gpu && readable && run.job.view->flat && !run.job.view->forced)
        run.job.algorithm = SHMEMI_BY_SLICES;
    bool in_place = run.job.algorithm == SHMEMI_BY_SLICES && readable;
    run.party.purpose = shmemi_purpose_with(
        call, nelems, 0, in_place ? shmemi_reduction_buffers(dest, source, mode) : 0);
    if (in_place)
        run_in_place(&run, on_gpu, kind, op);
    else
        run_in_chunks(&run);
    return 0;
}

int shmemx_reduce(shmem_team_t team, void *dest, const void *source, size_t nelems,
                  const shmemx_reduction_t *how)
{
    SHMEMI_OBSERVE(__func__, false);
    reduction run;
    if (!shmemi_party_of_team(__func__, team, &run.party))
        return -1;
    if (!how || !how->combine)
        shmemi_die(__func__, "the reduction or its combine function is NULL");
    if (how->element_size == 0 || how->element_size > SHMEMI_MOST_ELEMENT_BYTES)
        shmemi_die(__func__, "an element of %zu bytes is not valid; it has from 1 to %d",
                   how->element_size, SHMEMI_MOST_ELEMENT_BYTES);
    size_t nbytes = shmemi_checked_bytes(__func__, nelems, how->element_size);
    run.party.purpose =
        shmemi_purpose_of(__func__, nelems, 2 * how->element_size + (how->commutative != 0));
    if (nbytes == 0) {
        shmemi_party_sync(&run.party);
        return 0;
    }
    if (!dest || !source)
        shmemi_misuse_null_buffer(__func__, nbytes);
    if (shmemi_reduction_overlaps(&run.party.level, SHMEMI_TO_ALL, dest, source, nbytes))
        shmemi_die(__func__, SHMEMI_OVERLAPPING_BUFFERS, (uintptr_t)dest);
    run.reducer = (shmemi_reducer){how->element_size, how->element_size, .combine = how->combine,
                                   .context = how->context};
    describe(&run, dest, source, nelems, SHMEMI_TO_ALL, how->commutative);
    run_in_chunks(&run);
    return 0;
}

// Collectives that only move data; collectives.h gives the contract. Between two syncs each PE gets
// what it needs, so nobody writes to another's buffer.
#ifndef SHMEMI_EXCHANGE_CUH
#define SHMEMI_EXCHANGE_CUH

#include "strided.cuh"
#include "team.cuh"

namespace shmemi
{

// Several scopes can share a job, each with its part.
struct Part {
    unsigned index, count;
};

template <class Scope>
SHMEMI_FAST void get_part(const char *call, char *dest, const char *source, size_t nbytes, int pe,
                          Part part)
{
    shmemi_range mine = part.count > 1 ? shmemi_slice(nbytes, 4096, part.index, part.count)
                                       : shmemi_range{0, nbytes};
    if (mine.count && (dest != source || pe != state().my_pe))
        get_nbi<Scope>(call, dest + mine.first, source + mine.first, mine.count, 1, pe);
}

// Each PE starts at another sender.
template <class Scope, bool Strided>
SHMEMI_FAST void get_blocks(const char *call, const shmemi_team_view *view,
                            const shmemi_even_job &job, Part part)
{
    const shmemi_level &team = view->levels[SHMEMI_WHOLE_TEAM];
    const shmemi_copy &block = job.block;
    int i = 0;
    if (Strided)
        keep_in_memory(i);
#pragma unroll 1
    for (; i < job.senders; i++) {
        int sender = (team.rank + (unsigned)i) % job.senders;
        int pe = shmemi_member(&team.members, job.first_sender + sender);
        char *dest = block.dest + sender * job.dest_step;
        if (!Strided) {
            get_part<Scope>(call, dest, block.source, block.width, pe, part);
            continue;
        }
        shmemi_range rows = shmemi_slice(block.rows, 1, part.index, part.count);
        ibget<Scope>(call, dest + rows.first * block.dest_pitch,
                     block.source + rows.first * block.source_pitch, block.dest_pitch,
                     block.source_pitch, block.width, rows.count, 1, pe);
    }
    if (!view->flat)
        quiet_together<Scope>(call);
}

template <class Scope, bool Strided>
SHMEMI_FAST void exchange_evenly(const char *call, const shmemi_team_view *view,
                                 shmemi_even_job job)
{
    keep_in_memory(job);
#pragma unroll 1
    for (bool done = false; sync_team<Scope>(call, view), !done; done = true)
        get_blocks<Scope, Strided>(call, view, job, {0, 1});
}

// A root that is not mapped by all would be a bottleneck.
template <class Scope>
SHMEMI_FAST void broadcast_by_tree(const char *call, const shmemi_team_view *view,
                                   const shmemi_even_job &job)
{
    const shmemi_copy &block = job.block;
    Scope::sync();
    if (view->levels[SHMEMI_WHOLE_TEAM].rank == job.first_sender && block.dest != block.source)
        copy_ragged<OwnSource>(block.dest, block.source, block.width, Scope::rank(), Scope::size());
    const int second_phase = 1;
    Walk walk = {call,
                 view,
                 SHMEMI_BY_TREE,
                 SHMEMI_TO_ALL,
                 false,
                 0,
                 job.first_sender,
                 block.dest,
                 nullptr,
                 block.width,
                 1,
                 block.width,
                 second_phase,
                 0,
                 {},
                 nullptr,
                 0,
                 0,
                 0};
    walk_on<Scope>(walk);
}

template <class Scope>
SHMEMI_FAST int move_blocks(const char *call, shmem_team_t handle, shmemi_even_kind kind,
                            void *dest, const void *source, size_t nelems, size_t element, int root)
{
    const shmemi_team_view *view = view_of(call, handle);
    if (!view)
        return -1;
    const shmemi_level &team = view->levels[SHMEMI_WHOLE_TEAM];
    if ((unsigned)root >= (unsigned)team.members.size)
        fault(call, SHMEMI_FAULT_TEAM_PE, root, team.members.size);
    size_t nbytes = checked_bytes(call, nelems, element);
    size_t all = kind == SHMEMI_BROADCAST ? nbytes : checked_bytes(call, nbytes, team.members.size);
    check_buffer(call, dest, all);
    check_buffer(call, source, kind == SHMEMI_ALLTOALL ? all : nbytes);
    shmemi_even_job job = shmemi_even_job_for(
        &team, kind, {(char *)dest, (const char *)source, nbytes, 1, nbytes, nbytes}, root);
    if (nbytes && kind == SHMEMI_BROADCAST && !view->flat)
        broadcast_by_tree<Scope>(call, view, job);
    else if (nbytes)
        exchange_evenly<Scope, false>(call, view, job);
    return 0;
}

template <class Scope>
SHMEMI_FAST int broadcast(const char *call, shmem_team_t team, void *dest, const void *source,
                          size_t nelems, size_t element, int root)
{
    return move_blocks<Scope>(call, team, SHMEMI_BROADCAST, dest, source, nelems, element, root);
}

template <class Scope>
SHMEMI_FAST int fcollect(const char *call, shmem_team_t team, void *dest, const void *source,
                         size_t nelems, size_t element)
{
    return move_blocks<Scope>(call, team, SHMEMI_FCOLLECT, dest, source, nelems, element, 0);
}

template <class Scope>
SHMEMI_FAST int alltoall(const char *call, shmem_team_t team, void *dest, const void *source,
                         size_t nelems, size_t element)
{
    return move_blocks<Scope>(call, team, SHMEMI_ALLTOALL, dest, source, nelems, element, 0);
}

template <class Scope>
SHMEMI_FAST int alltoalls(const char *call, shmem_team_t handle, void *dest, const void *source,
                          ptrdiff_t dst, ptrdiff_t sst, size_t nelems, size_t element)
{
    const shmemi_team_view *view = view_of(call, handle);
    if (!view || nelems == 0)
        return view ? 0 : -1;
    const shmemi_level &team = view->levels[SHMEMI_WHOLE_TEAM];
    size_t all = checked_bytes(call, nelems, team.members.size);
    shmemi_copy block = {(char *)dest,
                         (const char *)source,
                         element,
                         nelems,
                         pitch_of(call, dst, 1, all, element),
                         pitch_of(call, sst, 1, all, element)};
    check_buffer(call, dest, extent_of(call, block.dest_pitch, all, element));
    check_buffer(call, source, extent_of(call, block.source_pitch, all, element));
    exchange_evenly<Scope, true>(call, view, shmemi_even_job_for(&team, SHMEMI_ALLTOALL, block, 0));
    return 0;
}

// Uneven exchanges

SHMEMI_FAST bool receives(const shmemi_uneven_job &job, int rank)
{
    return job.only_receiver < 0 || job.only_receiver == rank;
}

template <class Scope>
SHMEMI_FAST void send_runs(const char *call, const shmemi_team_view *view,
                           const shmemi_uneven_job &job)
{
    const shmemi_level &team = view->levels[SHMEMI_WHOLE_TEAM];
    if ((unsigned)(team.rank - job.first_sender) >= (unsigned)job.senders)
        return;
    bool per_rank = job.send_counts && job.only_receiver < 0;
    struct {
        shmemi_run run;
        int summed;
    } kept = {{0, job.send_counts ? job.send_counts[0] : job.count, 0}, 0};
    keep_in_memory(kept);
#pragma unroll 1
    for (int rank = Scope::rank(); rank < team.members.size; rank += Scope::size()) {
        for (; per_rank && kept.summed < rank; kept.run.count = job.send_counts[++kept.summed])
            kept.run.source_first = shmemi_add_counts(kept.run.source_first, kept.run.count);
        if (receives(job, rank))
            put<Thread>(call, &view->runs[team.rank - job.first_sender], &kept.run,
                        2 * sizeof(uint64_t), 1, shmemi_member(&team.members, rank));
    }
}

SHMEMI_RARE void place_runs(const char *call, const shmemi_team_view *view,
                            const shmemi_uneven_job &job)
{
    const shmemi_level &team = view->levels[SHMEMI_WHOLE_TEAM];
    bool is_first = job.only_sender >= 0 || job.first_sender == 0;
    uint64_t total = 0;
    if (receives(job, team.rank))
        total = view->head->received = shmemi_place_runs(&job, view->runs, job.recv_counts,
                                                         is_first ? 0 : view->head->received);
    if (job.status)
        *job.status = total > job.capacity ? -1 : 0;
    else if (total > job.capacity)
        fault(call, SHMEMI_FAULT_CAPACITY, total, job.capacity);
}

// Afterwards the area has the runs of the job's senders, with their places.
template <class Scope>
SHMEMI_FAST void announce_runs(const char *call, const shmemi_team_view *view,
                               const shmemi_uneven_job &job)
{
    Scope::sync();
    send_runs<Scope>(call, view, job);
    if (!view->flat)
        quiet_together<Scope>(call);
    sync_team<Scope>(call, view);
    if (Scope::rank() == 0)
        place_runs(call, view, job);
    Scope::sync();
}

template <class Scope>
SHMEMI_FAST void get_runs(const char *call, const shmemi_team_view *view,
                          const shmemi_uneven_job &job, Part part)
{
    const shmemi_level &team = view->levels[SHMEMI_WHOLE_TEAM];
#pragma unroll 1
    for (int i = 0; i < job.senders && receives(job, team.rank); i++) {
        int sender = (team.rank + (unsigned)i) % job.senders;
        const shmemi_run &run = view->runs[sender];
        if (run.count)
            get_part<Scope>(call, job.dest + run.dest_first * job.element,
                            job.source + checked_bytes(call, run.source_first, job.element),
                            run.count * job.element,
                            shmemi_member(&team.members, job.first_sender + sender), part);
    }
    if (!view->flat)
        quiet_together<Scope>(call);
}

template <class Scope>
SHMEMI_FAST int collect(const char *call, shmem_team_t handle, void *dest, const void *source,
                        size_t nelems, size_t element)
{
    const shmemi_team_view *view = view_of(call, handle);
    if (!view)
        return -1;
    check_buffer(call, source, checked_bytes(call, nelems, element));
    check_buffer(call, dest, dest != nullptr);
    // Each get checks that its own bytes end within the heap.
    size_t room = dest ? state().segment_limits[SHMEMI_DEVICE_HEAP] : 0;
    shmemi_uneven_job job = {(char *)dest,
                             (const char *)source,
                             room / element,
                             element,
                             nullptr,
                             nullptr,
                             nelems,
                             nullptr,
                             -1,
                             -1,
                             0,
                             0};
    keep_in_memory(job);
    while (shmemi_next_senders(&job, view)) {
        announce_runs<Scope>(call, view, job);
        get_runs<Scope>(call, view, job, {0, 1});
        sync_team<Scope>(call, view);
    }
    return 0;
}

} // namespace shmemi

#endif

/* Uneven exchanges from the host. Senders announce their runs, and each receiver gets those that
 * fit.
 */
#include "host/collective.h"
#include "host/cores.h"
#include "host/observe.h"
#include "host/transfer.h"

#include <shmem/shmemx.h>
#include <stdlib.h>

static bool sends(const shmemi_uneven_job *job, int rank)
{
    return job->only_sender < 0 || job->only_sender == rank;
}

static bool receives(const shmemi_uneven_job *job, int rank)
{
    return job->only_receiver < 0 || job->only_receiver == rank;
}

shmemi_uneven_job shmemi_describe_uneven(void *dest, size_t capacity, size_t *recv_counts,
                                         const void *source, const size_t *send_counts,
                                         size_t element, int only_sender, int only_receiver)
{
    return (shmemi_uneven_job){dest,
                               source,
                               capacity,
                               element,
                               recv_counts,
                               send_counts,
                               .only_sender = only_sender,
                               .only_receiver = only_receiver};
}

void shmemi_check_uneven(const shmemi_party *party, const shmemi_uneven_job *job, int root)
{
    const char *call = party->call;
    shmemi_check_root(party, root);
    if (job->element == 0)
        shmemi_die(call, "the element size is 0; pass one from 1");
    size_t room = shmemi_checked_bytes(call, job->capacity, job->element);
    if (sends(job, party->level.rank) && !job->send_counts)
        shmemi_die(call, "the send counts are NULL");
    if (room && receives(job, party->level.rank) && !job->dest)
        shmemi_misuse_null_buffer(call, room);
    if (room && receives(job, party->level.rank))
        shmemi_local_kind(call, job->dest, room);
}

shmemi_uneven_job shmemi_describe_collect(const shmemi_party *party, void *dest, const void *source,
                                          size_t nelems, size_t element)
{
    size_t room = 0;
    if (nelems)
        shmemi_checked_segment(party->call, source,
                               shmemi_checked_bytes(party->call, nelems, element));
    if (dest) {
        shmemi_segment_id segment = shmemi_checked_segment(party->call, dest, 1);
        room =
            shmemi_segment_size(&shmemi_state.segments[segment]) - shmemi_offset_in(segment, dest);
    }
    return (shmemi_uneven_job){dest,
                               source,
                               room / element,
                               element,
                               .count = nelems,
                               .only_sender = -1,
                               .only_receiver = -1};
}

static void copy_counts(const char *call, size_t *dest, const size_t *source, size_t count,
                        const size_t *users)
{
    bool on_gpu = shmemi_local_kind(call, users, count * sizeof *users) >= SHMEMI_ON_GPU;
    shmemi_copy_local(call, shmemi_plain_copy(dest, source, count * sizeof *users),
                      on_gpu ? users : NULL);
}

/* Gives every rank its count, and returns the checked bytes of the source. */
static size_t read_counts(const shmemi_party *party, const shmemi_uneven_job *job, size_t *counts)
{
    int size = party->level.members.size, given = shmemi_sends_apart(job) ? size : 1;
    counts[0] = job->count;
    if (job->send_counts)
        copy_counts(party->call, counts, job->send_counts, given, job->send_counts);
    uint64_t total = 0;
    for (int rank = 0; rank < given; rank++)
        total = shmemi_add_counts(total, counts[rank]);
    size_t nbytes = shmemi_checked_bytes(party->call, total, job->element);
    if (nbytes)
        shmemi_checked_segment(party->call, job->source, nbytes);
    return nbytes;
}

static void send_runs(const shmemi_party *party, const shmemi_uneven_job *job, shmemi_run *place,
                      const size_t *counts)
{
    bool apart = shmemi_sends_apart(job);
    shmemi_run run = {.source_at = shmemi_location_of(job->source)};
    for (int rank = 0; rank < party->level.members.size; rank++) {
        run.source_at += apart ? run.count * job->element : 0;
        run.count = counts[apart ? rank : 0];
        shmemi_transfer put = {
            SHMEMI_PUT,          shmemi_member(&party->level.members, rank),
            SHMEMI_HOST_CONTROL, .offset = shmemi_offset_in(SHMEMI_HOST_CONTROL, place),
            .local = &run,       .nbytes = offsetof(shmemi_run, dest_first)};
        if (receives(job, rank))
            shmemi_run_transfer(party->call, SHMEMI_DEFAULT_CTX, &put, true);
    }
    shmemi_quiet(party->call, SHMEMI_DEFAULT_CTX);
}

static void get_runs(const shmemi_party *party, const shmemi_uneven_job *job,
                     const shmemi_run *runs)
{
    for (int i = 0; i < job->senders; i++) {
        int sender = (int)((party->level.rank + (unsigned)i) % job->senders);
        const shmemi_run *run = &runs[sender];
        int pe = shmemi_member(&party->level.members, job->first_sender + sender);
        if (run->count == 0)
            continue;
        char *dest = job->dest + run->dest_first * job->element;
        const char *source = shmemi_address_at(run->source_at);
        if (dest != source || pe != shmemi_state.job.my_pe)
            shmemi_get_nbi(party->call, SHMEMI_DEFAULT_CTX, dest, source, run->count, job->element,
                           pe);
    }
    shmemi_quiet(party->call, SHMEMI_DEFAULT_CTX);
}

static shmemi_status exchange(shmemi_party *party, shmemi_uneven_job job, int root)
{
    const shmemi_team_view *view = shmemi_view_of(party->call, party->team);
    int me = party->level.rank, size = party->level.members.size;
    size_t *sent = shmemi_new(2 * (size_t)size, sizeof *sent), *received = sent + size;
    size_t sent_bytes = sends(&job, me) ? read_counts(party, &job, sent) : 0;
    uint64_t total = 0;
    party->purpose = shmemi_purpose_of(party->call, job.element, root);
    while (shmemi_next_senders(&job, view)) {
        if ((unsigned)(me - job.first_sender) < (unsigned)job.senders)
            send_runs(party, &job, &view->runs[me - job.first_sender], sent);
        shmemi_party_sync(party);
        if (receives(&job, me)) {
            total = shmemi_place_runs(&job, view->runs, received, total);
            for (int sender = 0; sender < job.senders; sender++)
                if (shmemi_run_overlaps(&job, view->runs, sender, me,
                                        shmemi_location_of(job.source), sent_bytes))
                    shmemi_die(party->call, SHMEMI_OVERLAPPING_BUFFERS, (uintptr_t)job.dest);
            get_runs(party, &job, view->runs);
        }
        shmemi_party_sync(party);
    }
    if (job.recv_counts && receives(&job, me))
        copy_counts(party->call, job.recv_counts, received, job.only_sender < 0 ? size : 1,
                    job.recv_counts);
    free(sent);
    return total <= job.capacity ? SHMEMI_OK
                                 : shmemi_fail(SHMEMI_TOO_SMALL_A_DEST, total, job.capacity);
}

int shmemi_collect(const char *call, shmem_team_t team, void *dest, const void *source,
                   size_t nelems, size_t element)
{
    shmemi_party party;
    if (!shmemi_party_of_team(call, team, &party))
        return -1;
    shmemi_require(
        call, exchange(&party, shmemi_describe_collect(&party, dest, source, nelems, element), 0));
    return 0;
}

static int uneven(const char *call, shmem_team_t team, shmemi_uneven_job job, int root)
{
    SHMEMI_OBSERVE(call, false);
    shmemi_party party;
    if (!shmemi_party_of_team(call, team, &party))
        return -1;
    shmemi_check_uneven(&party, &job, root);
    return shmemi_result_of(call, exchange(&party, job, root));
}

int shmemx_alltoallv(shmem_team_t team, void *dest, size_t capacity, size_t *recv_counts,
                     const void *source, const size_t *send_counts, size_t element_size)
{
    return uneven(__func__, team,
                  shmemi_describe_uneven(dest, capacity, recv_counts, source, send_counts,
                                         element_size, -1, -1),
                  0);
}

int shmemx_scatterv(shmem_team_t team, void *dest, size_t capacity, size_t *recv_count,
                    const void *source, const size_t *send_counts, size_t element_size, int PE_root)
{
    return uneven(__func__, team,
                  shmemi_describe_uneven(dest, capacity, recv_count, source, send_counts,
                                         element_size, PE_root, -1),
                  PE_root);
}

int shmemx_gatherv(shmem_team_t team, void *dest, size_t capacity, size_t *recv_counts,
                   const void *source, const size_t *send_count, size_t element_size, int PE_root)
{
    return uneven(__func__, team,
                  shmemi_describe_uneven(dest, capacity, recv_counts, source, send_count,
                                         element_size, -1, PE_root),
                  PE_root);
}

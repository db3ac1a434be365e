/* Collectives from the host that move equal blocks. Between two syncs each PE gets what it needs,
 * so nobody writes to another's buffer. */
#include "host/collective.h"
#include "host/cores.h"
#include "host/transfer.h"

bool shmemi_describe_even(const shmemi_party *party, shmemi_even_kind kind, void *dest,
                          const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems,
                          size_t element, int root, shmemi_even_job *job)
{
    const char *call = party->call;
    shmemi_check_root(party, root);
    if (nelems == 0)
        return false;
    size_t all = kind == SHMEMI_BROADCAST
                     ? nelems
                     : shmemi_checked_bytes(call, nelems, party->level.members.size);
    size_t gotten = kind == SHMEMI_SCATTER ? nelems : all;
    size_t offered = kind == SHMEMI_FCOLLECT || kind == SHMEMI_GATHER ? nelems : all;
    shmemi_copy block = {dest,
                         source,
                         element,
                         nelems,
                         shmemi_pitch_of(call, dst, 1, all, element),
                         shmemi_pitch_of(call, sst, 1, all, element)};
    if (kind != SHMEMI_GATHER || party->level.rank == root)
        shmemi_checked_segment(call, dest,
                               shmemi_extent_of(call, block.dest_pitch, gotten, element));
    shmemi_checked_segment(call, source,
                           shmemi_extent_of(call, block.source_pitch, offered, element));
    if (block.dest_pitch == element && block.source_pitch == element)
        block = shmemi_plain_copy(dest, source, nelems * element);
    *job = shmemi_even_job_for(&party->level, kind, block, root);
    return true;
}

/* Each PE starts at another sender. */
void shmemi_exchange_evenly(const shmemi_party *party, const shmemi_even_job *job)
{
    const shmemi_copy *block = &job->block;
    shmemi_party_sync(party, block->width * block->rows, job->first_sender);
    for (int i = 0; i < job->senders; i++) {
        int sender = (int)((party->level.rank + (unsigned)i) % job->senders);
        int pe = shmemi_member(&party->level.members, job->first_sender + sender);
        char *dest = block->dest + sender * job->dest_step;
        if (block->rows > 1)
            shmemi_ibget(party->call, SHMEMI_DEFAULT_CTX, dest, block->source,
                         (ptrdiff_t)block->dest_pitch, (ptrdiff_t)block->source_pitch, block->width,
                         block->rows, 1, pe);
        else if (dest != block->source || pe != shmemi_state.job.my_pe)
            shmemi_get_nbi(party->call, SHMEMI_DEFAULT_CTX, dest, block->source, block->width, 1,
                           pe);
    }
    shmemi_quiet(party->call, SHMEMI_DEFAULT_CTX);
    shmemi_party_sync(party, 0, 0);
}

/* A root that is not mapped by all would be a bottleneck. */
static void broadcast_by_tree(const shmemi_party *party, const shmemi_team_view *view,
                              const shmemi_even_job *job)
{
    const shmemi_copy *block = &job->block;
    if (party->level.rank == job->first_sender && block->dest != block->source)
        shmemi_get(party->call, SHMEMI_DEFAULT_CTX, block->dest, block->source, block->width, 1,
                   shmemi_state.job.my_pe);
    shmemi_run_pattern(party->call, view, (shmemi_phase){SHMEMI_WHOLE_TEAM, SHMEMI_SPREADING},
                       job->first_sender, block->dest, block->width, block->width, NULL);
}

static int even(const char *call, shmem_team_t handle, shmemi_even_kind kind, void *dest,
                const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, size_t element,
                int root)
{
    shmemi_party party;
    shmemi_even_job job;
    if (!shmemi_party_of_team(call, handle, &party))
        return -1;
    if (!shmemi_describe_even(&party, kind, dest, source, dst, sst, nelems, element, root, &job))
        return 0;
    if (kind == SHMEMI_BROADCAST && !shmemi_view_of(call, party.team)->flat)
        broadcast_by_tree(&party, &party.team->view, &job);
    else
        shmemi_exchange_evenly(&party, &job);
    return 0;
}

int shmemi_broadcast(const char *call, shmem_team_t team, void *dest, const void *source,
                     size_t nelems, size_t element, int root)
{
    return even(call, team, SHMEMI_BROADCAST, dest, source, 1, 1, nelems, element, root);
}

int shmemi_scatter(const char *call, shmem_team_t team, void *dest, const void *source,
                   size_t nelems, size_t element, int root)
{
    return even(call, team, SHMEMI_SCATTER, dest, source, 1, 1, nelems, element, root);
}

int shmemi_gather(const char *call, shmem_team_t team, void *dest, const void *source,
                  size_t nelems, size_t element, int root)
{
    return even(call, team, SHMEMI_GATHER, dest, source, 1, 1, nelems, element, root);
}

int shmemi_fcollect(const char *call, shmem_team_t team, void *dest, const void *source,
                    size_t nelems, size_t element)
{
    return even(call, team, SHMEMI_FCOLLECT, dest, source, 1, 1, nelems, element, 0);
}

int shmemi_alltoall(const char *call, shmem_team_t team, void *dest, const void *source,
                    size_t nelems, size_t element)
{
    return even(call, team, SHMEMI_ALLTOALL, dest, source, 1, 1, nelems, element, 0);
}

int shmemi_alltoalls(const char *call, shmem_team_t team, void *dest, const void *source,
                     ptrdiff_t dst, ptrdiff_t sst, size_t nelems, size_t element)
{
    return even(call, team, SHMEMI_ALLTOALL, dest, source, dst, sst, nelems, element, 0);
}

/* Alltoallv and its kin from the host. Senders announce their blocks, and each receiver gets those
 * that fit. Those from a source that is not symmetric come as messages.
 */
#include "host/coll/alltoallv.h"

#include "common/revocation.h"
#include "host/coll/buffers.h"
#include "host/coll/messages.h"
#include "host/rma/copy.h"
#include "host/rma/order.h"
#include "host/rma/rma.h"
#include "host/rma/transfer.h"
#include "host/team/barrier.h"
#include "host/team/matching.h"
#include "host/team/work_area.h"

#include <shmem/detail/overlap.h>
#include <shmem/shmemx.h>
#include <stdlib.h>

shmemi_alltoallv_args shmemi_describe_alltoallv(void *dest, size_t capacity, size_t *recv_counts,
                                                const void *source, const size_t *send_counts,
                                                size_t element, int only_sender, int only_receiver)
{
    return (shmemi_alltoallv_args){dest,
                                   source,
                                   capacity,
                                   element,
                                   recv_counts,
                                   send_counts,
                                   .only_sender = only_sender,
                                   .only_receiver = only_receiver};
}

void shmemi_check_alltoallv(const shmemi_pe_set *set, const shmemi_alltoallv_args *args, int root)
{
    const char *call = set->call;
    shmemi_check_root(set, root);
    if (args->element == 0)
        shmemi_die(call, "the element size is 0; pass one from 1");
    size_t room = shmemi_checked_bytes(call, args->capacity, args->element);
    if (shmemi_is_sender(args, set->level.rank) && !args->send_counts)
        shmemi_die(call, "the send counts are NULL");
    if (room && shmemi_is_receiver(args, set->level.rank) && !args->dest)
        shmemi_misuse_null_buffer(call, room);
    if (room && shmemi_is_receiver(args, set->level.rank))
        shmemi_local_kind(call, args->dest, room);
}

shmemi_alltoallv_args shmemi_describe_collect(const shmemi_pe_set *set, void *dest,
                                              const void *source, size_t nelems, size_t element)
{
    shmemi_segment_id segment = shmemi_segment_of(dest, 1);
    size_t room = !dest ? 0
                  : segment == SHMEMI_SEGMENTS
                      ? SIZE_MAX - (uintptr_t)dest
                      : shmemi_segment_size(&shmemi_state.segments[segment]) -
                            shmemi_offset_in(segment, dest);
    if (nelems)
        shmemi_checked_buffer(set->call, source, shmemi_checked_bytes(set->call, nelems, element));
    return (shmemi_alltoallv_args){dest,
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
static size_t read_counts(const shmemi_pe_set *set, const shmemi_alltoallv_args *args,
                          size_t *counts)
{
    int size = set->level.members.size, given = shmemi_sends_apart(args) ? size : 1;
    counts[0] = args->count;
    if (args->send_counts)
        copy_counts(set->call, counts, args->send_counts, given, args->send_counts);
    uint64_t total = 0;
    for (int rank = 0; rank < given; rank++)
        total = shmemi_add_counts(total, counts[rank]);
    size_t nbytes = shmemi_checked_bytes(set->call, total, args->element);
    if (nbytes)
        shmemi_checked_buffer(set->call, args->source, nbytes);
    return nbytes;
}

static uint64_t source_at_of(const shmemi_alltoallv_args *args)
{
    return args->sends_privately ? SHMEMI_AS_MESSAGE : shmemi_location_of(args->source);
}

static void send_blocks(const shmemi_pe_set *set, const shmemi_alltoallv_args *args,
                        shmemi_sent_block *place, const size_t *counts)
{
    bool apart = shmemi_sends_apart(args);
    shmemi_sent_block block = {.source_at = source_at_of(args)};
    for (int rank = 0; rank < set->level.members.size; rank++) {
        block.source_at += apart ? block.count * args->element : 0;
        block.count = counts[apart ? rank : 0];
        shmemi_transfer put = {
            SHMEMI_PUT,          shmemi_member(&set->level.members, rank),
            SHMEMI_HOST_CONTROL, .offset = shmemi_offset_in(SHMEMI_HOST_CONTROL, place),
            .local = &block,     .nbytes = offsetof(shmemi_sent_block, dest_first)};
        if (shmemi_is_receiver(args, rank))
            shmemi_run_transfer(set->call, SHMEMI_DEFAULT_CTX, &put, true);
    }
    shmemi_quiet(set->call, SHMEMI_DEFAULT_CTX);
}

static void get_sent_blocks(const shmemi_pe_set *set, const shmemi_alltoallv_args *args,
                            const shmemi_sent_block *blocks)
{
    for (int i = 0; i < args->senders; i++) {
        int sender = (int)((set->level.rank + (unsigned)i) % args->senders);
        const shmemi_sent_block *block = &blocks[sender];
        int pe = shmemi_member(&set->level.members, args->first_sender + sender);
        if (block->fitting == 0 || block->source_at & SHMEMI_AS_MESSAGE)
            continue;
        char *dest = args->dest + block->dest_first * args->element;
        const char *source = shmemi_address_at(block->source_at);
        if (dest != source || pe != shmemi_state.job.my_pe)
            shmemi_get_nbi(set->call, SHMEMI_DEFAULT_CTX, dest, source, block->count, args->element,
                           pe);
    }
    shmemi_quiet(set->call, SHMEMI_DEFAULT_CTX);
}

static void run_block_messages(const shmemi_pe_set *set, const shmemi_alltoallv_args *args,
                               const size_t *counts)
{
    shmemi_message messages[SHMEMI_MOST_MESSAGES];
    int all = 2 * set->level.members.size, count = (int)shmemi_min(all, SHMEMI_MOST_MESSAGES);
    for (int first = 0; first < all; first += count) {
        for (int i = 0; i < count; i++)
            messages[i] = shmemi_block_message(&set->team->desc, args, counts, first + i);
        shmemi_run_messages(set, messages, count);
    }
}

static shmemi_status exchange(shmemi_pe_set *set, shmemi_alltoallv_args args, int root)
{
    const shmemi_team_desc *desc = shmemi_team_desc_of(set->call, set->team);
    int me = set->level.rank, size = set->level.members.size;
    size_t *sent = shmemi_new(2 * (size_t)size, sizeof *sent), *received = sent + size;
    size_t sent_bytes = shmemi_is_sender(&args, me) ? read_counts(set, &args, sent) : 0;
    args.sends_privately = sent_bytes && shmemi_segment_of(args.source, 1) == SHMEMI_SEGMENTS;
    uint64_t total = 0;
    set->signature = shmemi_signature_of(set->call, args.element, root);
    while (!shmemi_job_status() && shmemi_next_senders(&args, desc)) {
        if ((unsigned)(me - args.first_sender) < (unsigned)args.senders)
            send_blocks(set, &args, &desc->blocks[me - args.first_sender], sent);
        shmemi_pe_set_sync(set);
        if (shmemi_job_status())
            break;
        if (shmemi_is_receiver(&args, me)) {
            total = shmemi_place_blocks(&args, desc->blocks, received, total);
            for (int sender = 0; sender < args.senders; sender++)
                if (shmemi_sent_block_overlaps(&args, desc->blocks, sender, me, source_at_of(&args),
                                               sent_bytes))
                    shmemi_die(set->call, SHMEMI_OVERLAPPING_BUFFERS, (uintptr_t)args.dest);
            get_sent_blocks(set, &args, desc->blocks);
        }
        run_block_messages(set, &args, sent);
        shmemi_pe_set_sync(set);
    }
    if (args.recv_counts && shmemi_is_receiver(&args, me))
        copy_counts(set->call, args.recv_counts, received, args.only_sender < 0 ? size : 1,
                    args.recv_counts);
    free(sent);
    return total <= args.capacity ? SHMEMI_OK
                                  : shmemi_fail(SHMEMI_TOO_SMALL_A_DEST, total, args.capacity);
}

int shmemi_collect(const char *call, shmem_team_t team, void *dest, const void *source,
                   size_t nelems, size_t element)
{
    shmemi_pe_set set;
    if (!shmemi_pe_set_of_team(call, team, &set))
        return -1;
    shmemi_require(call,
                   exchange(&set, shmemi_describe_collect(&set, dest, source, nelems, element), 0));
    return shmemi_collective_ends(call);
}

static int alltoallv(const char *call, shmem_team_t team, shmemi_alltoallv_args args, int root)
{
    SHMEMI_PROFILE(call, false);
    shmemi_pe_set set;
    if (!shmemi_pe_set_of_team(call, team, &set))
        return -1;
    shmemi_check_alltoallv(&set, &args, root);
    int result = shmemi_result_of(call, exchange(&set, args, root));
    return result ? result : shmemi_collective_ends(call);
}

int shmemx_alltoallv(shmem_team_t team, void *dest, size_t capacity, size_t *recv_counts,
                     const void *source, const size_t *send_counts, size_t element_size)
{
    return alltoallv(__func__, team,
                     shmemi_describe_alltoallv(dest, capacity, recv_counts, source, send_counts,
                                               element_size, -1, -1),
                     0);
}

int shmemx_scatterv(shmem_team_t team, void *dest, size_t capacity, size_t *recv_count,
                    const void *source, const size_t *send_counts, size_t element_size, int PE_root)
{
    return alltoallv(__func__, team,
                     shmemi_describe_alltoallv(dest, capacity, recv_count, source, send_counts,
                                               element_size, PE_root, -1),
                     PE_root);
}

int shmemx_gatherv(shmem_team_t team, void *dest, size_t capacity, size_t *recv_counts,
                   const void *source, const size_t *send_count, size_t element_size, int PE_root)
{
    return alltoallv(__func__, team,
                     shmemi_describe_alltoallv(dest, capacity, recv_counts, source, send_count,
                                               element_size, -1, PE_root),
                     PE_root);
}

/* The host's executor of message.h. It takes all messages and lanes in turn, so none holds up
 * another. */
#include "host/coll/messages.h"

#include "common/revocation.h"
#include "host/coll/buffers.h"
#include "host/job/check.h"
#include "host/job/profile.h"
#include "host/progress/progress.h"
#include "host/rma/control_rma.h"
#include "host/team/barrier.h"
#include "host/team/matching.h"
#include "host/team/work_area.h"

typedef struct {
    const shmemi_pe_set *set;
    const shmemi_team_desc *desc;
    const shmemi_message *message;
    shmemi_buffer buffer;
    int lane, index, count;
} in_lane;

static void tell(const in_lane *at, void *words, const void *source, size_t nbytes, uint64_t *flag,
                 size_t moved)
{
    const shmemi_message *message = at->message;
    uint64_t number = shmemi_count_piece(shmemi_pair_with(at->desc, message->rank, at->lane),
                                         message->sends, moved);
    if (shmemi_control_put(at->set->call, words, source, nbytes, flag, number,
                           shmemi_member(&at->set->level.members, message->rank)))
        shmemi_progress_drive(NULL);
}

static void send_piece(const in_lane *at)
{
    const shmemi_team_on_gpu *gpu = &at->set->team->gpu;
    shmemi_range rest = shmemi_rest_of(at->desc, at->message, at->lane);
    shmemi_buffer source = shmemi_buffer_at(at->buffer, rest.first);
    if (shmemi_segment_of(at->buffer.start, 1) > SHMEMI_DEVICE_HEAP) {
        bool on_gpu = source.on_gpu && gpu->staging;
        size_t room = shmemi_message_room(
            at->desc, on_gpu ? gpu->staging_bytes : shmemi_buffer_bytes(at->desc), at->count);
        char *area =
            (on_gpu ? gpu->staging : at->desc->buffers) + (at->lane * at->count + at->index) * room;
        rest.count = shmemi_min(rest.count, room);
        shmemi_copy_in(at->set->call, area, source, rest.count);
        source.start = area;
    }
    struct shmemi_piece piece = {shmemi_offered_location(source.start), rest.count,
                                 at->message->nbytes};
    shmemi_pair *there = shmemi_pair_with(at->desc, at->set->level.rank, at->lane);
    tell(at, &there->piece, &piece, sizeof piece, &there->posted, rest.count);
}

static void receive_piece(const in_lane *at)
{
    const shmemi_message *message = at->message;
    struct shmemi_piece piece = shmemi_pair_with(at->desc, message->rank, at->lane)->piece;
    int pe = shmemi_member(&at->set->level.members, message->rank);
    bool is_good = !shmemi_job_status();
    if (is_good && piece.total != message->nbytes)
        shmemi_misuse_message_size(at->set->call, pe, piece.total, message->nbytes);
    if (is_good && message->buffer && piece.nbytes)
        shmemi_get_from(
            at->set->call,
            shmemi_buffer_at(at->buffer, shmemi_rest_of(at->desc, message, at->lane).first),
            piece.source_at, piece.nbytes, pe, true);
    tell(at, NULL, NULL, 0, &shmemi_pair_with(at->desc, at->set->level.rank, at->lane)->taken,
         piece.nbytes);
}

/* Returns the furthest from finished of its lanes' states. */
static shmemi_message_state advance(in_lane *at)
{
    shmemi_message_state most = SHMEMI_FINISHED;
    for (at->lane = 0; at->message->rank >= 0 && at->lane < (int)at->desc->pair_lanes; at->lane++) {
        shmemi_message_state state = shmemi_state_of(at->desc, at->message, at->lane);
        if (state == SHMEMI_READY)
            (at->message->sends ? send_piece : receive_piece)(at);
        most = shmemi_max(most, state);
    }
    return most;
}

static void run_messages(const shmemi_pe_set *set, const shmemi_team *recorded,
                         const shmemi_message *messages, int count)
{
    const shmemi_team_desc *desc = shmemi_team_desc_of(set->call, set->team);
    in_lane runs[SHMEMI_MOST_MESSAGES];
    for (int i = 0; i < count; i++) {
        runs[i] = (in_lane){set, desc, &messages[i], .index = i, .count = count};
        if (messages[i].rank >= 0 && desc->pair_lanes == 0)
            shmemi_misuse_small_area(set->call, set->level.members.size);
        if (messages[i].buffer && messages[i].nbytes)
            runs[i].buffer =
                shmemi_checked_buffer(set->call, messages[i].buffer, messages[i].nbytes);
    }
    shmemi_member_wait wait = shmemi_wait_for_member(set->call, recorded, -1, desc->flat);
    for (shmemi_message_state most = SHMEMI_READY;
         most != SHMEMI_FINISHED && !shmemi_job_status();) {
        int awaited = -1;
        most = SHMEMI_FINISHED;
        for (int i = 0; i < count; i++) {
            shmemi_message_state state = advance(&runs[i]);
            if (state == SHMEMI_WAITING)
                awaited = shmemi_member(&set->level.members, messages[i].rank);
            most = shmemi_max(most, state);
        }
        if (most == SHMEMI_WAITING && awaited == wait.wait.pe) {
            shmemi_member_wait_turn(&wait);
        } else {
            shmemi_member_wait_end(&wait);
            wait = shmemi_wait_for_member(set->call, recorded, awaited, desc->flat);
        }
    }
    for (int i = 0; i < count; i++)
        for (int lane = 0; messages[i].rank >= 0 && lane < (int)desc->pair_lanes; lane++)
            shmemi_pair_with(desc, messages[i].rank, lane)->moved[messages[i].sends] = 0;
}

void shmemi_run_messages(const shmemi_pe_set *set, const shmemi_message *messages, int count)
{
    run_messages(set, set->team, messages, count);
}

static void check_pair(const char *call, const shmemi_message *one, const shmemi_message *other)
{
    if (one->sends == other->sends && one->rank == other->rank)
        shmemi_die(call, "there are two %s PE %d of the team; make them in two calls",
                   one->sends ? "sends to" : "receives from", one->rank);
    if (!(one->sends && other->sends) && one->nbytes && other->nbytes &&
        shmemi_overlap(one->buffer, one->nbytes, other->buffer, other->nbytes))
        shmemi_die(call,
                   "the buffers at %p and %p overlap, and one is received into; keep them apart",
                   (void *)one->buffer, (void *)other->buffer);
}

int shmemi_describe_messages(const shmemi_pe_set *set, const shmemx_message_t *sends,
                             int send_count, const shmemx_message_t *receives, int receive_count,
                             shmemi_message messages[SHMEMI_MOST_MESSAGES])
{
    if (send_count < 0 || receive_count < 0 || send_count > SHMEMI_MOST_MESSAGES - receive_count)
        shmemi_die(set->call,
                   "there are %d sends and %d receives; one call takes from 0 to %d in all",
                   send_count, receive_count, SHMEMI_MOST_MESSAGES);
    if ((send_count && !sends) || (receive_count && !receives))
        shmemi_die(set->call, "a list of messages is NULL, but its count is not 0");
    for (int i = 0; i < send_count + receive_count; i++) {
        const shmemx_message_t *given = i < send_count ? &sends[i] : &receives[i - send_count];
        messages[i] =
            (shmemi_message){given->buffer, given->nbytes, given->pe, .sends = i < send_count};
        shmemi_check_root(set, given->pe);
        if (given->nbytes && !given->buffer)
            shmemi_misuse_null_buffer(set->call, given->nbytes);
        for (int before = 0; before < i; before++)
            check_pair(set->call, &messages[before], &messages[i]);
    }
    return send_count + receive_count;
}

static int send_and_receive(const char *call, shmem_team_t team, const shmemx_message_t *sends,
                            int send_count, const shmemx_message_t *receives, int receive_count)
{
    SHMEMI_PROFILE(call, false);
    shmemi_pe_set set;
    shmemi_message messages[SHMEMI_MOST_MESSAGES];
    if (!shmemi_pe_set_of_team(call, team, &set))
        return -1;
    int count =
        shmemi_describe_messages(&set, sends, send_count, receives, receive_count, messages);
    if (shmemi_swap_relaxed(&set.team->is_sending, 1))
        shmemi_die(call, "another thread is sending or receiving on this team; make all messages "
                         "in one shmemx_sendrecv, or give each thread a team");
    atomic_thread_fence(memory_order_acquire);
    /* The other members make no call, so it is not among the team's. */
    shmemi_call_signature signature =
        shmemi_signature_of(call, SHMEMI_OF_MESSAGES, shmemi_state.job.my_pe);
    shmemi_begin_exchange(NULL, &signature);
    run_messages(&set, NULL, messages, count);
    shmemi_store_release(&set.team->is_sending, 0);
    return shmemi_collective_ends(call);
}

int shmemx_sendrecv(shmem_team_t team, const shmemx_message_t *sends, int send_count,
                    const shmemx_message_t *receives, int receive_count)
{
    return send_and_receive(__func__, team, sends, send_count, receives, receive_count);
}

int shmemx_send(shmem_team_t team, const void *source, size_t nbytes, int pe)
{
    return send_and_receive(__func__, team, &(shmemx_message_t){(void *)source, nbytes, pe}, 1,
                            NULL, 0);
}

int shmemx_recv(shmem_team_t team, void *dest, size_t nbytes, int pe)
{
    return send_and_receive(__func__, team, NULL, 0, &(shmemx_message_t){dest, nbytes, pe}, 1);
}

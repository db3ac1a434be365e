#include "transport/ucx/notes.h"

#include "common/descriptors.h"
#include "transport/ucx/cards.h"
#include "transport/ucx/channel.h"
#include "transport/ucx/mute.h"
#include "transport/ucx/pinning.h"
#include "transport/ucx/variables.h"

#include <stdlib.h>

/* UCX crashes if it finds none, and the program needs some too. */
#define LEAST_SPARE_DESCRIPTORS 64

typedef struct note {
    LIST_ENTRY(note) sending;
    shmemi_job_key key;
    char bytes[];
} note;

static struct {
    shmemi_channel *channel;
    ucp_ep_h *connections; /* by PE */
    LIST_HEAD(, note) sending;
} notes;

static bool open_worker(void)
{
    shmemi_change_export(SHMEMI_NONBLOCKING_CONNECT, "y");
    shmemi_shorten_queues(true);
    shmemi_status status = shmemi_may_pin_worker() || shmemi_channel_open(&notes.channel);
    shmemi_shorten_queues(false);
    if (status == SHMEMI_OK)
        notes.connections = shmemi_new(shmemi_transport.config.n_pes, sizeof(ucp_ep_h));
    return status == SHMEMI_OK;
}

static ucp_ep_h connection_to(int pe)
{
    if (notes.channel && notes.connections[pe])
        return notes.connections[pe];
    if (shmemi_spare_descriptors() < LEAST_SPARE_DESCRIPTORS || (!notes.channel && !open_worker()))
        return NULL;
    shmemi_connect(notes.channel->worker, pe, &notes.connections[pe], &(bool){false});
    return notes.connections[pe];
}

static void on_sent(void *request, ucs_status_t status, void *sent)
{
    (void)status;
    LIST_REMOVE((note *)sent, sending);
    free(sent);
    ucp_request_free(request);
}

static void send_on(ucp_ep_h connection, const void *bytes, size_t nbytes)
{
    note *copy = shmemi_new(1, sizeof *copy + nbytes);
    copy->key = shmemi_transport.key;
    memcpy(copy->bytes, bytes, nbytes);
    ucp_request_param_t params = {
        .op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA |
                        UCP_OP_ATTR_FIELD_FLAGS | UCP_OP_ATTR_FIELD_MEMORY_TYPE,
        .flags = UCP_AM_SEND_FLAG_EAGER,
        .cb.send = on_sent,
        .user_data = copy,
        .memory_type = UCS_MEMORY_TYPE_HOST,
    };
    void *request = ucp_am_send_nbx(connection, WIRE_NOTE_AM_ID, NULL, 0, &copy->key,
                                    sizeof copy->key + nbytes, &params);
    if (UCS_PTR_IS_PTR(request))
        LIST_INSERT_HEAD(&notes.sending, copy, sending);
    else
        free(copy);
}

/* The PE may be dead, so UCX is to say nothing of errors. */
void shmemi_transport_send_note(int pe, const void *bytes, size_t nbytes)
{
    shmemi_mute_ucx();
    ucp_ep_h connection = connection_to(pe);
    if (connection)
        send_on(connection, bytes, nbytes);
    shmemi_unmute_ucx();
}

bool shmemi_transport_push_notes(void)
{
    if (!notes.channel)
        return true;
    shmemi_mute_ucx();
    while (ucp_worker_progress(notes.channel->worker))
        continue;
    shmemi_unmute_ucx();
    return LIST_EMPTY(&notes.sending);
}

void shmemi_notes_close(void)
{
    if (!notes.channel)
        return;
    shmemi_mute_ucx();
    shmemi_channel_close(notes.channel);
    shmemi_unmute_ucx();
    for (note *unsent, *next = LIST_FIRST(&notes.sending); (unsent = next);) {
        next = LIST_NEXT(unsent, sending);
        free(unsent);
    }
    free(notes.connections);
    memset(&notes, 0, sizeof notes);
}

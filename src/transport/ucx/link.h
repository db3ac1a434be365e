/* The transport's own structures.
 *
 * A link joins one channel to one PE's server, and has the same shape at both ends: transfers leave
 * in order through outbound.c, and messages are applied in order by inbound.c. Large transfers of
 * memory that RDMA reaches take their turn in that order but travel by UCP put and get, in
 * direct.c.
 *
 * Everything here is used under the channel's lock.
 */
#ifndef SHMEMI_LINK_H
#define SHMEMI_LINK_H

#include "transport/transport.h"
#include "transport/ucx/wire.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>
#include <ucp/api/ucp.h>

#define LINK_NONE UINT64_MAX
#define LINK_PIECES 32
#define LINK_WORK "network transfer"

typedef struct link_op {
    STAILQ_ENTRY(link_op) next;
    uint64_t number; /* from 1, in the order of submission */
    wire_kind kind;
    shmemi_transfer transfer;
    size_t moved;  /* bytes sent or received */
    size_t staged; /* bytes of a source on the GPU that are on their way to the host */
    bool fenced, untracked, direct, rendezvous;
    uint64_t ticket;   /* of a get's last write to the GPU, or of the atomic that a reply awaits */
    uint64_t fetched;  /* what that atomic found */
    unsigned requests; /* of UCP's, unfinished */
} link_op;

typedef STAILQ_HEAD(, link_op) link_op_queue;

typedef struct {
    void *payload; /* the source, or at the receiver UCX's descriptor; NULL in an eager message */
    size_t nbytes;
    link_op *sender;
    void *receive; /* UCP's request */
} link_rendezvous;

typedef struct link_message {
    SLIST_ENTRY(link_message) next;
    shmemi_channel *channel;
    int pe;
    uint64_t sequence;
    size_t used, nbytes; /* `used` is how far it has been filled, or applied */
    link_rendezvous rendezvous;
    char bytes[];
} link_message;

typedef SLIST_HEAD(, link_message) link_message_list;

typedef struct {
    const char *bytes;
    size_t nbytes, sent;
    uint64_t ticket;
} link_piece;

typedef struct {
    link_op_queue queue;
    link_message *batch; /* being filled; its sequence is `sent` + 1 */
    uint64_t sent, acked, asked;
    uint64_t first_put[WIRE_WINDOW]; /* per unacknowledged message; 0 if it has none to track */
    uint64_t last_put_sequence;
    uint64_t fenced_sequence; /* a direct transfer must not overtake messages up to here */
    bool fence_due;           /* for the next record */
    link_piece pieces[LINK_PIECES];
    unsigned first_piece, piece_count;
    size_t staged_bytes;
} link_outbound;

/* The stager's two kinds. 0 where there is nothing to wait for. */
typedef struct {
    uint64_t write, entry;
} gpu_tickets;

typedef struct {
    link_message_list backlog; /* by sequence: early, or held up by the GPU */
    uint64_t applied;          /* messages whose records have all been started */
    uint64_t settled;          /* and finished */
    uint64_t reported, wanted;
    gpu_tickets awaited[WIRE_WINDOW]; /* what each applied message waits for to settle */
    gpu_tickets latest;
    uint64_t fenced_entry; /* the latest before a fence */
    bool fence_due;        /* for the next entry */
    unsigned words_in_a_row;
    bool continues;
    link_op_queue gets;    /* sent, and awaiting replies */
    link_op_queue landing; /* answered, and on their way to the GPU */
} link_inbound;

typedef struct link_key {
    SLIST_ENTRY(link_key) next;
    shmemi_segment_id segment;
    wire_key range;
    ucp_rkey_h rkey;
} link_key;

typedef struct {
    SLIST_HEAD(, link_key) keys;
    bool key_requested;
    link_op_queue running;
    /* The oldest put that no flush covers yet, and the oldest that the running flush covers. */
    uint64_t unflushed, flushing;
    void *flush;
    /* The oldest that is flushed, but whose target has not been told to show it to kernels. */
    uint64_t unshown;
    uint64_t last_to_gpu;
} link_direct;

typedef struct shmemi_link {
    SLIST_ENTRY(shmemi_link) next_of_pe, next_busy, next_unsettled;
    shmemi_channel *channel;
    ucp_ep_h endpoint;
    int pe;
    uint32_t opener_channel;
    bool opened_here, busy, unsettled, takes_rma;
    uint64_t last_progress; /* or when it got work, by shmemi_awake_ns() */
    uint64_t submitted, fences_seen;
    uint64_t wanted;       /* someone waits for the completion of transfers up to this number */
    uint64_t quiet_number; /* and a quiet does up to this one */
    link_outbound out;
    link_inbound in;
    link_direct direct;
} shmemi_link;

typedef SLIST_HEAD(, shmemi_link) link_list;

struct shmemi_channel {
    pthread_mutex_t lock;
    ucp_worker_h worker;
    uint32_t id;
    link_list *links_by_pe;
    link_list busy;      /* links with something to do at the next poll */
    link_list unsettled; /* links with transfers that no quiet covers yet */
    link_message_list spare_messages;
    link_op *spare_op; /* keeps the allocator out of a round trip */
    unsigned spare_count, sends_running;
    bool moved;
    uint64_t last_progress; /* of any link that it opened */
    atomic_uint_fast64_t fences, quiets_started, quiets_done;
    atomic_uint op_count;
    atomic_bool has_unsettled, attended;
};

typedef struct {
    shmemi_transport_config config;
    ucp_context_h context;
    shmemi_job_key key;
    bool takes_rma, uses_tcp;
    const shmemi_stager *stager;
    atomic_bool gpu_direct;
} transport_state;

extern transport_state shmemi_transport;

/* link.c */
shmemi_link *shmemi_link_to(shmemi_channel *channel, int pe);
/* NULL if this channel has never sent to that PE. */
shmemi_link *shmemi_link_if_open(shmemi_channel *channel, int pe);
/* The link that a message belongs to. */
shmemi_link *shmemi_link_from(shmemi_channel *channel, const wire_header *header);
void shmemi_link_close(shmemi_link *link);
void shmemi_link_mark_busy(shmemi_link *link);
void shmemi_link_note_progress(shmemi_link *link);
/* Its contents are undefined. */
link_op *shmemi_link_new_op(shmemi_link *link);
/* The link frees the op when it retires it. */
void shmemi_link_enqueue(shmemi_link *link, link_op *op);
/* Frees the first of the queue. */
void shmemi_link_retire(shmemi_link *link, link_op_queue *queue);
/* The lowest number that is not released, or not complete; LINK_NONE if all are. */
uint64_t shmemi_link_first_held(const shmemi_link *link);
uint64_t shmemi_link_first_open(const shmemi_link *link);
/* Returns whether the link needs another poll. */
bool shmemi_link_advance(shmemi_link *link);
void shmemi_link_check(const shmemi_link *link, ucs_status_t status, const char *action);

/* outbound.c */
bool shmemi_rendezvous_suits(const shmemi_transfer *transfer);
/* Puts the whole transfer into the batch if it can go there at once. */
bool shmemi_outbound_batch(shmemi_link *link, link_op *op);
void shmemi_outbound_advance(shmemi_link *link);
uint64_t shmemi_outbound_first_unacked(const shmemi_link *link);

/* message.c */
/* Room for a record with up to *nbytes of payload but at least `least`, or NULL if the window is
 * full. The caller writes the payload there. */
char *shmemi_message_append(shmemi_link *link, wire_record record, size_t least, size_t *nbytes);
/* Sends the batch or, without one, a bare header. */
void shmemi_message_send(shmemi_link *link, bool want_ack);

/* inbound.c */
/* Returns false if the message is dropped. */
bool shmemi_inbound_receive(shmemi_channel *channel, const char *bytes, size_t nbytes,
                            link_rendezvous rendezvous, ucp_ep_h reply_endpoint);
void shmemi_inbound_advance(shmemi_link *link);
bool shmemi_inbound_owes_ack(const shmemi_link *link);

/* apply.c */
_Noreturn void shmemi_refuse(int pe, const char *what);
/* False, having done nothing, if the record must wait for the GPU. `rest` bytes of its message
 * follow it. */
bool shmemi_apply_record(shmemi_link *link, const wire_record *record, const char *payload,
                         size_t rest);
/* Where a rendezvous' payload goes, or NULL if it must wait for the GPU. */
char *shmemi_apply_rendezvous(shmemi_link *link, const wire_record *record, size_t nbytes);
void shmemi_finish_rendezvous(shmemi_link *link, const wire_record *record, size_t nbytes);

/* landing.c. Those that start something return false, having done nothing, if they must wait. */
bool shmemi_gpu_has_done(gpu_tickets tickets);
/* Comes first for every record, and may be repeated. */
void shmemi_landing_note(shmemi_link *link, const wire_record *record);
/* Whether all earlier records have gone far enough that this one cannot pass them. */
bool shmemi_landing_is_next(shmemi_link *link, const wire_record *record);
bool shmemi_land_bytes(shmemi_link *link, const wire_record *record, char *dest, shmemi_rows rows,
                       const char *bytes, size_t nbytes, size_t rest);
bool shmemi_land_packets(shmemi_link *link, shmemi_packet *dest, const char *bytes, size_t nbytes,
                         uint32_t flag);
/* `result` may be NULL. */
bool shmemi_land_atomic(shmemi_link *link, const wire_record *record, void *word,
                        shmemi_atomic_request request, uint64_t *result);

/* direct.c */
bool shmemi_direct_suits(const shmemi_link *link, const shmemi_transfer *transfer);
/* Starts as much as it has keys for; false if a key is missing. */
bool shmemi_direct_start(shmemi_link *link, link_op *op);
void shmemi_direct_add_key(shmemi_link *link, shmemi_segment_id segment, const char *payload);
void shmemi_direct_start_flush(shmemi_link *link);
void shmemi_direct_advance(shmemi_link *link);
uint64_t shmemi_direct_first_unflushed(const shmemi_link *link);

/* registry.c */
/* The payload of a WIRE_KEY that covers the offset. It stays valid until that is unregistered. */
void *shmemi_registry_key(shmemi_segment_id id, uint64_t offset, size_t *nbytes);
/* The registration of that GPU address and how many bytes it has from there on, or NULL. */
ucp_mem_h shmemi_registry_gpu_handle(const void *address, size_t *nbytes);
void shmemi_registry_close(void);

#endif

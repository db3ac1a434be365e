/* The transport's own structures.
 *
 * An endpoint joins one channel to one PE's server, and has the same shape at both ends: transfers
 * leave in order through outbound.c, and messages are applied in order by inbound.c.
 * Transfers of memory that RDMA reaches take their turn in that order but travel by UCP put and
 * get, in direct.c.
 *
 * Everything here is used under the channel's lock.
 */
#ifndef SHMEMI_UCX_EP_H
#define SHMEMI_UCX_EP_H

#include "transport/ucx/keys.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>
#include <ucp/api/ucp.h>

#define EP_NONE UINT64_MAX
#define EP_PIECES 32
#define EP_WORK "network transfer"

typedef struct ep_op {
    STAILQ_ENTRY(ep_op) next;
    uint64_t number; /* from 1, in the order of submission */
    wire_kind kind;
    shmemi_transfer transfer;
    size_t moved;  /* bytes sent or received */
    size_t staged; /* bytes of a source on the GPU that are on their way to the host */
    bool fenced, untracked, direct, rendezvous;
    bool to_gpu;       /* of a reply */
    bool may_change;   /* a reply's source is control words, which this PE may be rewriting */
    size_t keyed;      /* bytes of a direct transfer whose keys are known */
    ucp_mem_h pinned;  /* its buffer in host memory, if we have registered that */
    uint64_t ticket;   /* of a get's last write to the GPU, or of the atomic that a reply awaits */
    uint64_t fetched;  /* what that atomic found */
    unsigned requests; /* of UCP's, unfinished */
} ep_op;

typedef STAILQ_HEAD(, ep_op) ep_op_queue;

typedef struct {
    void *payload; /* the source, or at the receiver UCX's descriptor; NULL in an eager message */
    size_t nbytes;
    ep_op *sender; /* NULL if the source is a piece of the stager's */
    char *dest;
    void *receive; /* UCP's request */
} ep_rendezvous;

typedef struct ep_message {
    SLIST_ENTRY(ep_message) next;
    LIST_ENTRY(ep_message) sending;
    struct shmemi_ep *ep; /* of one that is being sent */
    uint64_t sequence;
    size_t used, nbytes; /* `used` is how far it has been filled, or applied */
    ep_rendezvous rendezvous;
    char bytes[];
} ep_message;

typedef SLIST_HEAD(, ep_message) ep_message_list;

typedef struct {
    const char *bytes;
    size_t nbytes, sent;
    uint64_t ticket;
} ep_piece;

typedef struct {
    ep_op_queue queue;
    ep_message *batch; /* being filled; its sequence is `sent` + 1 */
    uint64_t sent, acked, asked;
    uint64_t first_put[WIRE_WINDOW]; /* per unacknowledged message; 0 if it has none to track */
    uint64_t last_put_sequence;
    uint64_t fenced_sequence; /* a direct transfer must not overtake messages up to here */
    bool fence_due;           /* for the next record */
    ep_piece pieces[EP_PIECES];
    unsigned first_piece, piece_count;
    size_t staged_bytes;
} ep_outbound;

/* The stager's two kinds. 0 where there is nothing to wait for. */
typedef struct {
    uint64_t write, entry;
} gpu_tickets;

typedef struct {
    ep_message_list backlog; /* by sequence: early, or held up by the GPU */
    uint64_t applied;        /* messages whose records have all been started */
    uint64_t settled;        /* and finished */
    uint64_t reported, wanted;
    gpu_tickets awaited[WIRE_WINDOW]; /* what each applied message waits for to settle */
    gpu_tickets latest;
    uint64_t fenced_entry; /* the latest before a fence */
    bool fence_due;        /* for the next entry */
    unsigned words_in_a_row;
    bool continues;
    ep_op_queue gets;    /* sent, and awaiting replies */
    ep_op_queue landing; /* answered, and on their way to the GPU */
} ep_inbound;

typedef struct {
    ep_keys keys;
    bool key_requested;
    shmemi_segment_id asked_segment;
    uint64_t asked_offset;
    ep_op_queue running;
    /* The oldest put that no flush covers yet, and the oldest that the running flush covers. */
    uint64_t unflushed, flushing;
    void *flush;
    /* The oldest that is flushed, but whose target has not been told to show it to kernels. */
    uint64_t unshown;
    uint64_t last_to_gpu;
} ep_direct;

typedef struct shmemi_ep {
    SLIST_ENTRY(shmemi_ep) next_of_pe, next_busy, next_unsettled;
    shmemi_channel *channel;
    ucp_ep_h ucp_ep;
    int pe;
    uint32_t opener_channel;
    bool opened_here, busy, unsettled, takes_rma;
    uint64_t last_progress; /* or when it got work, by shmemi_awake_ns() */
    uint64_t submitted, fences_seen;
    uint64_t wanted;       /* someone waits for the completion of transfers up to this number */
    uint64_t quiet_number; /* and a quiet does up to this one */
    ep_outbound out;
    ep_inbound in;
    ep_direct direct;
} shmemi_ep;

typedef SLIST_HEAD(, shmemi_ep) ep_list;

struct shmemi_channel {
    pthread_mutex_t lock;
    ucp_worker_h worker;
    uint32_t id;
    ep_list *eps_by_pe;
    ep_list busy;      /* endpoints with something to do at the next poll */
    ep_list unsettled; /* endpoints with transfers that no quiet covers yet */
    ep_message_list spare_messages;
    LIST_HEAD(, ep_message) sending; /* those that UCX holds */
    ep_op *spare_op;                 /* keeps the allocator out of a round trip */
    unsigned spare_count, sends_running;
    bool moved;
    uint64_t last_progress; /* of any endpoint that it opened */
    atomic_uint_fast64_t fences, quiets_started, quiets_done;
    atomic_uint op_count;
    atomic_uint_fast64_t heard;
    atomic_bool has_unsettled, attended, is_cut;
};

typedef struct {
    shmemi_transport_config config;
    ucp_context_h context;
    shmemi_job_key key;
    shmemi_network network;
    bool takes_rma, uses_tcp, loses_pages_at_fork;
    const shmemi_stager *stager;
    atomic_bool gpu_direct;
} transport_state;

extern transport_state shmemi_transport;

/* To that PE's server. `takes_rma` says whether both sides do. */
ucs_status_t shmemi_connect(ucp_worker_h worker, int pe, ucp_ep_h *connection, bool *takes_rma);
/* Its `ucp_ep` is NULL if that has failed the job. */
shmemi_ep *shmemi_ep_to(shmemi_channel *channel, int pe);
/* NULL if this channel has never sent to that PE. */
shmemi_ep *shmemi_ep_if_open(shmemi_channel *channel, int pe);
/* The endpoint that a message belongs to. */
shmemi_ep *shmemi_ep_from(shmemi_channel *channel, const wire_header *header);
/* The first comes before its worker is destroyed, and the second after. */
void shmemi_ep_drop_keys(shmemi_ep *ep);
void shmemi_ep_close(shmemi_ep *ep);
void shmemi_ep_release_piece(shmemi_ep *ep, const char *bytes, size_t nbytes);
void shmemi_ep_mark_busy(shmemi_ep *ep);
void shmemi_ep_note_progress(shmemi_ep *ep);
/* Its contents are undefined. */
ep_op *shmemi_ep_new_op(shmemi_ep *ep);
/* The endpoint frees the op when it retires it. */
void shmemi_ep_enqueue(shmemi_ep *ep, ep_op *op);
/* Frees the first of the queue. */
void shmemi_ep_retire(shmemi_ep *ep, ep_op_queue *queue);
/* The lowest number that is not released; EP_NONE if all are. */
uint64_t shmemi_ep_first_held(const shmemi_ep *ep);
/* These two return only if all is well, or the PEs survive. */
void shmemi_check_link(int pe, ucs_status_t status, const char *action);
void shmemi_ep_check(const shmemi_ep *ep, ucs_status_t status, const char *action);

#endif

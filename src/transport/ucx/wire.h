/* The messages between two ends of an endpoint: a header, then records. Nothing in them is aligned.
 *
 * A rendezvous is a message of one empty record, whose payload UCX carries from buffer to buffer
 * once the record's turn has come. Over tcp a large put or reply between host memory is one, and
 * with RDMA each large piece that is staged between GPUs.
 */
#ifndef SHMEMI_UCX_WIRE_H
#define SHMEMI_UCX_WIRE_H

#include "transport/transport.h"

#define WIRE_AM_ID 0
/* A note is the job's key, and then the host's bytes. */
#define WIRE_NOTE_AM_ID 1
/* The most that UCX's tcp transport delivers without reassembling it. */
#define WIRE_MESSAGE_BYTES ((size_t)63 << 10)
/* Unacknowledged messages per endpoint and direction. This bounds what a receiver holds. */
#define WIRE_WINDOW 32

typedef struct {
    uint64_t sequence; /* from 1; 0 in a message with no records */
    uint64_t acked;    /* the sender has applied our messages up to here */
    uint64_t wanted;   /* and would like to hear when we have applied its own up to here */
    int32_t pe;
    uint32_t channel : 31; /* of the end that opened the endpoint */
    uint32_t from_opener : 1;
    shmemi_job_key key;
} wire_header;

typedef enum {
    WIRE_PUT,         /* payload: the data */
    WIRE_GET,         /* payload: the byte count, as uint64_t */
    WIRE_PUT_ROWS,    /* payload: a shmemi_rows, then the packed data */
    WIRE_GET_ROWS,    /* payload: a shmemi_rows, then the packed byte count */
    WIRE_PUT_PACKETS, /* payload: the flag, as uint64_t, then the plain data */
    WIRE_ATOMIC,      /* payload: a shmemi_atomic_request */
    WIRE_FETCH,       /* the same, and the old value is replied */
    WIRE_REPLY,       /* payload: the next bytes of the oldest unanswered get or fetch */
    WIRE_SHOW,        /* no payload; direct puts have reached the device heap */
    WIRE_KEY_REQUEST, /* no payload */
    WIRE_KEY          /* payload: a wire_key, then the key as UCX packed it, if there is one */
} wire_kind;

typedef struct {
    uint64_t offset;
    uint32_t nbytes; /* of the payload that follows */
    uint8_t kind;
    uint8_t segment;
    uint8_t continues : 1; /* the transfer goes on in the next message */
    uint8_t fenced : 1;    /* it and all later records follow all earlier ones */
    uint8_t signals : 1;   /* it alone does */
    uint8_t to_host : 1;   /* of a get: its reply may come by rendezvous */
    uint8_t unused;
} wire_record;

/* What a PE publishes. */
typedef struct {
    uint64_t takes_rma;
    char worker[]; /* as UCX packed it */
} wire_address;

/* A registered part of a segment. */
typedef struct {
    uint64_t offset, nbytes, address;
} wire_key;

#endif

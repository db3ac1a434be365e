/* Transfers to PEs whose memory is not mapped here.
 *
 * A channel is one context's share of the network. No call blocks, and any thread may make one:
 * work advances when someone polls. An error that no caller could act on fails the job.
 *
 * Once a job has failed and its PEs survive, nothing moves, and new transfers are dropped. Earlier
 * ones count as complete when the transport has been cut.
 */
#ifndef SHMEMI_TRANSPORT_H
#define SHMEMI_TRANSPORT_H

#include "common/settings.h"
#include "common/transfer.h"

#include <stdio.h>

typedef struct shmemi_channel shmemi_channel;

#define SHMEMI_MOST_CARDS 64

/* A port of an RDMA card. */
typedef struct {
    char name[32];            /* as in UCX_NET_DEVICES */
    uint32_t megabytes_per_s; /* 0 if that is not known */
    bool connects, scales;    /* UCX has rc on it, and dc */
    bool is_silent;           /* it cannot wake a sleeper */
    bool registers_gpu, takes_dmabuf;
} shmemi_card;

/* What this PE uses. */
typedef struct {
    shmemi_card cards[SHMEMI_MOST_CARDS];
    int card_count;
    bool has_rdma, is_silent;
    bool misses_cards;        /* the node has active ones, and UCX can use none */
    bool is_chosen;           /* its one card, from several */
    char why_not_chosen[192]; /* empty unless a choice had to be given up */
} shmemi_network;

typedef struct {
    int my_pe, n_pes;
    const shmemi_segment *segments; /* SHMEMI_SEGMENTS of them, read as requests come in */
    /* A PE's shmemi_transport_address(), which the transport frees. */
    shmemi_status (*address_of)(int pe, void **address);
    /* Picks one of several cards that are equally fast. */
    int (*choose_card)(const shmemi_card *cards, int count);
    size_t rdma_threshold;
    bool within_node; /* shared memory reaches every PE, so no network port is needed */
    bool forces_rma;  /* use UCP's puts and gets even where it only emulates them */
    bool survives;    /* a peer's death must not harm this process */
    /* Called by whichever thread polls the server, so it must not wait. */
    void (*take_note)(const void *note, size_t nbytes);
} shmemi_transport_config;

#define SHMEMI_HCA_FOLDER "/sys/class/infiniband"

/* Before the transport opens. A variable that is set already stays as it is. */
shmemi_status shmemi_hcas_select(const shmemi_settings *settings, const char *folder);
/* After it has closed: unsets what it or the transport has set. */
void shmemi_restore_ucx_variables(void);

/* Random, and known only to the job's PEs. A message without it is dropped. */
typedef struct {
    uint64_t words[2];
} shmemi_job_key;

/* `server` is the channel that other PEs' requests come to. It can also make requests. */
shmemi_status shmemi_transport_open(const shmemi_transport_config *config, shmemi_channel **server);
/* Before the first poll. */
void shmemi_transport_use_key(shmemi_job_key key);
/* Only when no PE sends any more. */
void shmemi_transport_close(void);
/* Before 1.14, UCX can fail an assertion if a PE is lost while two connect over a network.
 * Then PEs that are to survive make all their connections as they start. */
bool shmemi_transport_needs_early_connections(void);
/* After a failure. From its return on, the network touches no memory of this PE's. */
void shmemi_transport_cut(void);

/* Notes are a few KiB at most, go beside all transfers and also after a failure, and may be lost.
 * An empty one only connects. One thread at a time makes these two calls, and only the second moves
 * them on. */
void shmemi_transport_send_note(int pe, const void *bytes, size_t nbytes);
/* Returns whether all have left. */
bool shmemi_transport_push_notes(void);

const void *shmemi_transport_address(size_t *nbytes);
shmemi_status shmemi_transport_check_gpu_support(void);
const shmemi_network *shmemi_transport_network(void);
/* The bytes that this process may pin. UINT64_MAX if there is no limit, or no card. */
uint64_t shmemi_transport_pinning_limit(void);

/* Before the first transfer that involves GPU memory here. */
void shmemi_transport_use_gpu(const shmemi_stager *stager);
/* All PEs must agree on this. Transfers between registered memory then do not use the stager, and
 * all of the device heap must be offered for registration. */
void shmemi_transport_go_direct(bool direct);

typedef struct {
    uint64_t address;
    char packed[2040];
} shmemi_trial_key;

/* A trial of the direct path: a put from our offered GPU memory to the start of another PE's, and a
 * get from there. A failure harms nothing. The end comes when no PE's trial runs any more. */
shmemi_status shmemi_transport_offer_trial(char *memory, size_t nbytes, shmemi_trial_key *key);
shmemi_status shmemi_transport_run_trial(int pe, const shmemi_trial_key *key, char *source,
                                         char *dest, size_t nbytes);
void shmemi_transport_end_trial(void);
/* The same with itself. It fails if UCX would only emulate RDMA. */
shmemi_status shmemi_transport_try_one_sided(const shmemi_trial_key *own, char *source, char *dest,
                                             size_t nbytes);

/* One allocation of GPU memory. If this fails it is staged, until it is unregistered. Unregistering
 * what is unknown does nothing. */
shmemi_status shmemi_transport_register_gpu(void *start, size_t nbytes);
/* A part of a segment in host memory. UCX learns of it when a peer first needs that. */
void shmemi_transport_register_host(shmemi_segment_id segment, void *start, size_t nbytes);
void shmemi_transport_unregister(shmemi_segment_id segment, void *start);
const char *shmemi_transport_version(void);
/* Such as "self/memory tcp/lo". The caller frees it. */
char *shmemi_transport_devices(void);
shmemi_status shmemi_transport_print(FILE *out);

/* One more than `channels`. Fails if it could use up the descriptors or the pinned memory. */
shmemi_status shmemi_transport_add_channel(int channels, shmemi_channel **opened);
/* Only when no PE sends any more. */
void shmemi_channel_close(shmemi_channel *channel);

enum {
    /* Someone will ask whether it is complete, so have it acknowledged. */
    SHMEMI_TRACKED = 1 << 0,
    /* A put of the library's own that quiet need not wait for. */
    SHMEMI_UNTRACKED = 1 << 1,
};

/* A local buffer on the GPU must suit the stager, or be registered and large. Small puts wait in a
 * batch until the next poll. Returns true if the local buffer is done with, as the transfer's own
 * operand always is. */
bool shmemi_channel_submit(shmemi_channel *channel, const shmemi_transfer *transfer, unsigned flags,
                           shmemi_request *request);
/* True while so much is queued that callers should poll before they submit more. */
bool shmemi_channel_congested(const shmemi_channel *channel);

/* Released: a put's source may be reused, or a get's data is there. Complete: a tracked put has
 * also reached its target. */
bool shmemi_channel_released(shmemi_channel *channel, shmemi_request request);
bool shmemi_channel_complete(shmemi_channel *channel, shmemi_request request);

/* A request that is complete when all earlier transfers to that PE are. False if there were none.
 */
bool shmemi_channel_track(shmemi_channel *channel, int pe, shmemi_request *request);

/* Earlier puts to each PE arrive before later ones. */
void shmemi_channel_fence(shmemi_channel *channel);

/* False, cheaply, when a quiet has nothing to wait for. */
bool shmemi_channel_unsettled(const shmemi_channel *channel);
/* Covers the transfers submitted so far, but none that other threads submit later. */
uint64_t shmemi_channel_start_quiet(shmemi_channel *channel);
bool shmemi_channel_quiet_done(const shmemi_channel *channel, uint64_t quiet);

/* Sends the batches and advances everything, unless another thread is doing so. Returns whether
 * anything moved. */
bool shmemi_channel_poll(shmemi_channel *channel);
/* Without listening. False if some may still need a poll. */
bool shmemi_channel_send_batches(shmemi_channel *channel);

/* When the slowest endpoint that has work last moved, by shmemi_awake_ns(), or without one when any
 * did. If *pe is not -1 only that PE's endpoint counts, and otherwise it is set to the slowest's.
 * Returns 0 if another thread is using the channel. */
uint64_t shmemi_channel_last_progress(shmemi_channel *channel, int *pe);

/* Before the PEs unregister the memory between those offsets. No transfer may be using it. */
void shmemi_channel_forget_keys(shmemi_channel *channel, shmemi_segment_id segment, uint64_t from,
                                uint64_t to);

/* How many messages have come so far. */
uint64_t shmemi_channel_heard(const shmemi_channel *channel);

/* Whether it has been polled since the last submission, and since this was last asked. */
bool shmemi_channel_attended(shmemi_channel *channel);

typedef enum {
    SHMEMI_CHANNEL_ACTIVE,  /* poll again */
    SHMEMI_CHANNEL_WAITING, /* for something that may not wake the descriptor, so sleep briefly */
    SHMEMI_CHANNEL_IDLE
} shmemi_channel_state;

/* Prepares for sleeping until the descriptor is readable. A poll by anyone undoes it. */
shmemi_channel_state shmemi_channel_arm(shmemi_channel *channel, int *descriptor);

#endif

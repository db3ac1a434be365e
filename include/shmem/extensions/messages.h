/* Matched sends and receives between two PEs of a team, from the host and on a stream.
 *
 * A PE's sends to a peer match that peer's receives from it in order, and must have the same size
 * and origin. The buffers may be any memory. A send ends when its bytes have been received, so PEs
 * that send to each other do both in one shmemx_sendrecv. That takes up to 64 messages, with at
 * most one send and one receive for each peer, and moves them all at once.
 *
 * On each PE, these calls take turns with the team's collectives. They return 0, or -1 for
 * SHMEM_TEAM_INVALID.
 */
#ifndef SHMEMX_MESSAGES_H
#define SHMEMX_MESSAGES_H

#include "../detail/emit.h"

typedef struct {
    void *buffer;
    size_t nbytes;
    int pe; /* in the team */
} shmemx_message_t;

SHMEMI_DECLARE(int shmemx_send(shmem_team_t team, const void *source, size_t nbytes, int pe))
SHMEMI_DECLARE(int shmemx_recv(shmem_team_t team, void *dest, size_t nbytes, int pe))
SHMEMI_DECLARE(int shmemx_sendrecv(shmem_team_t team, const shmemx_message_t *sends, int send_count,
                                   const shmemx_message_t *receives, int receive_count))

/* The lists are read before the call returns. */
SHMEMI_DECLARE(int shmemx_send_on_stream(shmem_team_t team, const void *source, size_t nbytes,
                                         int pe, struct CUstream_st *stream))
SHMEMI_DECLARE(int shmemx_recv_on_stream(shmem_team_t team, void *dest, size_t nbytes, int pe,
                                         struct CUstream_st *stream))
SHMEMI_DECLARE(int shmemx_sendrecv_on_stream(shmem_team_t team, const shmemx_message_t *sends,
                                             int send_count, const shmemx_message_t *receives,
                                             int receive_count, struct CUstream_st *stream))

#endif

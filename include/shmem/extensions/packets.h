/* Packets, in kernels: data and a flag travel in one atomic store, so the receiver polls the data
 * itself and needs no fence or signal. They take twice the bytes, which suits small messages.
 *
 *     void shmemx_packet_put(shmemx_packet_t *dest, const void *source, size_t nbytes,
 *                            uint32_t flag, int pe);     dest is in the device heap
 *     void shmemx_packet_pack(shmemx_packet_t *dest, const void *source, size_t nbytes,
 *                             uint32_t flag);            dest is any memory that the GPU reaches
 *     void shmemx_packet_recv(void *dest, const shmemx_packet_t *source, size_t nbytes,
 *                             uint32_t flag);            waits until each packet has the flag
 *
 * `nbytes` counts the plain data, which may have any length and alignment.
 *
 * Caller: one thread, or see scopes.h. The _threads forms take `unsigned rank, unsigned size` last,
 *     and are called by any `size` threads, one with each rank. They do not synchronise: the source
 *     must be ready for all of those threads, and the call is over when all have returned.
 * Buffer: on return the source may be reused, or the data has arrived. For local memory, see
 *     scopes.h.
 * Order: receiving shows the packets' data and nothing else. A fence or quiet covers a packet put.
 *
 * A flag is not 0, and differs from the flags that the packets still hold: start with zeroed memory
 * and count up. Packets may be overwritten only after they were received. A reply proves that; if
 * both sides send at once, alternate between two buffers. Before the count wraps, zero the packets
 * that are not written in every round. Only these calls keep a packet whole: do not move one with a
 * plain put.
 */
#ifndef SHMEMX_PACKETS_H
#define SHMEMX_PACKETS_H

#include "../detail/emit.h"
#include "../detail/packet.h"

typedef shmemi_packet shmemx_packet_t;

/* How many packets hold that much data. */
#define SHMEMX_PACKET_COUNT(nbytes) (((nbytes) + SHMEMI_PACKET_DATA - 1) / SHMEMI_PACKET_DATA)

#ifdef SHMEMI_DEVICE_API
SHMEMI_PACKET_ROWS(SHMEMI_THREAD)
SHMEMI_PACKET_ROWS(SHMEMI_THREADS)
#endif

#endif

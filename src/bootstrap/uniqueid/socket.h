/* Tcp sockets that no child process inherits.
 *
 * A deadline is a time of shmemi_awake_ns(), or 0 for none. A call that fails sets errno, which is
 * ETIME after its deadline, and ECONNRESET if the other end has closed.
 */
#ifndef SHMEMI_UNIQUEID_SOCKET_H
#define SHMEMI_UNIQUEID_SOCKET_H

#include "common/deadline.h"
#include "common/log.h"

#include <netinet/in.h>
#include <pthread.h>

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} shmemi_address;

typedef struct {
    char text[INET6_ADDRSTRLEN + sizeof " port 65535"];
} shmemi_address_name;

shmemi_address_name shmemi_name_of(const shmemi_address *address);
/* The address of this node from which that one is reached. */
bool shmemi_address_towards(const shmemi_address *remote, shmemi_address *local);

/* These three return a socket, or -1. Listening chooses the port, and accepting never waits. */
int shmemi_socket_listen(shmemi_address *address);
int shmemi_socket_accept(int listener);
int shmemi_socket_connect(const shmemi_address *address, uint64_t deadline);
/* Does nothing for -1, and keeps errno. */
void shmemi_socket_close(int socket);

bool shmemi_socket_send(int socket, const void *data, size_t nbytes, uint64_t deadline);
bool shmemi_socket_receive(int socket, void *data, size_t nbytes, uint64_t deadline);

/* interface.c. `wanted` is SHMEM_UID_IFNAME, or NULL. */
shmemi_status shmemi_interface_choose(const char *wanted, shmemi_address *address);

#endif

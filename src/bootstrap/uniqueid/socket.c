#include "bootstrap/uniqueid/socket.h"

#include "common/basics.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SOCKET_FLAGS (SOCK_CLOEXEC | SOCK_NONBLOCK)

/* A node that has vanished is given up after a minute. */
#define KEEPALIVE_S 10
#define KEEPALIVE_PROBES 5
#define SILENCE_S 5

/* A forked child closes these. Its copies would hide the end of its parent from the other PEs. */
static struct {
    pthread_mutex_t lock;
    int *sockets;
    size_t count;
} held = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void lock_held(void)
{
    pthread_mutex_lock(&held.lock);
}

static void unlock_held(void)
{
    pthread_mutex_unlock(&held.lock);
}

static void close_inherited(void)
{
    while (held.count > 0)
        close(held.sockets[--held.count]);
    unlock_held();
}

static void watch_forks(void)
{
    pthread_atfork(lock_held, unlock_held, close_inherited);
}

/* Accepts from the listener or, for -1, makes a socket of that family. */
static int hold_socket(int listener, int family)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    lock_held();
    int made = -1, *room = reallocarray(held.sockets, held.count + 1, sizeof *room);
    if (room) {
        held.sockets = room;
        made = listener < 0 ? socket(family, SOCK_STREAM | SOCKET_FLAGS, 0)
                            : accept4(listener, NULL, NULL, SOCKET_FLAGS);
    }
    if (made >= 0)
        held.sockets[held.count++] = made;
    unlock_held();
    return made;
}

void shmemi_socket_close(int socket)
{
    int error = errno;
    lock_held();
    for (size_t i = 0; i < held.count; i++) {
        if (held.sockets[i] == socket) {
            held.sockets[i] = held.sockets[--held.count];
            close(socket);
            break;
        }
    }
    unlock_held();
    errno = error;
}

static void set_option(int socket, int level, int name, int value)
{
    setsockopt(socket, level, name, &value, sizeof value);
}

/* An accepted socket has these from its listener. */
static int new_socket(const shmemi_address *address)
{
    int made = hold_socket(-1, address->any.sa_family);
    if (made < 0)
        return -1;
    set_option(made, IPPROTO_TCP, TCP_NODELAY, true);
    set_option(made, SOL_SOCKET, SO_KEEPALIVE, true);
    set_option(made, IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_S);
    set_option(made, IPPROTO_TCP, TCP_KEEPINTVL, KEEPALIVE_S);
    set_option(made, IPPROTO_TCP, TCP_KEEPCNT, KEEPALIVE_PROBES);
    return made;
}

shmemi_address_name shmemi_name_of(const shmemi_address *address)
{
    shmemi_address_name name;
    char host[INET6_ADDRSTRLEN] = "?";
    getnameinfo(&address->any, sizeof *address, host, sizeof host, NULL, 0, NI_NUMERICHOST);
    snprintf(name.text, sizeof name.text, "%s port %hu", host, ntohs(address->v4.sin_port));
    return name;
}

/* Connecting a datagram socket finds the route and sends nothing. */
bool shmemi_address_towards(const shmemi_address *remote, shmemi_address *local)
{
    int probe = socket(remote->any.sa_family, SOCK_DGRAM | SOCKET_FLAGS, 0);
    if (probe < 0)
        return false;
    memset(local, 0, sizeof *local);
    bool found = connect(probe, &remote->any, sizeof *remote) == 0 &&
                 getsockname(probe, &local->any, &(socklen_t){sizeof *local}) == 0;
    close(probe);
    return found;
}

int shmemi_socket_listen(shmemi_address *address)
{
    int listener = new_socket(address);
    if (listener < 0)
        return -1;
    /* A connection stays with the kernel until it has said something, or for this long. */
    set_option(listener, IPPROTO_TCP, TCP_DEFER_ACCEPT, SILENCE_S);
    address->v4.sin_port = 0; /* which both families have in one place */
    if (bind(listener, &address->any, sizeof *address) == 0 && listen(listener, SOMAXCONN) == 0 &&
        getsockname(listener, &address->any, &(socklen_t){sizeof *address}) == 0)
        return listener;
    shmemi_socket_close(listener);
    return -1;
}

int shmemi_socket_accept(int listener)
{
    return hold_socket(listener, AF_UNSPEC);
}

static bool await(int socket, short event, uint64_t deadline)
{
    return shmemi_poll_until(&(struct pollfd){.fd = socket, .events = event}, 1, deadline);
}

int shmemi_socket_connect(const shmemi_address *address, uint64_t deadline)
{
    int made = new_socket(address), error = 0;
    if (made < 0)
        return -1;
    if ((connect(made, &address->any, sizeof *address) != 0 && errno != EINPROGRESS) ||
        !await(made, POLLOUT, deadline) ||
        getsockopt(made, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error}) != 0)
        error = errno;
    if (!error)
        return made;
    shmemi_socket_close(made);
    errno = error;
    return -1;
}

bool shmemi_socket_send(int socket, const void *data, size_t nbytes, uint64_t deadline)
{
    for (size_t done = 0; done < nbytes;) {
        ssize_t sent = send(socket, (const char *)data + done, nbytes - done, MSG_NOSIGNAL);
        if (sent >= 0)
            done += sent;
        else if (errno != EAGAIN || !await(socket, POLLOUT, deadline))
            return false;
    }
    return true;
}

bool shmemi_socket_receive(int socket, void *data, size_t nbytes, uint64_t deadline)
{
    for (size_t done = 0; done < nbytes;) {
        ssize_t received = recv(socket, (char *)data + done, nbytes - done, 0);
        if (received == 0)
            errno = ECONNRESET;
        if (received > 0)
            done += received;
        else if (errno != EAGAIN || !await(socket, POLLIN, deadline))
            return false;
    }
    return true;
}

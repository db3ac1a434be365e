#include "bootstrap/uniqueid/gate.h"

#include "common/basics.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define GREETING_NS (2 * SHMEMI_SECOND)
#define ATTEMPTS 5

static const uint32_t welcome = SHMEMI_UNIQUEID_VERSION;

shmemi_status shmemi_gate_open(shmemi_gate *gate, shmemi_address *address)
{
    *gate = (shmemi_gate){.listener = shmemi_socket_listen(address)};
    if (gate->listener >= 0)
        return SHMEMI_OK;
    const char *cause = strerror(errno);
    return shmemi_fail("cannot listen at %s: %s", shmemi_name_of(address).text, cause);
}

static shmemi_caller take_caller(shmemi_gate *gate, size_t place)
{
    shmemi_caller taken = gate->callers[place];
    gate->count--;
    memmove(&gate->callers[place], &gate->callers[place + 1], (gate->count - place) * sizeof taken);
    return taken;
}

static void drop_caller(shmemi_gate *gate, size_t place)
{
    shmemi_socket_close(take_caller(gate, place).socket);
}

void shmemi_gate_close(shmemi_gate *gate)
{
    while (gate->count > 0)
        drop_caller(gate, 0);
    shmemi_socket_close(gate->listener);
}

/* The oldest caller makes room. False if there is none, and no socket can be had. */
static bool accept_caller(shmemi_gate *gate)
{
    int socket = shmemi_socket_accept(gate->listener);
    bool lacks_room =
        socket < 0 ? errno == EMFILE || errno == ENFILE || errno == ENOMEM || errno == ENOBUFS
                   : gate->count == SHMEMI_MOST_CALLERS;
    if (lacks_room && gate->count == 0)
        return false;
    if (lacks_room)
        drop_caller(gate, 0);
    if (socket >= 0)
        gate->callers[gate->count++] =
            (shmemi_caller){socket, .deadline = shmemi_awake_ns() + GREETING_NS};
    return true;
}

/* Reads what has come, and whether some greeting is whole. */
static bool hear_callers(shmemi_gate *gate, shmemi_caller *greeted)
{
    for (size_t place = gate->count; place-- > 0;) {
        shmemi_caller *caller = &gate->callers[place];
        ssize_t received = recv(caller->socket, (char *)&caller->greeting + caller->received,
                                sizeof caller->greeting - caller->received, 0);
        bool gone = received == 0 || (received < 0 && errno != EAGAIN);
        caller->received += received > 0 ? received : 0;
        if (caller->received == sizeof caller->greeting) {
            *greeted = take_caller(gate, place);
            return true;
        }
        if (gone || shmemi_awake_ns() >= caller->deadline)
            drop_caller(gate, place);
    }
    return false;
}

/* False on failure. Reaching a deadline is none. */
static bool poll_once(shmemi_gate *gate, struct pollfd *others, size_t count, uint64_t deadline)
{
    struct pollfd *all = shmemi_new(count + 1 + gate->count, sizeof *all);
    memcpy(all, others, count * sizeof *all);
    all[count] = (struct pollfd){.fd = gate->listener, .events = POLLIN};
    for (size_t i = 0; i < gate->count; i++)
        all[count + 1 + i] = (struct pollfd){.fd = gate->callers[i].socket, .events = POLLIN};
    if (gate->count > 0 && (!deadline || gate->callers[0].deadline < deadline))
        deadline = gate->callers[0].deadline;

    bool polled = shmemi_poll_until(all, count + 1 + gate->count, deadline) || errno == ETIME;
    bool called = all[count].revents;
    memcpy(others, all, count * sizeof *all);
    free(all);
    return polled && (!called || accept_caller(gate));
}

bool shmemi_gate_await(shmemi_gate *gate, struct pollfd *others, size_t count, uint64_t deadline,
                       shmemi_caller *caller)
{
    caller->socket = -1;
    while (!shmemi_has_passed(deadline)) {
        if (!poll_once(gate, others, count, deadline))
            return false;
        /* Callers come first, since those who wait too long make room for new ones. */
        if (hear_callers(gate, caller))
            return true;
        for (size_t i = 0; i < count; i++)
            if (others[i].revents)
                return true;
    }
    errno = ETIME;
    return false;
}

/* If that fails, the next read shows it. */
void shmemi_gate_welcome(const shmemi_caller *caller)
{
    shmemi_socket_send(caller->socket, &welcome, sizeof welcome, 0);
}

/* A PE that is held up before it greets is dropped like a stranger, so it tries again. */
int shmemi_gate_enter(const shmemi_address *address, const shmemi_greeting *greeting,
                      uint64_t deadline)
{
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        uint32_t answer = 0;
        int socket = shmemi_socket_connect(address, deadline);
        if (socket < 0)
            return -1;
        bool answered = shmemi_socket_send(socket, greeting, sizeof *greeting, deadline) &&
                        shmemi_socket_receive(socket, &answer, sizeof answer, deadline);
        if (answered && answer == welcome)
            return socket;
        shmemi_socket_close(socket);
        if (!answered && errno != ECONNRESET && errno != EPIPE)
            return -1;
    }
    errno = ECONNRESET;
    return -1;
}

/* The maker's side of a unique id. One thread and one port serve all the ids of an address, so an
 * id that is never used costs only its secret. */
#include "bootstrap/bootstrap.h"
#include "bootstrap/uniqueid/gate.h"
#include "common/basics.h"
#include "common/daemon_thread.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

/* One id. Once it is listed, only the server's thread changes it. */
typedef struct meeting {
    struct meeting *next;
    shmemi_secret secret;
    uint32_t uses;
    int n_pes, arrived; /* of the job that is gathering */
    char *failure;      /* which is final */
} meeting;

typedef struct member {
    struct member *next;
    meeting *meeting;
    int socket;
    shmemi_greeting greeting;
} member;

typedef struct server {
    struct server *next;
    shmemi_address interface, address; /* without the port, and with it */
    _Atomic(meeting *) meetings;
    member *members;
    shmemi_gate gate;
} server;

static pthread_mutex_t servers_lock = PTHREAD_MUTEX_INITIALIZER;
static server *servers, *inherited;

/* A socket's buffer has room for both verdicts. If sending fails, the next read shows it. */
static void tell(int socket, const shmemi_address *parent, const char *failure)
{
    shmemi_verdict verdict;
    memset(&verdict, 0, sizeof verdict);
    if (parent)
        verdict.parent = *parent;
    snprintf(verdict.failure, sizeof verdict.failure, "%s", failure);
    shmemi_socket_send(socket, &verdict, sizeof verdict, 0);
}

static void dismiss(member **place)
{
    member *leaving = *place;
    *place = leaving->next;
    shmemi_socket_close(leaving->socket);
    free(leaving);
}

SHMEMI_PRINTF(3) static void call_off(server *self, meeting *failed, const char *format, ...)
{
    const size_t room = sizeof((shmemi_verdict){0}.failure);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(failed->failure = shmemi_new(room, 1), room, format, arguments);
    va_end(arguments);
    for (member **place = &self->members; *place;) {
        if ((*place)->meeting == failed) {
            tell((*place)->socket, NULL, failed->failure);
            dismiss(place);
        } else {
            place = &(*place)->next;
        }
    }
}

static bool is_gathering(const member *candidate, const meeting *at)
{
    return candidate->meeting == at && candidate->greeting.uses == at->uses;
}

static bool has_arrived(const server *self, const meeting *at, int pe)
{
    for (const member *each = self->members; each; each = each->next)
        if (is_gathering(each, at) && each->greeting.pe == pe)
            return true;
    return false;
}

static void introduce_parents(const server *self, meeting *complete)
{
    shmemi_address *listeners = shmemi_new(complete->n_pes, sizeof *listeners);
    for (const member *each = self->members; each; each = each->next)
        if (is_gathering(each, complete))
            listeners[each->greeting.pe] = each->greeting.listener;
    for (const member *each = self->members; each; each = each->next)
        if (is_gathering(each, complete))
            tell(each->socket, &listeners[shmemi_tree_parent(each->greeting.pe)], "");
    free(listeners);
    complete->uses++;
    complete->arrived = 0;
}

static void enrol(server *self, meeting *at, const shmemi_caller *caller)
{
    int pe = caller->greeting.pe, n_pes = caller->greeting.n_pes;
    bool taken = has_arrived(self, at, pe);
    member *added = shmemi_new(1, sizeof *added);
    *added = (member){self->members, at, caller->socket, caller->greeting};
    self->members = added;

    if (pe < 0 || pe >= n_pes) {
        call_off(self, at,
                 "a process is to be PE %d of %d; a PE's number is from 0 to below the job's size",
                 pe, n_pes);
    } else if (caller->greeting.uses != at->uses) {
        call_off(self, at,
                 "the unique id has started a job without the process that is to be PE %d; give "
                 "each PE a number of its own, and each job a new id",
                 pe);
    } else if (at->arrived > 0 && n_pes != at->n_pes) {
        call_off(
            self, at,
            "PE %d gives the job's size as %d, and an earlier one as %d; all must give the same",
            pe, n_pes, at->n_pes);
    } else if (taken) {
        call_off(self, at, "two processes are to be PE %d of %d; give each a number of its own", pe,
                 n_pes);
    } else {
        at->n_pes = n_pes;
        if (++at->arrived == n_pes)
            introduce_parents(self, at);
    }
}

static void receive_caller(server *self, const shmemi_caller *caller)
{
    meeting *at = self->meetings;
    while (at && !shmemi_same_secret(&at->secret, &caller->greeting.secret))
        at = at->next;
    if (at)
        shmemi_gate_welcome(caller);
    if (at && !at->failure) {
        enrol(self, at, caller);
        return;
    }
    if (at)
        tell(caller->socket, NULL, at->failure);
    shmemi_socket_close(caller->socket);
}

/* It has either found its neighbours or ended. */
static void hear_member(server *self, member **place)
{
    const member *heard = *place;
    meeting *at = heard->meeting;
    int pe = heard->greeting.pe, absent = 0;
    if (!is_gathering(heard, at)) {
        if (recv(heard->socket, &(char){0}, 1, 0) == 1)
            dismiss(place);
        else
            call_off(self, at, "PE %d ended during start-up", pe);
        return;
    }
    while (has_arrived(self, at, absent))
        absent++;
    call_off(self, at, "start-up was incomplete: PE %d ended while it waited for PE %d", pe,
             absent);
}

/* Those who wait give their descriptors back, so that those still outside can be told too. */
static void give_up(server *self, int error)
{
    const struct timespec respite = shmemi_timespec(100 * SHMEMI_MS);
    if (!self->members)
        nanosleep(&respite, NULL);
    while (self->members)
        call_off(
            self, self->members->meeting,
            "the process that made the unique id cannot take more connections (%s); it needs a "
            "descriptor for each PE, so raise its \"ulimit -n\"",
            strerror(error));
}

static void serve_once(server *self)
{
    size_t count = 0, i = 0;
    for (const member *each = self->members; each; each = each->next)
        count++;
    struct pollfd *sockets = shmemi_new(count, sizeof *sockets);
    for (const member *each = self->members; each; each = each->next)
        sockets[i++] = (struct pollfd){.fd = each->socket, .events = POLLIN};

    shmemi_caller caller;
    if (!shmemi_gate_await(&self->gate, sockets, count, 0, &caller)) {
        give_up(self, errno);
    } else if (caller.socket >= 0) {
        receive_caller(self, &caller);
    } else {
        member **place = &self->members;
        for (i = 0; *place && !sockets[i].revents; i++)
            place = &(*place)->next;
        if (*place)
            hear_member(self, place);
    }
    free(sockets);
}

static _Noreturn void *serve(void *self)
{
    for (;;)
        serve_once(self);
}

static shmemi_status find_server(const shmemi_address *interface, server **found)
{
    for (*found = servers; *found; *found = (*found)->next)
        if (memcmp(&(*found)->interface.v6, &interface->v6, sizeof interface->v6) == 0)
            return SHMEMI_OK;

    server *made = shmemi_new(1, sizeof *made);
    made->interface = made->address = *interface;
    if (shmemi_gate_open(&made->gate, &made->address) || shmemi_start_daemon_thread(serve, made)) {
        shmemi_gate_close(&made->gate);
        free(made);
        return SHMEMI_FAILED;
    }
    made->next = servers;
    servers = *found = made;
    return SHMEMI_OK;
}

/* A child has neither their threads nor their sockets. They may be half changed, so they stay. */
static void disown_servers(void)
{
    server **end = &inherited;
    while (*end)
        end = &(*end)->next;
    *end = servers;
    servers = NULL;
    pthread_mutex_init(&servers_lock, NULL);
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, disown_servers);
}

shmemi_status shmemi_uniqueid_make(shmemx_uniqueid_t *id, const char *interfaces)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    shmemi_id_content content;
    if (getentropy(&content.secret, sizeof content.secret) != 0)
        return shmemi_fail("cannot get random bytes for a secret: %s", strerror(errno));
    if (shmemi_interface_choose(interfaces, &content.maker) != SHMEMI_OK)
        return SHMEMI_FAILED;

    server *self;
    pthread_once(&once, watch_forks);
    pthread_mutex_lock(&servers_lock);
    shmemi_status status = find_server(&content.maker, &self);
    if (status == SHMEMI_OK) {
        meeting *added = shmemi_new(1, sizeof *added);
        *added = (meeting){self->meetings, .secret = content.secret};
        self->meetings = added;
        content.maker = self->address;
        *id = (shmemx_uniqueid_t){.version = SHMEMI_UNIQUEID_VERSION};
        memcpy(id->internal, &content, sizeof content);
    }
    pthread_mutex_unlock(&servers_lock);
    return status;
}

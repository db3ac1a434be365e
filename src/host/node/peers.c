#include "host/node/peers.h"

#include "common/deadline.h"
#include "common/digest.h"
#include "common/revocation.h"
#include "host/job/long_waits.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

#define AWAITED "the other PEs of this node"
#define REMEDY "; SHMEM_PEER_GROUP=1 runs without mapping peers"

shmemi_group shmemi_peers;

static int listener = -1;
static int *sockets; /* by local rank */

typedef union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
} descriptor_room;

static shmemi_status fail_with_errno(const char *action)
{
    return shmemi_fail("cannot %s: %s" REMEDY, action, strerror(errno));
}

/* Its own message or the launcher's has the cause. */
static shmemi_status fail_for_ended(int pe)
{
    if (!shmemi_state.settings.survives)
        shmemi_await_job_end();
    return shmemi_fail("PE %d has ended", pe);
}

static int new_socket(void)
{
    return socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
}

static shmemi_status await_readable(int descriptor, int pe, uint64_t deadline)
{
    shmemi_wait_status wait = {"the sharing of a heap", SHMEMI_AWAITING_ARRIVAL, .pe = pe};
    uint64_t since = shmemi_awake_ns();
    while (!shmemi_has_passed(deadline) && !shmemi_job_status()) {
        if (shmemi_poll_until(&(struct pollfd){.fd = descriptor, .events = POLLIN}, 1,
                              shmemi_awake_ns() + SHMEMI_CLOCK_PERIOD_NS))
            return SHMEMI_OK;
        if (errno != ETIME)
            return fail_with_errno("wait for " AWAITED);
        wait.waited_ns = shmemi_awake_ns() - since;
        shmemi_show_wait(&wait);
    }
    return shmemi_time_out(AWAITED);
}

static shmemi_status send_note(int socket, int pe, int value, int descriptor)
{
    descriptor_room room = {.header = {CMSG_LEN(sizeof descriptor), SOL_SOCKET, SCM_RIGHTS}};
    memcpy(CMSG_DATA(&room.header), &descriptor, sizeof descriptor);
    struct msghdr message = {.msg_iov = &(struct iovec){&value, sizeof value},
                             .msg_iovlen = 1,
                             .msg_control = descriptor >= 0 ? &room : NULL,
                             .msg_controllen = descriptor >= 0 ? sizeof room : 0};
    if (TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL)) >= 0)
        return SHMEMI_OK;
    return errno == EPIPE || errno == ECONNRESET
               ? fail_for_ended(pe)
               : fail_with_errno("write to another PE of this node");
}

/* The descriptor is -1 if none was sent, or if this process may open no more. `pe` is -1 for a
 * sender that is not known yet. */
static shmemi_status receive_note(int socket, int pe, int *value, int *descriptor)
{
    descriptor_room room = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){value, sizeof *value},
                             .msg_iovlen = 1,
                             .msg_control = &room,
                             .msg_controllen = sizeof room};
    /* Once there are teams, the watch thread keeps the timeout. */
    if (await_readable(socket, pe, shmemi_world()->size ? 0 : shmemi_new_deadline()) != SHMEMI_OK)
        return SHMEMI_FAILED;
    if (TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC)) != sizeof *value)
        return pe < 0 ? shmemi_fail("the sender has gone") : fail_for_ended(pe);
    *descriptor = -1;
    if (CMSG_FIRSTHDR(&message) && room.header.cmsg_type == SCM_RIGHTS)
        memcpy(descriptor, CMSG_DATA(&room.header), sizeof *descriptor);
    return SHMEMI_OK;
}

static bool is_same_user(int socket)
{
    struct ucred peer;
    socklen_t nbytes = sizeof peer;
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &nbytes) == 0 &&
           peer.uid == geteuid();
}

shmemi_status shmemi_group_listen(shmemi_group_address *address)
{
    /* Binding to the bare family has the kernel pick an unused abstract name. */
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    socklen_t nbytes = sizeof name;
    listener = new_socket();
    if (listener < 0 || bind(listener, (struct sockaddr *)&name, sizeof name.sun_family) != 0 ||
        listen(listener, SOMAXCONN) != 0 ||
        getsockname(listener, (struct sockaddr *)&name, &nbytes) != 0)
        return shmemi_fail("cannot open a Unix socket: %s", strerror(errno));

    struct stat network = {0};
    stat("/proc/self/ns/net", &network);
    *address =
        (shmemi_group_address){network.st_ino, geteuid(), nbytes - sizeof name.sun_family, ""};
    memcpy(address->name, name.sun_path, sizeof address->name);
    return SHMEMI_OK;
}

static shmemi_status connect_to(int rank, const shmemi_group_address *address)
{
    int pe = shmemi_peers.pes[rank];
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    memcpy(name.sun_path, address->name, sizeof address->name);
    /* Connecting waits while the listener's queue is full, which any user can bring about. */
    struct timeval timeout;
    struct timespec exact = shmemi_timespec(shmemi_timeout());
    TIMESPEC_TO_TIMEVAL(&timeout, &exact);
    sockets[rank] = new_socket();
    if (sockets[rank] < 0 ||
        setsockopt(sockets[rank], SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout) != 0 ||
        TEMP_FAILURE_RETRY(connect(sockets[rank], (struct sockaddr *)&name,
                                   sizeof name.sun_family + address->name_bytes)) != 0)
        return errno == EAGAIN         ? shmemi_time_out(AWAITED)
               : errno == ECONNREFUSED ? fail_for_ended(pe)
                                       : fail_with_errno("connect to another PE of this node");
    if (!is_same_user(sockets[rank]))
        return shmemi_fail("the socket of PE %d belongs to another user", pe);
    return send_note(sockets[rank], pe, shmemi_peers.my_rank, -1);
}

/* Other users can connect to an abstract socket, and are turned away. That is no progress. */
static shmemi_status accept_member(void)
{
    for (uint64_t deadline = shmemi_new_deadline();;) {
        if (await_readable(listener, -1, deadline) != SHMEMI_OK)
            return SHMEMI_FAILED;
        int socket = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
        if (socket < 0)
            return fail_with_errno("accept another PE of this node");
        int rank, none;
        if (is_same_user(socket) && receive_note(socket, -1, &rank, &none) == SHMEMI_OK &&
            rank > shmemi_peers.my_rank && rank < shmemi_peers.size && sockets[rank] < 0) {
            sockets[rank] = socket;
            return SHMEMI_OK;
        }
        close(socket);
    }
}

static bool is_member(int pe, const shmemi_group_address *theirs, const shmemi_group_address *mine)
{
    uint64_t run = shmemi_state.settings.peer_group;
    return (run == 0 || pe / run == shmemi_state.job.my_pe / run) && theirs->user == mine->user &&
           theirs->network_namespace == mine->network_namespace;
}

uint64_t shmemi_group_name(const shmemi_group_address *own)
{
    const shmemi_job *job = &shmemi_state.job;
    uint64_t run = shmemi_state.settings.peer_group;
    const uint64_t parts[] = {job->node_pes[0], run ? job->my_pe / run : 0, own->user,
                              own->network_namespace};
    return shmemi_digest(0, parts, sizeof parts) | 1;
}

shmemi_status shmemi_group_join(const shmemi_group_address *addresses)
{
    const shmemi_job *job = &shmemi_state.job;
    shmemi_group *group = &shmemi_peers;
    *group = (shmemi_group){.pes = shmemi_new(job->node_size, sizeof(int))};
    sockets = shmemi_new(job->node_size, sizeof(int));
    for (int i = 0; i < job->node_size; i++) {
        if (i == job->node_pe)
            group->my_rank = group->size;
        if (is_member(job->node_pes[i], &addresses[i], &addresses[job->node_pe])) {
            sockets[group->size] = -1;
            group->pes[group->size++] = job->node_pes[i];
        }
    }

    shmemi_status status = SHMEMI_OK;
    for (int i = 0, rank = 0; rank < group->my_rank && status == SHMEMI_OK; i++)
        if (job->node_pes[i] == group->pes[rank])
            status = connect_to(rank++, &addresses[i]);
    for (int rank = group->my_rank + 1; rank < group->size && status == SHMEMI_OK; rank++)
        status = accept_member();
    close(listener);
    return status;
}

void shmemi_group_leave(void)
{
    for (int rank = 0; rank < shmemi_peers.size; rank++)
        if (sockets[rank] >= 0)
            close(sockets[rank]);
    free(sockets);
    free(shmemi_peers.pes);
    shmemi_peers = (shmemi_group){0};
}

bool shmemi_group_has_lost(int pe)
{
    for (int rank = 0; rank < shmemi_peers.size; rank++)
        if (shmemi_peers.pes[rank] == pe)
            return poll(&(struct pollfd){.fd = sockets[rank]}, 1, 0) > 0;
    return false;
}

static int rank_at(int step)
{
    return (shmemi_peers.my_rank + step + shmemi_peers.size) % shmemi_peers.size;
}

static shmemi_status send_to(int rank, int value, int descriptor)
{
    int pe = shmemi_peers.pes[rank];
    return !shmemi_job_status() && send_note(sockets[rank], pe, value, descriptor) &&
           !shmemi_survive_loss(pe);
}

static shmemi_status receive_from(int rank, int *value, int *descriptor)
{
    *value = 0;
    *descriptor = -1;
    return receive_note(sockets[rank], shmemi_peers.pes[rank], value, descriptor) &&
           !shmemi_survive_loss(shmemi_peers.pes[rank]);
}

/* One peer at a time, since Linux limits the descriptors that a user has in flight. */
shmemi_status shmemi_group_share(int descriptor, bool (*wanted)(int rank),
                                 void (*take)(int rank, int descriptor, void *context),
                                 void *context)
{
    for (int step = 1; step < shmemi_peers.size; step++) {
        int to = rank_at(step), from = rank_at(-step), unused, received;
        if (send_to(to, 0, !wanted || wanted(to) ? descriptor : -1) ||
            receive_from(from, &unused, &received))
            return SHMEMI_FAILED;
        take(from, received, context);
        if (received >= 0)
            close(received);
    }
    return SHMEMI_OK;
}

shmemi_status shmemi_group_intersect(bool *flags)
{
    for (int step = 1; step < shmemi_peers.size; step++)
        if (send_to(rank_at(step), flags[rank_at(step)], -1))
            return SHMEMI_FAILED;
    for (int step = 1; step < shmemi_peers.size; step++) {
        int theirs, none;
        if (receive_from(rank_at(step), &theirs, &none))
            return SHMEMI_FAILED;
        flags[rank_at(step)] &= theirs != 0;
    }
    return SHMEMI_OK;
}

int32_t *shmemi_group_distances(const bool *flags)
{
    int32_t *distances = shmemi_new(shmemi_state.job.n_pes, sizeof *distances);
    for (int pe = 0; pe < shmemi_state.job.n_pes; pe++)
        distances[pe] = SHMEMI_UNMAPPED;
    for (int rank = 0; rank < shmemi_peers.size; rank++)
        if (!flags || flags[rank])
            distances[shmemi_peers.pes[rank]] = rank - shmemi_peers.my_rank;
    return distances;
}

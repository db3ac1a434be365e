/* A PE's side of a unique id: it joins a tree of sockets, which then serves as the callbacks. */
#include "bootstrap/bootstrap.h"
#include "bootstrap/uniqueid/gate.h"
#include "bootstrap/uniqueid/lifeline.h"
#include "common/basics.h"
#include "common/revocation.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define MAKER "the process that made the unique id"

static struct {
    int my_pe, n_pes;
    /* The parent, unless this is PE 0, and then the children in ascending order. */
    shmemi_neighbour neighbours[SHMEMI_MOST_NEIGHBOURS];
    int count, first_child;
    uint64_t deadline;
    const shmemi_bootstrap *on_callbacks;
} tree;

/* The id of the last job, with which the same PEs may start again. */
static struct {
    shmemi_secret secret;
    uint32_t uses;
} last;

/* A PE's subtree is this many PEs, from itself on. */
static size_t subtree_size(int pe)
{
    return pe == 0 ? (size_t)tree.n_pes : shmemi_min(pe & -pe, tree.n_pes - pe);
}

static void plan_tree(void)
{
    int me = tree.my_pe;
    tree.count = tree.first_child = 0;
    if (me < 0 || me >= tree.n_pes)
        return; /* the maker refuses it, and tells the others */
    if (me > 0)
        tree.neighbours[tree.count++] = (shmemi_neighbour){shmemi_tree_parent(me), -1, -1};
    tree.first_child = tree.count;
    for (size_t step = 1; step < subtree_size(me); step *= 2)
        tree.neighbours[tree.count++] = (shmemi_neighbour){me + (int)step, -1, -1};
}

static bool gather(char *all, size_t nbytes)
{
    for (int i = tree.first_child; i < tree.count; i++) {
        const shmemi_neighbour *child = &tree.neighbours[i];
        if (!shmemi_socket_receive(child->data, all + child->pe * nbytes,
                                   subtree_size(child->pe) * nbytes, tree.deadline))
            return false;
    }
    return tree.my_pe == 0 || shmemi_socket_send(tree.neighbours[0].data, all + tree.my_pe * nbytes,
                                                 subtree_size(tree.my_pe) * nbytes, tree.deadline);
}

static bool broadcast(void *data, size_t nbytes)
{
    bool whole = tree.my_pe == 0 ||
                 shmemi_socket_receive(tree.neighbours[0].data, data, nbytes, tree.deadline);
    for (int i = tree.count - 1; i >= tree.first_child && whole; i--)
        whole = shmemi_socket_send(tree.neighbours[i].data, data, nbytes, tree.deadline);
    return whole;
}

/* Unless the PEs survive, callbacks.c sees to the timeout. */
static int allgather(void *all, const void *mine, size_t nbytes, void *unused)
{
    (void)unused;
    tree.deadline = shmemi_survives() ? shmemi_new_deadline() : 0;
    memcpy((char *)all + tree.my_pe * nbytes, mine, nbytes);
    if (gather(all, nbytes) && broadcast(all, tree.n_pes * nbytes))
        return 0;
    if (shmemi_revoke(errno == ETIME ? SHMEMX_JOB_TIMED_OUT : SHMEMX_JOB_LOST_PE))
        return -1;
    const char *cause = strerror(errno);
    shmemi_lifelines_await_notice();
    shmemi_die("the unique id's job", "a connection to another PE has broken: %s", cause);
}

/* It is called once, at the end. */
static int barrier(void *unused)
{
    char *all = shmemi_new(tree.n_pes, 1);
    if (!shmemi_job_status())
        allgather(all, "", 1, unused);
    free(all);
    shmemi_lifelines_release();
    return 0;
}

static void release(void *unused)
{
    (void)unused;
    for (int i = 0; i < tree.count; i++) {
        shmemi_socket_close(tree.neighbours[i].data);
        shmemi_socket_close(tree.neighbours[i].lifeline);
    }
}

/* Unlike a framework, the tree is still there as the process exits, and a failure ends its barrier.
 */
static shmemi_status last_barrier(bool exiting)
{
    (void)exiting;
    if (shmemi_survives())
        return barrier(NULL) ? SHMEMI_FAILED : SHMEMI_OK;
    return tree.on_callbacks->last_barrier(false);
}

void shmemi_uniqueid_adopt(shmemi_job *job, int my_pe, int n_pes)
{
    static shmemi_bootstrap bootstrap;
    shmemi_callbacks_adopt(
        job, &(shmemx_bootstrap_t){my_pe, n_pes, allgather, barrier, .release = release});
    tree.my_pe = my_pe;
    tree.n_pes = n_pes;
    tree.on_callbacks = job->bootstrap;
    plan_tree();

    bootstrap = *tree.on_callbacks;
    bootstrap.last_barrier = last_barrier;
    bootstrap.leave = shmemi_lifelines_leave;
    bootstrap.abort = shmemi_lifelines_abort;
    job->bootstrap = &bootstrap;
}

static shmemi_status miss_maker(const shmemi_address *maker)
{
    int error = errno;
    if (error == ECONNRESET)
        return shmemi_fail(
            "what listens at %s does not know this unique id; pass all 128 bytes, while " MAKER
            " lives",
            shmemi_name_of(maker).text);
    return shmemi_fail("cannot reach " MAKER
                       ", at %s: %s; it must live until the PEs have started, "
                       "and SHMEM_UID_IFNAME there must name a network that they all reach",
                       shmemi_name_of(maker).text,
                       error == ETIME ? "no answer within SHMEM_TIMEOUT" : strerror(error));
}

static shmemi_status hear_verdict(int maker, shmemi_address *parent)
{
    shmemi_verdict verdict;
    if (!shmemi_socket_receive(maker, &verdict, sizeof verdict, tree.deadline))
        return errno == ETIME
                   ? shmemi_time_out(SHMEMI_AT_START_UP)
                   : shmemi_fail(
                         MAKER
                         " has ended, or is cut off; it must live until the PEs have started");
    *parent = verdict.parent;
    return *verdict.failure ? shmemi_fail("%.*s", (int)sizeof verdict.failure, verdict.failure)
                            : SHMEMI_OK;
}

static int *socket_for(shmemi_neighbour *neighbour, int kind)
{
    return kind == SHMEMI_FOR_DATA ? &neighbour->data : &neighbour->lifeline;
}

static shmemi_status link_to_parent(const shmemi_address *address, shmemi_greeting greeting)
{
    shmemi_neighbour *parent = &tree.neighbours[0];
    for (greeting.kind = SHMEMI_FOR_DATA; greeting.kind <= SHMEMI_FOR_LIFELINE; greeting.kind++) {
        int socket = shmemi_gate_enter(address, &greeting, tree.deadline), error = errno;
        if (socket < 0)
            return error == ETIME ? shmemi_time_out(SHMEMI_AT_START_UP)
                                  : shmemi_fail("cannot reach PE %d at %s: %s", parent->pe,
                                                shmemi_name_of(address).text, strerror(error));
        *socket_for(parent, greeting.kind) = socket;
    }
    return SHMEMI_OK;
}

/* Where that caller's socket belongs, or NULL if it is no child that is still awaited. */
static int *place_of(const shmemi_greeting *theirs, const shmemi_greeting *mine)
{
    if (!shmemi_same_secret(&theirs->secret, &mine->secret) || theirs->kind == SHMEMI_TO_MAKER)
        return NULL;
    for (int i = tree.first_child; i < tree.count; i++) {
        int *place = socket_for(&tree.neighbours[i], theirs->kind);
        if (tree.neighbours[i].pe == theirs->pe && *place < 0)
            return place;
    }
    return NULL;
}

static shmemi_status await_children(shmemi_gate *gate, int maker, const shmemi_greeting *mine)
{
    for (int awaited = 2 * (tree.count - tree.first_child); awaited > 0;) {
        shmemi_caller caller;
        if (!shmemi_gate_await(gate, &(struct pollfd){.fd = maker, .events = POLLIN}, 1,
                               tree.deadline, &caller))
            return errno == ETIME ? shmemi_time_out(SHMEMI_AT_START_UP)
                                  : shmemi_fail("cannot accept another PE: %s", strerror(errno));
        if (caller.socket < 0 && hear_verdict(maker, &(shmemi_address){0}) != SHMEMI_OK)
            return SHMEMI_FAILED;
        int *place = caller.socket < 0 ? NULL : place_of(&caller.greeting, mine);
        if (place) {
            shmemi_gate_welcome(&caller);
            *place = caller.socket;
            awaited--;
        } else {
            shmemi_socket_close(caller.socket);
        }
    }
    return SHMEMI_OK;
}

static shmemi_status find_neighbours(const shmemi_address *address, shmemi_gate *gate,
                                     const shmemi_greeting *greeting)
{
    shmemi_address parent;
    int maker = shmemi_gate_enter(address, greeting, tree.deadline);
    if (maker < 0)
        return miss_maker(address);
    shmemi_status status = hear_verdict(maker, &parent) ||
                           (tree.my_pe > 0 && link_to_parent(&parent, *greeting)) ||
                           await_children(gate, maker, greeting);
    if (status == SHMEMI_OK)
        shmemi_socket_send(maker, "", 1, tree.deadline);
    shmemi_socket_close(maker);
    return status;
}

static shmemi_status join_tree(const shmemx_uniqueid_t *id)
{
    shmemi_id_content content;
    memcpy(&content, id->internal, sizeof content);
    sa_family_t family = content.maker.any.sa_family;
    if (id->version != SHMEMI_UNIQUEID_VERSION || (family != AF_INET && family != AF_INET6))
        return shmemi_fail("that is no unique id; make one with shmemx_get_uniqueid or "
                           "nvshmemx_get_uniqueid, and send its 128 bytes to every PE");
    if (!shmemi_same_secret(&last.secret, &content.secret))
        last.uses = 0;
    last.secret = content.secret;

    shmemi_gate gate;
    shmemi_greeting greeting = {content.secret, SHMEMI_TO_MAKER, tree.my_pe, tree.n_pes,
                                .uses = last.uses++};
    if (!shmemi_address_towards(&content.maker, &greeting.listener))
        return miss_maker(&content.maker);
    if (shmemi_gate_open(&gate, &greeting.listener) != SHMEMI_OK)
        return SHMEMI_FAILED;
    shmemi_status status = find_neighbours(&content.maker, &gate, &greeting);
    shmemi_gate_close(&gate);
    return status;
}

shmemi_status shmemi_uniqueid_open(shmemi_job *job, const shmemx_uniqueid_t *id)
{
    tree.deadline = shmemi_new_deadline();
    if (join_tree(id) || shmemi_lifelines_watch(tree.my_pe, tree.neighbours, tree.count))
        return SHMEMI_FAILED;
    return shmemi_callbacks_open(job);
}

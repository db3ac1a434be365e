#include "transport/ucx/pinning.h"

#include "common/basics.h"
#include "transport/transport.h"
#include "transport/ucx/variables.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <uct/api/uct.h>

/* For each card, as measured on verbs with the queues that cards.c asks for. */
#define SERVER_BYTES (64 * SHMEMI_MIB)
#define WORKER_BYTES (24 * SHMEMI_MIB)
/* UCX's pools grow under load, and it registers the stager's buffers. */
#define RESERVE_BYTES (32 * SHMEMI_MIB)
#define UNLIMITED UINT64_MAX

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t limit = UNLIMITED;
static uint64_t room, reserve;
static int card_count;

/* UCX would keep registered pages from a child, which Linux needs only before 5.12. */
bool shmemi_pinning_prepare_fork(void)
{
    const int fork_needs_nothing = 2;
    int (*fork_status)(void) = NULL;
    /* This has UCX load its own copy, which may not be the system's. */
    uct_component_h *components;
    if (uct_query_components(&components, &(unsigned){0}) == UCS_OK)
        uct_release_component_list(components);
    void *verbs = dlopen("libibverbs.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (verbs)
        *(void **)&fork_status = dlsym(verbs, "ibv_is_fork_initialized");
    return fork_status && fork_status() == fork_needs_nothing &&
           shmemi_export(SHMEMI_FORK_VARIABLE, "n");
}

/* A privileged process may pass its limit. This touches no page. */
static bool can_lock(size_t nbytes)
{
    void *range = mmap(NULL, nbytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (range == MAP_FAILED)
        return false;
    bool locks = mlock2(range, nbytes, MLOCK_ONFAULT) == 0;
    munmap(range, nbytes);
    return locks;
}

shmemi_status shmemi_pinning_open(int cards)
{
    struct rlimit limits;
    getrlimit(RLIMIT_MEMLOCK, &limits);
    limits.rlim_cur = limits.rlim_max;
    setrlimit(RLIMIT_MEMLOCK, &limits);
    bool is_free = limits.rlim_max == RLIM_INFINITY || can_lock(limits.rlim_max + SHMEMI_MIB);
    limit = is_free ? UNLIMITED : limits.rlim_max;
    room = 0;
    reserve = RESERVE_BYTES;
    card_count = cards;
    uint64_t needed = cards * SERVER_BYTES + RESERVE_BYTES;
    if (limit < needed)
        return shmemi_fail(
            "this process may lock only %lu KiB of memory, and RDMA needs %lu or more; set "
            "\"ulimit -l unlimited\" on every node (under Slurm, also "
            "PropagateResourceLimitsExcept=MEMLOCK; in Docker, --ulimit memlock=-1), or do without "
            "RDMA by UCX_TLS=tcp,sm,self",
            limit / SHMEMI_KIB, needed / SHMEMI_KIB);
    return SHMEMI_OK;
}

void shmemi_pinning_close(void)
{
    limit = UNLIMITED;
}

uint64_t shmemi_transport_pinning_limit(void)
{
    return limit;
}

static uint64_t pinned_bytes(void)
{
    char line[128];
    uint64_t kib = limit / SHMEMI_KIB;
    FILE *status = fopen("/proc/self/status", "re");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "VmPin:", strlen("VmPin:")) == 0)
            kib = strtoull(line + strlen("VmPin:"), NULL, 10);
    if (status)
        (void)fclose(status);
    return kib * SHMEMI_KIB;
}

/* UCX caches registrations, so only the kernel knows what is pinned. It is asked when the room
 * seems used up. */
bool shmemi_may_pin(size_t nbytes)
{
    if (limit == UNLIMITED)
        return true;
    const size_t partial_pages = 128 * SHMEMI_KIB;
    nbytes += partial_pages;
    pthread_mutex_lock(&lock);
    if (room < nbytes)
        room = limit - shmemi_min(limit, pinned_bytes() + reserve);
    bool fits = nbytes <= room;
    room -= fits ? nbytes : 0;
    pthread_mutex_unlock(&lock);
    return fits;
}

shmemi_status shmemi_may_pin_worker(void)
{
    if (!shmemi_may_pin(card_count * WORKER_BYTES))
        return shmemi_fail("\"ulimit -l\" leaves no room for its buffers");
    pthread_mutex_lock(&lock);
    reserve += card_count * WORKER_BYTES / 2;
    pthread_mutex_unlock(&lock);
    return SHMEMI_OK;
}

#include "host/node/modex.h"

#include "common/digest.h"
#include "host/job/control.h"
#include "host/job/query.h"
#include "host/node/build_id.h"
#include "host/node/memory_limit.h"
#include "host/node/peers.h"
#include "host/node/placement.h"
#include "host/node/process.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    char version[16];
    shmemi_settings settings;
    uint64_t domain, program, cgroup, statics_bytes;
    shmemi_job_key key; /* PE 0's is the job's */
    shmemi_group_address socket;
    shmemi_process process;
    uint64_t address_bytes;
    char tail[]; /* the transport's address, then the processors as text */
} modex;

enum {
    UNKNOWN,
    SAME,
    OTHER
};

static uint64_t own_program, job_name;
static shmemi_process *processes; /* of this node */
static _Atomic uint8_t *programs; /* by PE */

static shmemi_status fetch(int pe, modex **fetched)
{
    void *blob;
    size_t nbytes;
    if (shmemi_state.job.bootstrap->fetch(pe, &blob, &nbytes) != SHMEMI_OK)
        return SHMEMI_FAILED;
    *fetched = blob;
    if (nbytes > sizeof(modex) &&
        strncmp(blob, SHMEMI_VERSION_STRING, sizeof(*fetched)->version) == 0)
        return SHMEMI_OK;
    shmemi_set_failure("PE %d runs Causeway %.*s and this one %s; use one installation", pe,
                       (int)shmemi_min(nbytes, sizeof(*fetched)->version), (char *)blob,
                       SHMEMI_VERSION_STRING);
    free(blob);
    return SHMEMI_FAILED;
}

static shmemi_status compare_with_first(const modex *mine)
{
    modex *first;
    if (fetch(0, &first) != SHMEMI_OK)
        return SHMEMI_FAILED;
    shmemi_status status = shmemi_settings_compare(&mine->settings, &first->settings);
    shmemi_transport_use_key(first->key);
    job_name = shmemi_digest(0, &first->key, sizeof first->key);
    free(first);
    return status;
}

static shmemi_status publish(uint64_t cgroup)
{
    shmemi_job_key key;
    if (getentropy(&key, sizeof key) != 0)
        return shmemi_fail("cannot make a random key: %s", strerror(errno));
    size_t address_bytes;
    const void *address = shmemi_transport_address(&address_bytes);
    char *binding = shmemi_placement_describe();
    size_t nbytes = sizeof(modex) + address_bytes + strlen(binding) + 1;
    modex *mine = shmemi_new(1, nbytes);
    *mine = (modex){SHMEMI_VERSION_STRING,
                    shmemi_state.settings,
                    .program = own_program,
                    .cgroup = cgroup,
                    .statics_bytes = shmemi_state.segments[SHMEMI_STATICS].size,
                    .key = key,
                    .process = shmemi_state.process,
                    .address_bytes = address_bytes};
    memcpy(mine->tail, address, address_bytes);
    memcpy(mine->tail + address_bytes, binding, strlen(binding) + 1);

    shmemi_status status = shmemi_group_listen(&mine->socket);
    mine->domain = shmemi_group_name(&mine->socket);
    status =
        status || shmemi_state.job.bootstrap->exchange(mine, nbytes) || compare_with_first(mine);
    free(binding);
    free(mine);
    return status;
}

shmemi_status shmemi_modex_exchange(void)
{
    const shmemi_job *job = &shmemi_state.job;
    shmemi_group_address *sockets = shmemi_new(job->node_size, sizeof *sockets);
    shmemi_cgroup cgroup = shmemi_find_cgroup();
    uint64_t sharers = 0;
    own_program = shmemi_program_identity();
    programs = shmemi_new(job->n_pes, sizeof *programs);
    processes = shmemi_new(job->node_size, sizeof *processes);
    shmemi_status status = publish(cgroup.identity);
    for (int i = 0; i < job->node_size && status == SHMEMI_OK; i++) {
        modex *theirs;
        status = fetch(job->node_pes[i], &theirs);
        if (status != SHMEMI_OK)
            break;
        sockets[i] = theirs->socket;
        processes[i] = theirs->process;
        shmemi_state.shadow_bytes = shmemi_max(
            shmemi_state.shadow_bytes,
            shmemi_min(theirs->statics_bytes + SHMEMI_SYNC_BYTES, SHMEMI_MOST_SHADOWED_BYTES));
        sharers += theirs->cgroup == cgroup.identity;
        shmemi_placement_learn(i, theirs->tail + theirs->address_bytes);
        free(theirs);
    }
    if (status == SHMEMI_OK) {
        shmemi_state.cgroup_share = cgroup.limit / shmemi_max(sharers, 1);
        status = shmemi_group_join(sockets);
    }
    free(sockets);
    return status;
}

shmemi_status shmemi_modex_address(int pe, void **address)
{
    modex *theirs;
    if (fetch(pe, &theirs) != SHMEMI_OK)
        return SHMEMI_FAILED;
    *address = memmove(theirs, theirs->tail, theirs->address_bytes);
    return SHMEMI_OK;
}

shmemi_status shmemi_modex_domain(int pe, uint64_t *domain)
{
    modex *theirs;
    if (fetch(pe, &theirs) != SHMEMI_OK)
        return SHMEMI_FAILED;
    *domain = theirs->domain;
    free(theirs);
    return SHMEMI_OK;
}

uint64_t shmemi_job_name(void)
{
    return job_name;
}

shmemi_liveness shmemi_liveness_on_node(int node_pe)
{
    shmemi_liveness shown = shmemi_liveness_of(&shmemi_state.process, &processes[node_pe]);
    /* A PE of another container is not in /proc. */
    return shown == SHMEMI_UNREACHABLE && shmemi_group_has_lost(shmemi_state.job.node_pes[node_pe])
               ? SHMEMI_DEAD
               : shown;
}

bool shmemi_runs_same_program(const char *call, int pe)
{
    if (SHMEMI_UNLIKELY(programs[pe] == UNKNOWN)) {
        modex *theirs;
        shmemi_require(call, fetch(pe, &theirs));
        programs[pe] = theirs->program == own_program ? SAME : OTHER;
        free(theirs);
    }
    return programs[pe] == SAME;
}

void shmemi_check_same_program(const char *call, int pe)
{
    if (!shmemi_runs_same_program(call, pe))
        shmemi_die(call,
                   "PE %d runs another executable, so global variables are not symmetric with it; "
                   "allocate them with shmem_malloc",
                   pe);
}

void shmemi_modex_close(void)
{
    free(programs);
    free(processes);
    programs = NULL;
}

static bool is_in_job(const char *call, int pe)
{
    return pe >= 0 && pe < shmemi_n_pes(call);
}

int shmemi_pe_accessible(const char *call, int pe)
{
    return is_in_job(call, pe) && shmemi_runs_same_program(call, pe);
}

int shmemi_addr_accessible(const char *call, const void *addr, int pe)
{
    shmemi_segment_id segment = shmemi_segment_of(addr, 1);
    return segment == SHMEMI_STATICS ? shmemi_pe_accessible(call, pe)
                                     : is_in_job(call, pe) && segment != SHMEMI_SEGMENTS;
}

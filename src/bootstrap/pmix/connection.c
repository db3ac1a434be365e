#include "bootstrap/pmix/connection.h"

#include "bootstrap/bootstrap.h"
#include "common/flush.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* PMIx leaks thread keys at each connection, and a process has only 1,024. So a later connection
 * stays, which Open MPI's launchers forgive a PE that has said goodbye once. */
#define MOST_RELEASES 64

static _Atomic pid_t owner;
static pmix_proc_t own_name;
static size_t handler;
static atomic_bool has_disconnected_mpi;

static void end_with_launcher(size_t id, pmix_status_t event, const pmix_proc_t *source,
                              pmix_info_t info[], size_t info_count, pmix_info_t results[],
                              size_t result_count, pmix_event_notification_cbfunc_fn_t done,
                              void *argument)
{
    (void)id, (void)event, (void)info, (void)info_count, (void)results, (void)result_count;
    /* The server also passes on that it has lost a client, such as a wrapper's earlier program. */
    if (!shmemi_connection_is_open() || (source && strcmp(source->nspace, own_name.nspace) == 0)) {
        done(PMIX_EVENT_NO_ACTION_TAKEN, NULL, 0, NULL, NULL, argument);
        return;
    }
    /* Output may be a pipe to the launcher, and SIGPIPE would end us before files are flushed. */
    signal(SIGPIPE, SIG_IGN);
    shmemi_inform("ending", "the launcher has ended, or is cut off");
    shmemi_flush_and_exit(EXIT_FAILURE);
}

shmemi_status shmemi_connection_open(pmix_proc_t *self)
{
    if (shmemi_connection_is_open()) {
        *self = own_name;
        return SHMEMI_OK;
    }
    pmix_status_t result = PMIx_Init(self, NULL, 0), lost = PMIX_ERR_LOST_CONNECTION;
    if (result != PMIX_SUCCESS)
        return shmemi_fail(
            "PMIX_NAMESPACE shows a launcher, but no PMIx server answers (%s); start "
            "the program with \"srun --mpi=pmix\" or with oshrun",
            PMIx_Error_string(result));
    own_name = *self;
    owner = getpid();
    result = PMIx_Register_event_handler(&lost, 1, NULL, 0, end_with_launcher, NULL, NULL);
    if (result < 0)
        return shmemi_fail("PMIx cannot watch the launcher: %s", PMIx_Error_string(result));
    handler = (size_t)result;
    return SHMEMI_OK;
}

bool shmemi_connection_is_open(void)
{
    return owner == getpid();
}

void shmemi_connection_close(bool for_mpi_too)
{
    if (!shmemi_connection_is_open())
        return;
    owner = 0;
    PMIx_Finalize(NULL, 0);
    while (for_mpi_too && PMIx_Initialized()) {
        PMIx_Finalize(NULL, 0);
        has_disconnected_mpi = true;
    }
    /* Only if MPI keeps the connection. Tcp would hold a goodbye behind this for 40 ms. */
    if (PMIx_Initialized())
        PMIx_Deregister_event_handler(handler, NULL, NULL);
    /* For the next connection, ours or MPI's. PMIx 4's shared store admits each PE only once, and
     * would leave it with an empty one. */
    setenv("PMIX_GDS_MODULE", "hash", true);
}

bool shmemi_launcher_has_disconnected_mpi(void)
{
    return has_disconnected_mpi;
}

void shmemi_connection_release(void)
{
    static unsigned releases;
    if (releases == MOST_RELEASES)
        return;
    shmemi_connection_close(false);
    releases += !PMIx_Initialized();
}

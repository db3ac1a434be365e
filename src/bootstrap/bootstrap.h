/* The launcher, a framework's callbacks or a unique id, as the rest of the library sees it. With
 * none of them, the job is a single PE. */
#ifndef SHMEMI_BOOTSTRAP_H
#define SHMEMI_BOOTSTRAP_H

#include "common/log.h"

#include <shmem/extensions/embedding.h>
#include <stdint.h>

/* What a timeout says was awaited. */
#define SHMEMI_AT_START_UP "all PEs to reach start-up"
#define SHMEMI_AT_SHUTDOWN "all PEs to reach shutdown"

typedef struct {
    /* Collective, once per init: afterwards every PE can fetch every blob. */
    shmemi_status (*exchange)(const void *blob, size_t nbytes);
    /* The caller frees the blob. Any thread may call. */
    shmemi_status (*fetch)(int pe, void **blob, size_t *nbytes);
    /* Collective: returns once no PE needs this one's progress. With `exiting`, main has ended. */
    shmemi_status (*last_barrier)(bool exiting);
    /* In a global exit, on any thread. Returns once this PE may end with that status. The caller
     * disconnects from the launcher after its exit handlers. */
    void (*leave)(int status, bool is_caller);
    /* Asks for all PEs to be ended. It may return, and may do nothing for status 0. */
    void (*abort)(int status);
    void (*close)(void);
} shmemi_bootstrap;

typedef struct {
    int my_pe, n_pes;
    int node_pe, node_size;
    int *node_pes; /* ascending; owned by the bootstrap */
    const shmemi_bootstrap *bootstrap;
    bool in_containers; /* some of the node's PEs cannot share System V memory with this one */
} shmemi_job;

/* Each way may be repeated after a close. Adopting talks to nobody, and comes first. */
shmemi_status shmemi_launcher_open(shmemi_job *job);
void shmemi_callbacks_adopt(shmemi_job *job, const shmemx_bootstrap_t *callbacks);
shmemi_status shmemi_callbacks_open(shmemi_job *job);
void shmemi_uniqueid_adopt(shmemi_job *job, int my_pe, int n_pes);
shmemi_status shmemi_uniqueid_open(shmemi_job *job, const shmemx_uniqueid_t *id);

/* `interfaces` is SHMEM_UID_IFNAME, or NULL. Any thread may call. */
shmemi_status shmemi_uniqueid_make(shmemx_uniqueid_t *id, const char *interfaces);

/* Collective over the MPI_Comm at `comm` or, for NULL, over MPI_COMM_WORLD. */
shmemi_status shmemi_mpi_callbacks(const void *comm, shmemx_bootstrap_t *callbacks);
bool shmemi_mpi_is_running(void);

/* Whether the environment shows a PMIx server. */
bool shmemi_launcher_is_present(void);
/* For a process that starts in another way: those that it starts cannot take its place. */
void shmemi_launcher_claim(void);
/* Whether a global exit has closed MPI's connection too. MPI_Finalize then never returns. */
bool shmemi_launcher_has_disconnected_mpi(void);
/* Does nothing if no launcher was ever reached. */
void shmemi_launcher_abort(int status);
/* Only as the process ends: the launcher takes this PE for gone, and fails the others' next
 * exchange. */
void shmemi_launcher_disconnect(void);

#endif

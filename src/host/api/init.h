/* Starting and ending the library. */
#ifndef SHMEMI_API_INIT_H
#define SHMEMI_API_INIT_H

#include <shmem/extensions/embedding.h>
#include <stdbool.h>

bool shmemi_is_thread_level(int level);

/* How the program asks to start. With neither callbacks nor an id, it is through the launcher. */
typedef struct {
    const shmemx_bootstrap_t *callbacks;
    const shmemx_uniqueid_t *id;
    int my_pe, n_pes; /* with either of those */
    bool for_nvshmem;
} shmemi_start_request;

/* Starts the library, or counts one more use of it. */
void shmemi_init_as(const char *call, shmemi_start_request request);
void shmemi_init(const char *call);
int shmemi_init_thread(const char *call, int requested, int *provided);
void shmemi_start_pes(const char *call, int npes);
void shmemi_finalize(const char *call);
void shmemi_query_initialized(const char *call, int *initialized);

#endif

#include "host/api/embedding.h"

#include "host/api/init.h"
#include "host/job/profile.h"

#include <string.h>

static void init_with(const char *call, const shmemx_bootstrap_t *callbacks, bool for_nvshmem)
{
    shmemi_init_as(call, (shmemi_start_request){callbacks, NULL, callbacks->my_pe, callbacks->n_pes,
                                                for_nvshmem});
}

void shmemx_init_with(const shmemx_bootstrap_t *bootstrap)
{
    SHMEMI_PROFILE(__func__, false);
    if (!bootstrap)
        shmemi_die(__func__, "the bootstrap is NULL; without callbacks, call shmem_init");
    init_with(__func__, bootstrap, false);
}

int shmemx_get_uniqueid(shmemx_uniqueid_t *id)
{
    shmemi_settings settings;
    if (!id) {
        shmemi_inform(__func__, "the id is NULL; pass the address of one");
        return -1;
    }
    memset(id, 0, sizeof *id);
    if (shmemi_settings_read(&settings) == SHMEMI_OK &&
        shmemi_uniqueid_make(id, shmemi_settings_text(settings.interfaces)) == SHMEMI_OK)
        return 0;
    shmemi_inform(__func__, "%s", shmemi_failure());
    return -1;
}

int shmemx_set_attr_uniqueid_args(int my_pe, int n_pes, const shmemx_uniqueid_t *id,
                                  shmemx_init_attr_t *attributes)
{
    if (attributes)
        attributes->args.uid_args =
            (shmemx_uniqueid_args_t){SHMEMI_UNIQUEID_VERSION, id, my_pe, n_pes};
    return attributes && id ? 0 : -1;
}

void shmemi_init_attr(const char *call, unsigned flags, const shmemx_init_attr_t *attributes,
                      bool for_nvshmem)
{
    SHMEMI_PROFILE(call, false);
    if (flags == 0) {
        shmemi_init_as(call, (shmemi_start_request){.for_nvshmem = for_nvshmem});
    } else if (flags == SHMEMX_INIT_WITH_MPI_COMM) {
        shmemx_bootstrap_t callbacks;
        shmemi_require(call,
                       shmemi_mpi_callbacks(attributes ? attributes->mpi_comm : NULL, &callbacks));
        init_with(call, &callbacks, for_nvshmem);
    } else if (flags == SHMEMX_INIT_WITH_UNIQUEID) {
        const shmemx_uniqueid_args_t *given = attributes ? &attributes->args.uid_args : NULL;
        if (!given || given->version != SHMEMI_UNIQUEID_VERSION || !given->id)
            shmemi_die(call,
                       "the attributes hold no unique id; put one there with "
                       "%sshmemx_set_attr_uniqueid_args",
                       for_nvshmem ? "nv" : "");
        shmemi_init_as(call, (shmemi_start_request){NULL, given->id, given->myrank, given->nranks,
                                                    for_nvshmem});
    } else {
        shmemi_die(call, "flags %#x are not supported; pass 0, or one %sSHMEMX_INIT_WITH_ flag",
                   flags, for_nvshmem ? "NV" : "");
    }
}

int shmemx_init_attr(unsigned flags, const shmemx_init_attr_t *attributes)
{
    shmemi_init_attr(__func__, flags, attributes, false);
    return 0;
}

#include "host/rma/control_rma.h"

#include "host/rma/transfer.h"

static shmemi_transfer transfer_at(shmemi_verb verb, const void *words, void *local, size_t nbytes,
                                   int pe)
{
    return (shmemi_transfer){verb,
                             pe,
                             SHMEMI_HOST_CONTROL,
                             .offset = shmemi_offset_in(SHMEMI_HOST_CONTROL, words),
                             .local = local,
                             .nbytes = nbytes};
}

void shmemi_control_send(const char *call, const void *word, const void *source, size_t nbytes,
                         int pe)
{
    shmemi_transfer put = transfer_at(SHMEMI_PUT, word, (void *)source, nbytes, pe);
    shmemi_send(call, SHMEMI_DEFAULT_CTX, &put, SHMEMI_UNTRACKED, true);
}

void shmemi_control_get(const char *call, void *dest, const void *words, size_t nbytes, int pe)
{
    shmemi_transfer get = transfer_at(SHMEMI_GET, words, dest, nbytes, pe);
    shmemi_run_transfer(call, SHMEMI_DEFAULT_CTX, &get, true);
}

void shmemi_control_add(const char *call, uint64_t *word, uint64_t value, int pe, uint64_t *old)
{
    shmemi_transfer add = transfer_at(SHMEMI_ATOMIC, word, old, sizeof *word, pe);
    add.atomic = (shmemi_atomic_request){value, 0, SHMEMI_ATOMIC_ADD, sizeof *word};
    char *mapped = shmemi_mapped_target(&add);
    if (mapped)
        *(old ? old : &(uint64_t){0}) = shmemi_atomic_apply(mapped, add.atomic);
    else
        shmemi_send(call, SHMEMI_DEFAULT_CTX, &add, 0, old);
}

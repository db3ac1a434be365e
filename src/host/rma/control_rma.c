#include "host/rma/control_rma.h"

#include "common/digest.h"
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

static void send(const char *call, const void *words, const void *source, size_t nbytes, int pe,
                 bool signals)
{
    shmemi_transfer put = transfer_at(SHMEMI_PUT, words, (void *)source, nbytes, pe);
    put.signals = signals;
    shmemi_send(call, SHMEMI_DEFAULT_CTX, &put, SHMEMI_UNTRACKED, true);
}

/* Returns whether it went over the network. */
static bool put_users_data(const char *call, void *dest, const void *source, size_t nbytes, int pe)
{
    shmemi_segment_id segment = shmemi_segment_of(dest, 1);
    shmemi_transfer put = {SHMEMI_PUT,
                           pe,
                           segment,
                           .local_on_gpu = segment == SHMEMI_DEVICE_HEAP,
                           .offset = shmemi_offset_in(segment, dest),
                           .local = (void *)source,
                           .nbytes = nbytes};
    shmemi_run_transfer(call, SHMEMI_DEFAULT_CTX, &put, true);
    return !shmemi_mapped_target(&put);
}

bool shmemi_control_put(const char *call, void *dest, const void *source, size_t nbytes,
                        uint64_t *flag, uint64_t value, int pe)
{
    uint64_t *mapped = (uint64_t *)shmemi_mapped(SHMEMI_HOST_CONTROL, flag, pe);
    bool after_network = false;
    if (nbytes && !shmemi_holds(SHMEMI_HOST_CONTROL, dest, 1))
        after_network = put_users_data(call, dest, source, nbytes, pe);
    else if (nbytes && mapped)
        memcpy(shmemi_mapped(SHMEMI_HOST_CONTROL, dest, pe), source, nbytes);
    else if (nbytes)
        send(call, dest, source, nbytes, pe, false);
    /* Behind data on the network, the flag must take that way too. */
    if (!mapped || after_network) {
        send(call, flag, &value, sizeof value, pe, after_network);
        return true;
    }
    shmemi_store_release(mapped, value);
    return false;
}

void shmemi_control_get(const char *call, void *dest, const void *words, size_t nbytes, int pe)
{
    shmemi_transfer get = transfer_at(SHMEMI_GET, words, dest, nbytes, pe);
    const char *mapped = shmemi_mapped_target(&get);
    if (mapped && shmemi_are_words(mapped, nbytes))
        shmemi_load_words(dest, mapped, nbytes);
    else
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

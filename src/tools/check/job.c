#include "tools/check/job.h"

#include <shmemx.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define SWAP_BITS 20

static struct {
    uint64_t mail[2]; /* a peer is at most one swap ahead */
    uint64_t value, largest;
} * shared;
static uint32_t round_number, swaps;

void check_die(const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, CHECK_PROGRAM ": PE %d: %s\n", shmem_my_pe(), text);
    shmem_global_exit(CHECK_CANNOT_RUN);
    abort();
}

void *check_new(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        check_die("there is no memory for %zu bytes", count * size);
    return memory;
}

void *check_symmetric(size_t nbytes, bool on_device)
{
    void *memory =
        shmem_malloc_with_hints(nbytes, on_device ? SHMEMX_MALLOC_DEVICE : SHMEMX_MALLOC_HOST);
    if (!memory)
        check_die("the %s heap has no room for %zu bytes; free memory, or raise SHMEM_HEAP_LIMIT",
                  on_device ? "device" : "host", nbytes);
    return memory;
}

void check_job_open(void)
{
    shared = check_symmetric(sizeof *shared, false);
    shared->mail[0] = shared->mail[1] = 0;
    shmem_barrier_all();
}

uint64_t check_job_max(uint64_t value)
{
    shared->value = value;
    shmem_barrier_all();
    shmem_uint64_max_reduce(SHMEM_TEAM_WORLD, &shared->largest, &shared->value, 1);
    return shared->largest;
}

int *check_job_nodes(void)
{
    int n_pes = shmem_n_pes(), count = 0;
    int *firsts = check_symmetric((n_pes + 1) * sizeof *firsts, false);
    int *nodes = check_new(n_pes, sizeof *nodes);
    firsts[n_pes] = shmem_team_translate_pe(SHMEMX_TEAM_NODE, 0, SHMEM_TEAM_WORLD);
    shmem_int_fcollect(SHMEM_TEAM_WORLD, firsts, &firsts[n_pes], 1);
    for (int pe = 0; pe < n_pes; pe++)
        nodes[pe] = firsts[pe] == pe ? count++ : nodes[firsts[pe]];
    shmem_free(firsts);
    return nodes;
}

bool check_next_round(bool late)
{
    round_number++;
    swaps = 0;
    return check_job_max(late);
}

uint32_t check_round(void)
{
    return round_number;
}

uint32_t check_swap(int peer, uint32_t value)
{
    uint64_t tag = ((uint64_t)round_number << SWAP_BITS | ++swaps) << 32;
    uint64_t *mail = &shared->mail[swaps % 2];
    shmem_uint64_atomic_set(mail, tag | value, peer);
    /* Or it could sit in a batch while this PE goes on to wait for the GPU. */
    shmem_quiet();
    return (uint32_t)shmem_signal_wait_until(mail, SHMEM_CMP_GE, tag);
}

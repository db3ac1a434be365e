/* Sets up, checks and reports the measurements of the threads benchmark. */
#include "threads.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Threads share no cache line, nor the pair of lines that a processor fetches together. */
#define SLICE_ALIGNMENT 128

static const char csv_heading[] = "label,operation,bytes_per_thread,us_per_message,total_bytes,"
                                  "mib_per_s,messages_per_s,threads,pairs";

static bool is_origin(void)
{
    return shmem_my_pe() % 2 == 0;
}

static size_t slice_bytes(size_t nbytes)
{
    return (nbytes + SLICE_ALIGNMENT - 1) / SLICE_ALIGNMENT * SLICE_ALIGNMENT;
}

static size_t target_slice(const crew *all, size_t thread)
{
    return all->chosen->shared_offset ? 0 : thread;
}

/* Threads that share a slice of the target move the same data. */
static uint64_t salt(const crew *all, size_t thread, int sender)
{
    return target_slice(all, thread) * shmem_n_pes() + sender;
}

static void prepare_workers(crew *all, char *dest, char *source)
{
    size_t stride = slice_bytes(all->nbytes);
    for (size_t i = 0; i < all->chosen->threads; i++) {
        size_t local = i * stride, remote = target_slice(all, i) * stride;
        worker *one = &all->workers[i];
        *one = (worker){.all = all,
                        .index = i,
                        .ctx = SHMEM_CTX_DEFAULT,
                        .dest = dest + (all->way == PUT ? remote : local),
                        .source = source + (all->way == PUT ? local : remote)};
        bench_fill(all->chosen, one->source, all->nbytes, salt(all, i, shmem_my_pe()));
        bench_spoil(all->chosen, one->dest, all->nbytes);
    }
}

static void check_data(const crew *all)
{
    if (is_origin() != (all->way == GET))
        return;
    for (size_t i = 0; i < all->chosen->threads; i++)
        if (!bench_matches(all->chosen, all->workers[i].dest, all->nbytes,
                           salt(all, i, all->partner)))
            bench_fail("wrong data after thread %zu's %s of %zu bytes, completed by %s", i,
                       direction_names[all->way], all->nbytes, completion_names[all->mode]);
}

static void *run_worker(void *a_worker)
{
    worker *self = a_worker;
    const crew *all = self->all;
    const options *chosen = all->chosen;
    bool own_context = is_origin() && !chosen->shared_context;
    size_t pair = shmem_my_pe() / 2, seat = is_origin() ? self->index : chosen->threads;
    if (chosen->bind)
        bench_bind_thread(pair * (chosen->threads + 1) + seat);

    long promise = all->mode == BY_ONE_QUIET ? SHMEM_CTX_SERIALIZED : SHMEM_CTX_PRIVATE;
    if (own_context && shmem_ctx_create(promise, &self->ctx) != 0)
        bench_fail("cannot create a context for thread %zu", self->index);
    self->result = bench_time(chosen, all->nbytes,
                              is_origin() ? bench_origin_batch : bench_target_batch, self);
    if (own_context)
        shmem_ctx_destroy(self->ctx);
    return NULL;
}

/* The main thread takes no part, so it stays unbound. */
static void run_workers(crew *all)
{
    size_t count = is_origin() ? all->chosen->threads : 1;
    for (size_t i = 0; i < count; i++) {
        int error = pthread_create(&all->workers[i].thread, NULL, run_worker, &all->workers[i]);
        if (error)
            bench_fail("cannot start thread %zu: %s", i, strerror(error));
    }
    for (size_t i = 0; i < count; i++)
        pthread_join(all->workers[i].thread, NULL);
}

static void report(const crew *all, double messages_per_s, FILE *csv_file)
{
    const options *chosen = all->chosen;
    size_t pairs = shmem_n_pes() / 2, total_bytes = all->nbytes * chosen->threads * pairs;
    double mib_per_s = messages_per_s * (double)all->nbytes / (1 << 20);
    char operation[64];
    snprintf(operation, sizeof operation, "%s %s", direction_names[all->way],
             completion_names[all->mode]);

    bench_heading(chosen->csv
                      ? csv_heading
                      : "operation        bytes/thread  total bytes        MiB/s   messages/s");
    if (!chosen->csv)
        printf("%-16s %12zu %12zu %12.2f %12.0f\n", operation, all->nbytes, total_bytes, mib_per_s,
               messages_per_s);
    FILE *outputs[] = {chosen->csv ? stdout : NULL, csv_file};
    for (size_t i = 0; i < COUNT_OF(outputs); i++)
        if (outputs[i])
            fprintf(outputs[i], "%s,%s,%zu,%.6f,%zu,%.2f,%.0f,%zu,%zu\n", chosen->label, operation,
                    all->nbytes, 1e6 / messages_per_s, total_bytes, mib_per_s, messages_per_s,
                    chosen->threads, pairs);
    fflush(NULL);
}

static double sum(double a, double b)
{
    return a + b;
}

static void measure(const options *chosen, direction way, completion mode, size_t nbytes,
                    FILE *csv_file)
{
    char *source = bench_malloc(chosen, chosen->threads * slice_bytes(nbytes));
    char *dest = bench_malloc(chosen, chosen->threads * slice_bytes(nbytes));
    long *locks = (long *)bench_words(chosen, shmem_n_pes() / 2, 0);
    crew all = {.chosen = chosen,
                .way = way,
                .mode = mode,
                .nbytes = nbytes,
                .partner = shmem_my_pe() ^ 1,
                .workers = calloc(chosen->threads, sizeof(worker)),
                .signal = bench_words(chosen, 1, 0),
                .lock = &locks[shmem_my_pe() / 2]};
    if (!all.workers)
        bench_fail("out of memory");
    prepare_workers(&all, dest, source);
    run_workers(&all);
    shmem_barrier_all();
    check_data(&all);

    double rate = is_origin() ? (double)chosen->threads / all.workers[0].result.median : 0;
    rate = bench_combine(chosen, rate, sum);
    if (shmem_my_pe() == 0)
        report(&all, rate, csv_file);
    free(all.workers);
    shmem_free(all.signal);
    shmem_free(locks);
    shmem_free(dest);
    shmem_free(source);
}

static FILE *open_csv(const char *path)
{
    FILE *file = fopen(path, "a");
    if (!file)
        bench_fail("cannot write %s: %s", path, strerror(errno));
    if (ftell(file) <= 0)
        fprintf(file, "%s\n", csv_heading);
    return file;
}

void bench_threads(const options *chosen)
{
    if (shmem_n_pes() % 2)
        bench_fail("threads needs an even number of PEs, not %d", shmem_n_pes());
    FILE *csv_file = chosen->csv_file && shmem_my_pe() == 0 ? open_csv(chosen->csv_file) : NULL;
    for (direction way = 0; way < DIRECTIONS; way++)
        for (completion mode = 0; mode < COMPLETIONS; mode++)
            if (chosen->directions >> way & chosen->completions >> mode & 1)
                for (size_t nbytes = chosen->min_size; nbytes;
                     nbytes = bench_next_size(chosen, nbytes))
                    measure(chosen, way, mode, nbytes, csv_file);
    if (csv_file && (ferror(csv_file) | fclose(csv_file)))
        bench_fail("cannot write %s", chosen->csv_file);
}

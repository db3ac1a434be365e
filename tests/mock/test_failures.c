/* Whichever driver call fails, the job ends with its cause, or the results are right. */
#include "bench.h"

#include <unistd.h>

#define NONE_FAILED 3

static unsigned failing_call;

static void stage(void)
{
    char bytes[101];
    uint64_t ticket, fetched;
    fill_pattern(bytes, sizeof bytes, 1);
    CHECK(gpu->stager->write(heap + 8, (shmemi_rows){0}, bytes, sizeof bytes, false, &ticket));
    const char *piece = gpu->stager->read(heap + 8, (shmemi_rows){0}, sizeof bytes, &ticket);
    while (!gpu->stager->finished(ticket))
        continue;
    CHECK(piece && has_pattern(piece, sizeof bytes, 1));

    shmemi_amo_entry add = {heap, 5, .op = SHMEMI_ATOMIC_ADD, .width = 8, .fetches = true};
    CHECK(gpu->stager->post(&add, &fetched, &ticket));
    while (!gpu->stager->applied(ticket))
        continue;
    CHECK(fetched == 0 && *(uint64_t *)heap == 5);
}

static void copy(bool full)
{
    char *dest = heap + (1 + full) * KIB;
    uint64_t ticket;
    mock.full = full;
    CHECK(gpu->start_task(
        shmemi_copy_task(shmemi_plain_copy(dest, heap + 8, 101), SHMEMI_WITHIN_GPUS), &ticket));
    while (!gpu->copy_finished(ticket))
        continue;
    mock.full = false;
    CHECK(has_pattern(dest, 101, 1));
}

static void use_everything(void)
{
    uint64_t old;
    mock.failing_call = failing_call;
    bench_open();
    stage();
    copy(false);
    copy(true);
    gpu->allow_lingering(SHMEMI_MS, 1);
    while (!gpu->atomic_at_once(heap, (shmemi_atomic_request){1, 0, SHMEMI_ATOMIC_ADD, 8}, &old))
        continue;
    CHECK_EQ(old, 5);
    bench_close();
    _exit(mock.failing_call ? NONE_FAILED : 0);
}

int main(void)
{
    char said[1024];
    unsigned ended = 0;
    for (int status = 0; status != NONE_FAILED; ended += status == EXIT_FAILURE) {
        failing_call++;
        status = bench_in_child(use_everything, said, sizeof said);
        fputs(said, stderr);
        CHECK(status == 0 || status == NONE_FAILED ||
              (status == EXIT_FAILURE && strncmp(said, "shmem: ", 7) == 0 &&
               strstr(said, "a planted failure")));
    }
    CHECK(ended > 50);
    return 0;
}

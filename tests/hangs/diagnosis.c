/* Reports for jobs that are too large to run. */
#include "host/watch/diagnosis.h"
#include "check.h"
#include "common/basics.h"

#include <shmem/constants.h>

#define PES 1000
#define SCREEN_LINES 24
#define LONGEST_LINE 800

static shmemi_pe_status pes[PES];
static char *text;

static void start_outside(void)
{
    for (int pe = 0; pe < PES; pe++)
        pes[pe] = (shmemi_pe_status){1, pe, SHMEMI_RUNNING, .last_call = "shmem_putmem",
                                     .idle_ns = 60 * SHMEMI_SECOND};
}

static shmemi_wait_status *wait_in(int pe, const char *call, shmemi_awaited what, int awaited)
{
    shmemi_wait_status *wait = &pes[pe].waits[pes[pe].wait_count++];
    *wait = (shmemi_wait_status){.what = what, .pe = awaited, .waited_ns = 60 * SHMEMI_SECOND};
    snprintf(wait->call, sizeof wait->call, "%s", call);
    return wait;
}

static void wait_in_barrier(int pe)
{
    shmemi_wait_status *wait =
        wait_in(pe, "shmem_barrier_all", SHMEMI_AWAITING_ARRIVAL, (pe + PES - 1) % PES);
    wait->stride = 1;
    wait->size = PES;
}

static void diagnose(void)
{
    free(text);
    FILE *out = open_memstream(&text, &(size_t){0});
    shmemi_diagnose(out, "", pes, PES, SHMEMI_SECOND);
    fclose(out);
    int lines = 0;
    for (const char *line = text; *line; line = strchr(line, '\n') + 1, lines++)
        CHECK(strcspn(line, "\n") < LONGEST_LINE);
    CHECK(lines > 0 && lines <= SCREEN_LINES);
}

static void begins_with(const char *expected)
{
    diagnose();
    fputs(text, stdout);
    CHECK(strncmp(text, expected, strlen(expected)) == 0);
}

static void test_barrier(void)
{
    start_outside();
    for (int pe = 0; pe < PES; pe++)
        if (pe != 500 && pe != 501)
            wait_in_barrier(pe);
    begins_with(
        "PEs 0-499,502-999 have waited 60 s in shmem_barrier_all for PEs 500-501, which are "
        "outside the library (their last call was shmem_putmem)\n");
    pes[501].liveness = SHMEMI_UNREACHABLE;
    begins_with("PEs 0-499,502-999 have waited 60 s in shmem_barrier_all for PE 501, which is "
                "unreachable\nPE 500 is outside");
}

static void test_chain_of_teams(void)
{
    start_outside();
    for (int pe = 0; pe < PES - 1; pe++) {
        shmemi_wait_status *wait = wait_in(pe, "shmem_team_sync", SHMEMI_AWAITING_ARRIVAL, pe + 1);
        wait->start = pe, wait->stride = 1, wait->size = 2;
    }
    pes[PES - 1].has_finished = true;
    begins_with("PE 998 has waited 60 s in shmem_team_sync for PE 999, which has finished\n"
                "PE 0 has waited 60 s in shmem_team_sync for PE 1, which is waiting in "
                "shmem_team_sync of another team\n");
}

static void test_ring_of_receives(void)
{
    start_outside();
    for (int pe = 0; pe < PES; pe++)
        wait_in(pe, "shmemx_recv", SHMEMI_AWAITING_ARRIVAL, (pe + 1) % PES);
    begins_with("PEs 0-999 have waited 60 s in shmemx_recv for each other\nPEs 0-999 wait in a "
                "cycle: 0 for 1 for 2 for 3 for 4 for 5 for 6 for 7 for 8 for ... for 0\n");
}

static void test_kernels(void)
{
    start_outside();
    for (int pe = 1; pe < PES; pe++) {
        shmemi_wait_status *wait =
            wait_in(pe, "shmemx_barrier_all_block", SHMEMI_AWAITING_ARRIVAL, pe - 1);
        wait->in_kernel = true, wait->block = 3;
    }
    begins_with(
        "PEs 1-999 have waited 60 s in shmemx_barrier_all_block (GPU block 3, thread 0) for "
        "PE 0, which is outside the library (its last call was shmem_putmem); its kernel "
        "has not started, or not got to the call\n");
}

static void test_any_states(uint64_t random)
{
    static const char *const calls[] = {"shmem_barrier_all", "shmem_quiet", SHMEMI_FINAL_CALL};
    start_outside();
    for (int pe = 0; pe < PES; pe++) {
        pes[pe].liveness =
            random_below(&random, 9) ? SHMEMI_RUNNING : (int)random_below(&random, 4);
        snprintf(pes[pe].last_call, sizeof pes->last_call, "call_%lu", random_below(&random, 50));
        for (uint64_t left = random_below(&random, SHMEMI_MOST_SHOWN_WAITS + 1); left; left--) {
            shmemi_wait_status *wait = wait_in(pe, calls[random_below(&random, COUNT_OF(calls))],
                                               1 + random_below(&random, SHMEMI_AWAITING_LOCK),
                                               (int)random_below(&random, PES + 1) - 1);
            wait->in_kernel = (int)random_below(&random, 2);
            if (wait->what == SHMEMI_AWAITING_VALUE)
                wait->cmp = SHMEM_CMP_GE, wait->seen = pe, wait->pe = -1;
        }
    }
    diagnose();
}

int main(void)
{
    test_barrier();
    test_chain_of_teams();
    test_ring_of_receives();
    test_kernels();
    for (uint64_t trial = 0; trial < 20; trial++)
        test_any_states(test_seed() << 32 | trial);
    return 0;
}

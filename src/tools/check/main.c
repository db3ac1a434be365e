/* shmem-check: tries the paths between a job's PEs, and says what is wrong with them. */
#include "tools/check/job.h"
#include "tools/check/json.h"
#include "tools/check/survey.h"
#include "tools/check/text.h"

#include <errno.h>
#include <fcntl.h>
#include <shmem.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* UCX logs to the standard output, so all but the report goes to the standard error instead. */
static FILE *take_output(void)
{
    int descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    FILE *out = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (!out || dup2(STDERR_FILENO, STDOUT_FILENO) < 0) {
        perror(CHECK_PROGRAM ": cannot use the standard output");
        exit(CHECK_CANNOT_RUN);
    }
    return out;
}

static int report(FILE *out, const check_options *options, const check_sheet *sheet,
                  check_results *results, json_t *settings)
{
    check_gather(sheet, results);
    check_findings findings = check_judge(results);
    if (options->json)
        check_print_json(out, results, &findings, settings);
    else
        check_print_text(out, results, &findings);
    if (fflush(out) != 0 || ferror(out))
        check_die("cannot write the report: %s", strerror(errno));
    int status = findings.failed ? EXIT_FAILURE : EXIT_SUCCESS;
    check_findings_free(&findings);
    check_results_free(results);
    return status;
}

int main(int argc, char **argv)
{
    setlinebuf(stderr); /* so that the lines of different PEs do not mix */
    check_options options = check_read_options(argc, argv);
    FILE *out = take_output();
    json_t *settings = check_settings();
    /* A blocking call has no deadline of its own. */
    setenv("SHMEM_TIMEOUT", "30", false);
    /* As oshrun does, for other launchers: loading a kernel can wait for those that run. */
    setenv("CUDA_MODULE_LOADING", "EAGER", false);
    /* So that each PE takes the network card that a CUDA program's would. */
    setenv("SHMEM_DEFAULT_HEAP", "device", false);

    shmem_init();
    check_job_open();
    check_sheet *sheet = check_symmetric(sizeof *sheet, false);
    memset(sheet, 0, sizeof *sheet);
    check_results results = {0};
    check_survey(&options, sheet, &results);
    int status = shmem_my_pe() == 0 ? report(out, &options, sheet, &results, settings) : 0;
    status = (int)check_job_max(status);
    shmem_finalize();
    json_decref(settings);
    fclose(out);
    return status;
}

#include "tools/status/json.h"
#include "tools/status/text.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#define BAD_USE 2

static const char usage[] =
    "usage: " STATUS_PROGRAM " [--json] [PID...]\n"
    "Shows what the PEs of your running jobs do, and who waits for whom.\n"
    "It covers the jobs that have a PE on this node, or only those of the given processes.\n"
    "  --json  print it as JSON\n"
    "The status is 1 if there is no such job.\n";

static status_job *jobs;

static bool read_options(int argc, char **argv)
{
    static const struct option known[] = {
        {"json", no_argument, NULL, 'j'}, {"help", no_argument, NULL, 'h'}, {0}};
    bool as_json = false;
    for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1; as_json = true) {
        if (option != 'j') {
            fputs(usage, option == 'h' ? stdout : stderr);
            exit(option == 'h' ? EXIT_SUCCESS : BAD_USE);
        }
    }
    return as_json;
}

static status_job *job_of(const char *text)
{
    char *end;
    long pid = strtol(text, &end, 10);
    if (*end || pid < 1 || pid > INT_MAX) {
        fprintf(stderr, STATUS_PROGRAM ": \"%s\" is no process id; see --help\n", text);
        exit(BAD_USE);
    }
    for (status_job *job = jobs; job; job = job->next)
        if (status_job_has(job, (int)pid))
            return job;
    fprintf(stderr, STATUS_PROGRAM ": process %ld is no PE of a running job of yours\n", pid);
    exit(EXIT_FAILURE);
}

int main(int argc, char **argv)
{
    bool as_json = read_options(argc, argv);
    jobs = status_find_jobs();
    for (int i = optind; i < argc; i++)
        if (!job_of(argv[i])->pes)
            status_survey(job_of(argv[i]));
    int shown = 0;
    for (status_job *job = jobs; job; job = job->next) {
        if (optind == argc)
            status_survey(job);
        if (job->pes && !as_json) {
            fputs(shown++ ? "\n" : "", stdout);
            status_print_text(job);
        }
    }
    if (as_json)
        status_print_json(jobs);
    if (!jobs)
        fputs(STATUS_PROGRAM ": no job of yours has a PE on this node\n", stderr);
    return jobs ? EXIT_SUCCESS : EXIT_FAILURE;
}
